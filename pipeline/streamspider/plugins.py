"""The built-in spiders, and the hooks by which each plugs into the core.

A hook is written `module:name` and imported when it is first needed, so a plug-in costs nothing to
those who do not use it. Beside this module, only the public API names a plug-in.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from streamspider.config.settings import TaskOptions


@dataclass(frozen=True, kw_only=True)
class Plugin:
    # (TaskOptions, Services) -> Handler: the spider, for one task.
    handler: str
    # A user's spider may have the same name, and then that name means the user's.
    yields_name: bool = False
    # It is worth a warning if a task of this spider gives none.
    gives_items: bool = True
    # (a completed TaskStatus) -> its own TaskWarnings.
    warnings: str = ""
    warning_kinds: tuple[str, ...] = ()  # that only it gives
    # Task ids that begin with this are the plug-in's own, and users cannot submit them.
    id_prefix: str = ""
    # (RepeatingTask) -> counts: what a repeating task carries into its next round.
    carry_counts: str = ""
    # (URL, HttpResponse, body, Parsed) -> what a watch compares, if that is not its items.
    watched: str = ""
    # (Connection, site, since, task) -> the Requests that a task with `recheck` makes at its end.
    recent: str = ""
    # (Store, URL) -> what `watched` would have given when a task without `recheck` stored the page.
    watched_earlier: str = ""
    # Each name in its `Parsed.left_out` that policy/left_out.py lacks, with its reason.
    link_reasons: str = ""
    # A `store.storage.Storage`: its own tables, and how its attachments get into them.
    storage: str = ""
    # (argparse's subparsers) -> None: adds its commands. Every command imports it: keep it light.
    commands: str = ""
    # A FastAPI router for the dashboard.
    routes: str = ""
    # (Backend) -> Prometheus metrics.
    metrics: str = ""
    # (all RepeatingTasks, TaskStatuses) -> a SiteStatus for each that is one of its sites.
    site_statuses: str = ""


PLUGINS = {
    "pages": Plugin(
        handler="streamspider.spiders.pages:make_handler",
        gives_items=False,
        watched="streamspider.watch.pages:watched",
    ),
    "news": Plugin(
        handler="streamspider.news.spider.handler:make_handler",
        gives_items=False,  # not on a quiet day
        warnings="streamspider.news.rules.health:news_warnings",
        warning_kinds=("rules",),
        id_prefix="site:",
        carry_counts="streamspider.news.rules.health:counts_so_far",
        watched="streamspider.news.spider.watched:watched",
        recent="streamspider.news.store.corrections:recent",
        watched_earlier="streamspider.news.spider.watched:watched_earlier",
        link_reasons="streamspider.news.left_out:REASONS",
        storage="streamspider.news.store.storage:STORAGE",
        commands="streamspider.news.cli.parser:add_commands",
        routes="streamspider.news.web.routes:router",
        metrics="streamspider.news.web.metrics:site_metrics",
        site_statuses="streamspider.news.sites:site_statuses",
    ),
    "content": Plugin(handler="streamspider.content.handler:make_handler", yields_name=True),
}
RESERVED_NAMES = tuple(name for name, plugin in PLUGINS.items() if not plugin.yields_name)


def is_built_in(options: TaskOptions) -> bool:
    return options.spider in RESERVED_NAMES or bool(options.built_in)


def with_settled_spider(options: TaskOptions, job_has: Collection[str]) -> TaskOptions:
    """Notes in a new task whose spider it means, so that a later job cannot run the other.

    `job_has` holds the reserved names and those of the user's spiders. It is empty before any job.
    """
    name = options.spider
    if name not in PLUGINS or name in RESERVED_NAMES or name in job_has:
        return options
    return replace(options, built_in="always" if job_has else "by default")


def should_give_items(spider: str) -> bool:
    return spider not in PLUGINS or PLUGINS[spider].gives_items


def hook(spider: str, name: str) -> Any:
    """What this spider has for a hook, or None."""
    reference = getattr(PLUGINS.get(spider), name, "")
    return resolve_name(reference) if reference else None


def hooks(name: str) -> list[Any]:
    """What all plug-ins have for a hook."""
    return [found for spider in PLUGINS if (found := hook(spider, name)) is not None]


@cache
def link_reasons() -> dict[str, str]:
    return {name: text for reasons in hooks("link_reasons") for name, text in reasons.items()}
