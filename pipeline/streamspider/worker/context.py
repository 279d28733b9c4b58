"""What a worker knows of each task: its options, its spider and its policy."""

from __future__ import annotations

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cachetools import LRUCache

from streamspider.config.settings import JobConfig, TaskOptions
from streamspider.errors import PageError, UnavailableError
from streamspider.fetch.building import RequestBuilder
from streamspider.frontier import Frontier
from streamspider.health import Evidence
from streamspider.model import Request
from streamspider.policy.links import LinkPolicy
from streamspider.spiders.handler import Handler, Services
from streamspider.store.store import Store
from streamspider.worker.definitions import DefinitionCache
from streamspider.worker.loaded_spiders import LoadedSpiders
from streamspider.worker.robots_cache import RobotsCache
from streamspider.worker.spider_thread import SpiderThread
from streamspider.worker.submitted_spiders import BrokenCodeError, SubmittedSpiders
from streamspider.worker.watchdog import Watchdog

if TYPE_CHECKING:
    from streamspider.watch.setup import LookSetup

_KEPT_TASKS = 500
_TIDY_EVERY_S = 1.0


@dataclass(frozen=True)
class TaskContext:
    id: str
    version: int
    options: TaskOptions
    started: float
    handler: Handler
    links: LinkPolicy
    requests: RequestBuilder
    thread: SpiderThread | None = None  # on which a user's spider runs
    look: LookSetup | None = None  # under --watch

    @cached_property
    def first_stage(self) -> str:
        return next(iter(self.handler.stages))

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.id, self.options)

    def stage_of(self, request: Request) -> str:
        return request.stage or self.first_stage


class TaskContexts:
    def __init__(
        self, config: JobConfig, frontier: Frontier, store: Store, watchdog: Watchdog | None = None
    ) -> None:
        self._worker, self._tasks = config.worker, frontier.tasks
        self._known: LRUCache[str, TaskContext] = LRUCache(_KEPT_TASKS)
        self.robots = RobotsCache(frontier, config.worker.user_agent)
        definitions = self._definitions = DefinitionCache(frontier)
        services = Services(config.worker.user_agent, store, definitions.get, self.robots.sitemaps)
        self.spiders = LoadedSpiders(config.id, config.sources, services, watchdog)
        self._submitted = SubmittedSpiders(config, frontier, services, watchdog)
        self._sources, self._services = config.sources, services
        self._is_director = watchdog is None
        self._tidy_at = 0.0

    def get(self, task: str, version: int = 0) -> TaskContext | None:
        """None if the task is gone, if its spider is still loading, or if this job cannot run it.

        In that last case the task is stopped, with a note that says why.
        """
        known = self._known.get(task)
        if known and known.version == version:
            return known
        try:
            known = self._make(task, version)
        except (PageError, ValueError, TypeError) as error:
            self._stop(task, error)
            return None
        if known:
            self._known[task] = known
        return known

    def loading(self) -> list[str]:
        return self._submitted.loading()

    def tidy(self, open_tasks: Collection[TaskContext]) -> None:
        """Frees the spiders that came with tasks which have ended, and have been closed here."""
        if time.monotonic() < self._tidy_at:
            return
        self._tidy_at = time.monotonic() + _TIDY_EVERY_S
        with suppress(UnavailableError):
            for digest in self._submitted.unneeded():
                if any(one.options.code == digest for one in open_tasks):
                    continue
                for task in [one.id for one in self._known.values() if one.options.code == digest]:
                    del self._known[task]
                self._submitted.free(digest)

    def close(self) -> None:
        self.spiders.close()
        self._submitted.close()

    def _make(self, task: str, version: int) -> TaskContext | None:
        if (found := self._tasks.options(task)) is None:
            return None
        options, started = found
        self._definitions.outdate()
        spiders, spider = self.spiders, options.spider
        if options.code:
            if (submitted := self._submitted.get(options.code)) is None:
                return None
            spiders, spider = submitted
        handler = spiders.catalog.handler(replace(options, spider=spider))
        if options.code and self._is_director:  # the job's own have been logged as it started
            spiders.log_warnings(options.spider, handler)
        merged = options.with_declared(handler.options)
        builder = RequestBuilder(self._worker, merged, handler.downloads)
        # These are saved with the task. A retry must not ask for headers that the spider has.
        options = replace(merged, headers=options.headers)
        links, thread = LinkPolicy(options), spiders.threads.get(handler.spider)
        look = self._look_setup(merged, handler) if options.watch else None
        return TaskContext(task, version, options, started, handler, links, builder, thread, look)

    def _look_setup(self, options: TaskOptions, handler: Handler) -> LookSetup:
        from streamspider.control.credentials import without_secrets
        from streamspider.watch.setup import setup_of

        return setup_of(without_secrets(options), handler, self._sources, self._services)

    def _stop(self, task: str, error: Exception) -> None:
        """A paused task holds up its queue, so one with broken code and nothing to lose ends."""
        self._tasks.control("pause", task, note=str(error))
        status = self._tasks.get(task) if isinstance(error, BrokenCodeError) else None
        if status and not status.stages:
            self._tasks.control("cancel", task)
