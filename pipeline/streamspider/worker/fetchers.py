"""A worker's fetchers: the common one, and one for each spider that brings a session."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from streamspider.config.settings import WorkerOptions
from streamspider.errors import describe
from streamspider.fetch.choose import open_fetcher
from streamspider.fetch.protocol import Fetcher, Finished
from streamspider.frontier import Frontier
from streamspider.worker.context import TaskContext
from streamspider.worker.steps import Steps, in_spider

if TYPE_CHECKING:
    import requests

_SESSION_POLL_S = 0.005


class Fetchers:
    def __init__(self, options: WorkerOptions, frontier: Frontier) -> None:
        self._options, self._tasks = options, frontier.tasks
        self.common = open_fetcher(options)
        self.by_spider: dict[str, Fetcher] = {}
        self._logins: dict[str, Callable[[], requests.Session | str | None]] = {}

    def prepare(self, task: TaskContext) -> Steps[bool]:
        """A spider whose session cannot be made, as after a failed login, pauses its task."""
        spider = task.options.spider
        # All visits that wait meanwhile share one try.
        log_in = self._logins.setdefault(spider, cache(lambda: _session_or_error(task)))
        session = yield from in_spider(task, log_in, "@spider.session")
        self._logins.pop(spider, None)
        if isinstance(session, str):
            self._tasks.control("pause", task.id, note=f"its spider's session failed: {session}")
            return False
        if spider not in self.by_spider:
            own = session is not None
            self.by_spider[spider] = open_fetcher(self._options, session) if own else self.common
        return True

    def poll(self, wait: float, any_open: bool) -> list[Finished]:
        others = [one for one in self.by_spider.values() if one is not self.common]
        finished = [done for fetcher in others for done in fetcher.poll(0.0)]
        if others and any_open:
            wait = min(wait, _SESSION_POLL_S)
        return finished + self.common.poll(0.0 if finished else wait)

    def close(self) -> None:
        for fetcher in {self.common, *self.by_spider.values()}:
            fetcher.close()


def _session_or_error(task: TaskContext) -> requests.Session | str | None:
    try:
        return task.handler.session()
    except Exception as error:
        return describe(error).splitlines()[0]
