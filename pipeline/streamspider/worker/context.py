"""What a worker knows of each task: its options, its spider and its link filters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from streamspider.config.patterns import any_of
from streamspider.config.settings import JobConfig, TaskOptions
from streamspider.errors import PageError
from streamspider.frontier.connection import Connection
from streamspider.frontier.tasks.schedules import Schedules
from streamspider.frontier.tasks.tasks import Tasks
from streamspider.model import Request
from streamspider.policy.redirects import CREDENTIAL_HEADERS
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Handler
from streamspider.store.store import Store
from streamspider.worker.link_memory import LinkMemory
from streamspider.worker.site_texts import SiteTexts

_KEPT_TASKS = 500


@dataclass(frozen=True)
class TaskContext:
    id: str
    version: int
    options: TaskOptions
    started: float
    handler: Handler
    links: LinkMemory = field(default_factory=LinkMemory)

    @cached_property
    def first_stage(self) -> str:
        return next(iter(self.handler.stages))

    @cached_property
    def private_hosts(self) -> frozenset[str]:
        return frozenset(self.options.private_hosts)

    @cached_property
    def headers_abroad(self) -> Mapping[str, str]:
        """The task's headers without its credentials, for domains that no seed is on."""
        headers = self.options.header_map.items()
        return {name: value for name, value in headers if name.lower() not in CREDENTIAL_HEADERS}

    @cached_property
    def has_credentials(self) -> bool:
        return self.headers_abroad != self.options.header_map

    @cached_property
    def passes_filters(self) -> Callable[[str], bool]:
        include, exclude = self.options.include, self.options.exclude
        if not include and not exclude:
            return lambda url: True
        included, excluded = any_of(include), any_of(exclude)
        return lambda url: (not include or included(url)) and not excluded(url)

    @cached_property
    def is_high(self) -> Callable[[str], bool]:
        return any_of(self.options.high) if self.options.high else lambda url: False

    def stage_of(self, request: Request) -> str:
        return request.stage or self.first_stage


class TaskContexts:
    def __init__(self, config: JobConfig, connection: Connection, store: Store) -> None:
        self._tasks = Tasks(connection)
        self._known: dict[str, TaskContext] = {}
        sites, agent = SiteTexts(Schedules(connection)), config.worker.user_agent
        self.catalog = Catalog(config.sources, store, sites.get, user_agent=agent)

    def get(self, task: str, version: int = 0) -> TaskContext | None:
        """None if the task is gone, or if this job cannot run it; then it is paused, not failed."""
        known = self._known.pop(task, None)
        if known is None or known.version != version:
            known = self._load(task, version)
        if known:
            self._known[task] = known
        if len(self._known) > _KEPT_TASKS:
            del self._known[next(iter(self._known))]
        return known

    def _load(self, task: str, version: int) -> TaskContext | None:
        try:
            found = self._tasks.options(task)
            return found and TaskContext(task, version, *found, self.catalog.handler(found[0]))
        except (PageError, ValueError, TypeError) as error:
            self._tasks.control("pause", task, note=str(error))
            return None
