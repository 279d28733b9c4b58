"""A catalog whose files have each been loaded on the thread that will run their spider."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Handler, Services
from streamspider.spiders.modules import Modules
from streamspider.worker.spider_thread import SpiderThread
from streamspider.worker.watchdog import Watchdog

T = TypeVar("T")

log = logging.getLogger(__name__)


class LoadedSpiders:
    """`owner` tells these files from others of the same names in this process."""

    def __init__(
        self, owner: str, sources: Mapping[str, str], services: Services, watchdog: Watchdog | None
    ) -> None:
        self._owner, self._watchdog = owner, watchdog
        self.threads: dict[Hashable, SpiderThread] = {}  # by `Handler.spider`
        self._files: list[str] = []
        self._warned_of: set[str] = set()
        self._sources = {**sources, ".owner": owner}  # so its modules have names of their own
        self.catalog = Catalog(self._sources, services, self._load)

    def log_warnings(self, spider: str, handler: Handler) -> None:
        """Once for each spider."""
        if spider not in self._warned_of:
            self._warned_of.add(spider)
            for warning in handler.warnings:
                log.warning('spider "%s": %s', spider, warning)

    def close(self) -> None:
        for thread in self.threads.values():
            thread.close()

    def unload(self) -> None:
        """Closes it, and lets go of its modules."""
        self.close()
        for file in self._files:
            Modules(self._sources, file).unload()

    def _load(self, file: str, run_file: Callable[[], T]) -> T:
        self._files.append(file)
        thread, spider = SpiderThread((self._owner, file), self._watchdog), None
        try:
            spider = thread.load(run_file)
            return spider
        finally:
            if spider:
                self.threads[spider] = thread
            else:
                thread.close()
