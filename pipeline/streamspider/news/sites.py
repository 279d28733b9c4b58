"""Site rules: putting them in force, and telling how each site is doing."""

from __future__ import annotations

from collections.abc import Mapping

from streamspider.config.declare import is_text
from streamspider.control.backend import Backend
from streamspider.errors import UnknownNameError
from streamspider.frontier import RepeatingTask
from streamspider.model import WARNING, Seed, SiteStatus
from streamspider.news import SITE_PREFIX
from streamspider.news.rules.health import counts_so_far, rules_warning
from streamspider.submission import Submission, new_task_id, submit

_ARCHIVE_PREFIX = "archive:"


def add_site(backend: Backend, text: str, filename: str) -> tuple[str, int]:
    """Returns the site's name and version. Wrong rules raise, and change nothing."""
    from streamspider.news.rules.site_rules import parse_rules  # slow to import

    rules = parse_rules(text, filename)
    version = backend.frontier.definitions.save(
        SITE_PREFIX + rules.name,
        text,
        seeds=rules.start,
        options=rules.task_options(),
        every=rules.every,
        timezone=rules.timezone,
    )
    if archive := _archive_task(backend, rules.name):
        backend.frontier.tasks.change_options(archive, rules.task_options(archive=True))
    backend.wait_until_saved()
    return rules.name, version


def site_text(backend: Backend, name: str, version: int | None = None) -> str:
    definitions = backend.frontier.definitions
    if not is_text(name):
        text = None
    elif version is None:
        text = definitions.text(SITE_PREFIX + name)
    elif (text := definitions.versions(SITE_PREFIX + name).get(version)) is None:
        raise UnknownNameError(f"no version {version} of the site {name!r} is kept")
    if text is None:
        raise UnknownNameError(f"there is no site {name!r}: see `streamspider site list`")
    return text


def remove_site(backend: Backend, name: str) -> None:
    """Ends its rounds. Its articles stay."""
    site_text(backend, name)
    tasks = backend.frontier.tasks
    tasks.control("cancel", SITE_PREFIX + name)
    for task in tasks.live():
        if task.site == name:
            tasks.control("cancel", task.id)


def fill_archive(backend: Backend, name: str) -> str:
    """Starts the task that fetches a site's older articles whenever its rounds leave room.

    Returns its id, or that of the one already under way.
    """
    from streamspider.news.rules.site_rules import parse_rules

    rules = parse_rules(site_text(backend, name), name)
    if under_way := _archive_task(backend, name):
        return under_way
    seeds, options = map(Seed, rules.start), rules.task_options(archive=True)
    task = Submission(new_task_id(_ARCHIVE_PREFIX + name), seeds, options, direct=True)
    submit(backend.frontier, None, task)
    backend.wait_until_saved()
    return task.id


def _archive_task(backend: Backend, site: str) -> str | None:
    for task in backend.frontier.tasks.live():
        unfinished = task.state in ("running", "paused")
        if unfinished and task.site == site and task.id.startswith(_ARCHIVE_PREFIX):
            return task.id
    return None


def _warning(counts: Mapping[str, int], task: str) -> str | None:
    if counts.get("failed") and not counts.get("lists") and not counts.get("articles"):
        return f"its last round could read no page (see `streamspider task show {task}`)"
    of_watch = (
        f"{n:,} x {name.removeprefix(WARNING)}"
        for name, n in counts.items()
        if name.startswith(WARNING)
    )
    return "; ".join(filter(None, [rules_warning(counts), *of_watch])) or None


def site_statuses(repeats: list[RepeatingTask]) -> list[SiteStatus]:
    sites = (
        SiteStatus(
            one.site,
            one.version or 0,
            one.every,
            one.paused,
            one.next_at,
            one.round,
            _warning(counts_so_far(one), one.id),
        )
        for one in repeats
        if one.site
    )
    return sorted(sites, key=lambda site: site.name)
