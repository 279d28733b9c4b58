"""A catalog whose files have each been loaded on the thread that will run their spider."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Services
from streamspider.worker.spider_thread import SpiderThread
from streamspider.worker.watchdog import Watchdog

T = TypeVar("T")


class LoadedSpiders:
    """`owner` tells these files from others of the same names in this process."""

    def __init__(
        self, owner: str, sources: Mapping[str, str], services: Services, watchdog: Watchdog | None
    ) -> None:
        self._owner, self._watchdog = owner, watchdog
        self.threads: dict[Hashable, SpiderThread] = {}  # by `Handler.spider`
        self.catalog = Catalog(sources, services, self._load)

    def close(self) -> None:
        for thread in self.threads.values():
            thread.close()

    def _load(self, file: str, run_file: Callable[[], T]) -> T:
        thread, spider = SpiderThread((self._owner, file), self._watchdog), None
        try:
            spider = thread.load(run_file)
            return spider
        finally:
            if spider:
                self.threads[spider] = thread
            else:
                thread.close()
