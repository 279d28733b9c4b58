"""Site rules: putting them in force, and telling how each site is doing."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from streamspider.config.declare import is_text
from streamspider.control.backend import Backend
from streamspider.errors import InputError, StoreUnavailableError, UnknownNameError
from streamspider.frontier import RepeatingTask
from streamspider.model import ARCHIVE_PREFIX, Seed, SiteStatus, TaskStatus
from streamspider.news import SITE_PREFIX, STORED_BY
from streamspider.news.rules.health import counts_so_far, site_warning
from streamspider.submission import Submission, new_task_id, submit

if TYPE_CHECKING:
    from streamspider.news.rules.site_rules import SiteRules

_log = logging.getLogger(__name__)


class Saved(NamedTuple):
    name: str
    version: int
    rules: SiteRules
    earlier: SiteRules | None  # those that were in force until now


def add_site(backend: Backend, text: str, filename: str, replaces: int | None = None) -> Saved:
    """Wrong rules raise, and change nothing.

    With `replaces`, so does any other version being in force; 0 asks for a new site.
    """
    from streamspider.news.rules.site_rules import parse_rules  # slow to import

    rules = parse_rules(text, filename)
    try:
        earlier = rules_in_force(backend, rules.name)
    except InputError:
        earlier = None
    version = backend.frontier.definitions.save(
        SITE_PREFIX + rules.name,
        text,
        seeds=rules.start,
        options=rules.task_options(),
        every=rules.every,
        timezone=rules.timezone,
        replaces=replaces,
        note=f"check its rules at {rules.hints[0]}" if rules.hints else "",
        outdated=_counts_of_changed_fields(earlier, rules) if earlier else (),
    )
    if archive := _archive_of(rules.name, backend.frontier.tasks.live()):
        backend.frontier.tasks.change_options(archive.id, rules.task_options(archive=True))
    backend.wait_until_saved()
    return Saved(rules.name, version, rules, earlier)


def add_site_and_warn(backend: Backend, text: str) -> str:
    """Returns its name, and logs any hints."""
    saved = add_site(backend, text, "rules")
    for hint in saved.rules.hints:
        _log.warning("The rules of %s, %s", saved.name, hint)
    return saved.name


def _counts_of_changed_fields(earlier: SiteRules, rules: SiteRules) -> list[str]:
    """A site stays flagged over a save, but not for the misses of a rule that it no longer has."""
    changed = (name for name, rule in earlier.fields.items() if rules.fields.get(name) != rule)
    return [f"rule_{kind}:{name}" for name in changed for kind in ("hit", "miss")]


def has_outdated_articles(backend: Backend, saved: Saved) -> bool:
    """Whether articles are stored that this save might read otherwise."""
    if saved.earlier is None or saved.earlier.reading == saved.rules.reading:
        return False
    from streamspider.store.results import Results

    try:
        return any(Results(backend.store).items(SITE_PREFIX + saved.name))
    except StoreUnavailableError:  # the rules are saved all the same
        return True


def version_in_force(backend: Backend, name: str) -> int:
    """0 if there is no such site."""
    repeat = backend.frontier.schedules.get(SITE_PREFIX + name) if is_text(name) else None
    return (repeat and repeat.version) or 0


def rules_in_force(backend: Backend, name: str) -> SiteRules:
    from streamspider.news.rules.site_rules import parse_rules

    return parse_rules(site_text(backend, name), f"the rules of {name}")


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
    """Ends its rounds and its archive's task. Its articles stay."""
    site_text(backend, name)
    backend.frontier.tasks.control("cancel", SITE_PREFIX + name)


def fill_archive(backend: Backend, name: str) -> str:
    """Starts the task that fetches a site's older articles whenever its rounds leave room.

    Returns its id, or that of the one already under way. That of a paused site waits with it.
    """
    rules, frontier = rules_in_force(backend, name), backend.frontier
    if under_way := _archive_of(name, frontier.tasks.live()):
        return under_way.id
    seeds, options = map(Seed, rules.start), rules.task_options(archive=True)
    task = Submission(new_task_id(ARCHIVE_PREFIX + name), seeds, options, direct=True)
    submit(frontier, None, task)
    site = frontier.schedules.get(SITE_PREFIX + name)
    if site is None or site.paused:
        frontier.tasks.control("pause" if site else "cancel", task.id)
    backend.wait_until_saved()
    return task.id


def _archive_of(site: str, tasks: Sequence[TaskStatus]) -> TaskStatus | None:
    for task in tasks:
        unfinished = task.state in ("running", "paused")
        if unfinished and task.site == site and task.id.startswith(ARCHIVE_PREFIX):
            return task
    return None


def _held_elsewhere(counts: Mapping[str, int]) -> str | None:
    sites = sorted(name.removeprefix(STORED_BY) for name in counts if name.startswith(STORED_BY))
    if not sites:
        return None
    holders = " and ".join(f"the site {site}" if site else "a plain crawl" for site in sites)
    return (
        f"it links to articles that {holders} stored first. "
        "An article is stored once, so those are not among this site's"
    )


def site_statuses(
    repeats: list[RepeatingTask], tasks: Sequence[TaskStatus] = ()
) -> list[SiteStatus]:
    sites = (
        SiteStatus(
            one.site,
            one.version or 0,
            one.every,
            one.paused,
            one.next_at,
            one.round,
            **site_warning(counts_so_far(one)),
            archive=_archive_of(one.site, tasks),
            note="; ".join(filter(None, [one.note, _held_elsewhere(counts_so_far(one))])) or None,
        )
        for one in repeats
        if one.site
    )
    return sorted(sites, key=lambda site: site.name)
