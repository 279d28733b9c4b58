"""Site rules: putting them in force, and telling how each site is doing."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from streamspider.backend import Backend
from streamspider.control.submission import Submission, new_task_id, submit
from streamspider.errors import UnknownNameError
from streamspider.frontier.schedules import SITE_PREFIX, Repeat, Schedules
from streamspider.frontier.tasks import Tasks, task_fields
from streamspider.model import Seed
from streamspider.spiders.rule_health import rules_warning


@dataclass(frozen=True)
class SiteStatus:
    name: str
    version: int
    every: str
    paused: bool
    next_round_at: datetime | None
    last_round: str | None
    warning: str | None  # set when its rules have stopped matching


def add_site(backend: Backend, text: str, filename: str) -> tuple[str, int]:
    """Returns the site's name and version. Wrong rules raise, and change nothing."""
    from streamspider.spiders.rules import parse_rules  # slow to import

    rules = parse_rules(text, filename)
    version = Schedules(backend.connection).save_site(
        rules.name,
        text,
        every=rules.every,
        timezone=rules.timezone,
        start=rules.start,
        fields=task_fields(rules.task_options()),
    )
    backend.connection.wait_until_saved()
    return rules.name, version


def site_text(backend: Backend, name: str, version: int | None = None) -> str:
    schedules = Schedules(backend.connection)
    if version is None:
        text = schedules.site_text(name)
    elif (text := schedules.site_versions(name).get(version)) is None:
        raise UnknownNameError(f"no version {version} of the site {name!r} is kept")
    if text is None:
        raise UnknownNameError(f"there is no site {name!r}: see `streamspider site list`")
    return text


def remove_site(backend: Backend, name: str) -> None:
    """Ends its rounds. Its articles stay."""
    site_text(backend, name)
    tasks = Tasks(backend.connection)
    for task in tasks.live():
        if task.site == name:
            tasks.control("cancel", task.id)
    tasks.control("cancel", SITE_PREFIX + name)


def fill_archive(backend: Backend, name: str) -> str:
    """Starts the task that fetches a site's older articles whenever its rounds leave room."""
    from streamspider.spiders.rules import parse_rules

    rules = parse_rules(site_text(backend, name), name)
    seeds, options = map(Seed, rules.start), rules.task_options(archive=True)
    task = Submission(new_task_id(f"archive:{name}"), seeds, options, direct=True)
    submit(backend.connection, backend.store, task)
    return task.id


def site_statuses(repeats: list[Repeat]) -> list[SiteStatus]:
    sites = (
        SiteStatus(
            one.site,
            one.version or 0,
            one.every,
            one.paused,
            one.next_at,
            one.round,
            rules_warning(one.last_counts) if one.last_counts else None,
        )
        for one in repeats
        if one.site
    )
    return sorted(sites, key=lambda site: site.name)
