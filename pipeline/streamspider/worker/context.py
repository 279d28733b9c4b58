"""What a worker knows of each task: its options, its spider and its policy."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

from cachetools import LRUCache

from streamspider.config.settings import JobConfig, TaskOptions
from streamspider.errors import PageError
from streamspider.fetch.building import RequestBuilder
from streamspider.frontier import Frontier
from streamspider.model import Request
from streamspider.policy.links import LinkPolicy
from streamspider.spiders.api import Spider
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Handler, Services
from streamspider.store.store import Store
from streamspider.worker.definitions import DefinitionCache
from streamspider.worker.robots_cache import RobotsCache
from streamspider.worker.spider_thread import SpiderThread
from streamspider.worker.watchdog import Watchdog

_KEPT_TASKS = 500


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

    @cached_property
    def first_stage(self) -> str:
        return next(iter(self.handler.stages))

    def stage_of(self, request: Request) -> str:
        return request.stage or self.first_stage


class TaskContexts:
    def __init__(
        self, config: JobConfig, frontier: Frontier, store: Store, watchdog: Watchdog | None = None
    ) -> None:
        self._job, self._watchdog = config.id, watchdog
        self._threads: dict[Hashable, SpiderThread] = {}
        self._worker, self._tasks = config.worker, frontier.tasks
        self._known: LRUCache[str, TaskContext] = LRUCache(_KEPT_TASKS)
        self.robots = RobotsCache(frontier, config.worker.user_agent)
        definitions = DefinitionCache(frontier)
        services = Services(config.worker.user_agent, store, definitions.get, self.robots.sitemaps)
        self.catalog = Catalog(config.sources, services, self._load)

    def get(self, task: str, version: int = 0) -> TaskContext | None:
        """None if the task is gone, or if this job cannot run it; then it is paused, not failed."""
        known = self._known.get(task)
        if known and known.version == version:
            return known
        try:
            if (found := self._tasks.options(task)) is None:
                return None
            options, started = found
            handler = self.catalog.handler(options)
            builder = RequestBuilder(self._worker, options, handler.downloads)
        except (PageError, ValueError, TypeError) as error:
            self._tasks.control("pause", task, note=str(error))
            return None
        links, thread = LinkPolicy(options), self._threads.get(handler.spider)
        known = TaskContext(task, version, options, started, handler, links, builder, thread)
        self._known[task] = known
        return known

    def close(self) -> None:
        for thread in self._threads.values():
            thread.close()

    def _load(self, file: str, run_file: Callable[[], Spider | None]) -> Spider | None:
        thread, spider = SpiderThread((self._job, file), self._watchdog), None
        try:
            spider = thread.load(run_file)
        finally:
            if spider:
                self._threads[spider] = thread
            else:
                thread.close()
        return spider
