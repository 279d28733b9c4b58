"""A worker's fetchers: the common one, and one for each session that a spider makes for a task."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from streamspider.config.settings import WorkerOptions
from streamspider.errors import describe
from streamspider.fetch.choose import open_fetcher
from streamspider.fetch.protocol import Fetcher, Finished
from streamspider.frontier import Frontier
from streamspider.policy.logins import Login
from streamspider.worker.context import TaskContext
from streamspider.worker.steps import Steps, in_spider

if TYPE_CHECKING:
    import requests

_SESSION_POLL_S = 0.005


@dataclass(eq=False)
class Session:
    """How a task's requests are sent."""

    fetcher: Fetcher
    login: Login | None = None  # if the spider has made it
    made: requests.Session | None = None  # by the spider
    ended: bool = False  # it sends no more, and the task's next visit logs in again

    def gave_page(self) -> None:
        if self.login and self.login.fruitless:
            self.login = self.login._replace(fruitless=0)


class Fetchers:
    def __init__(self, options: WorkerOptions, frontier: Frontier) -> None:
        self._options, self._tasks = options, frontier.tasks
        self.common = open_fetcher(options)
        self._plain = Session(self.common)
        self._of_task: dict[str, Session] = {}
        self._own: dict[Session, requests.Session] = {}  # ended ones too, while they are in use
        self._logins: dict[str, Callable[[], requests.Session | str | None]] = {}

    def session(self, task: TaskContext, now: Callable[[], float]) -> Steps[Session | None]:
        """A spider whose session cannot be made, as after a failed login, pauses its task."""
        if not task.handler.has_session:
            return self._plain
        before = self._of_task.get(task.id)
        if before and not before.ended:
            return before
        # All visits that wait meanwhile share one try.
        log_in = self._logins.setdefault(task.id, cache(lambda: _session_or_error(task)))
        made = yield from in_spider(task, log_in, "@spider.session")
        if self._logins.get(task.id) is not log_in:
            shared = self._of_task.get(task.id)
            return None if not shared or shared.ended else shared
        del self._logins[task.id]
        if isinstance(made, str):
            self._tasks.control("pause", task.id, note=f"its spider's session failed: {made}")
            return None
        assert made is not None
        fruitless = before.login.fruitless if before and before.login else 0
        login = Login(secrets.token_hex(4), now(), before is None, fruitless + 1)
        session = self._of_task[task.id] = Session(open_fetcher(self._options, made), login, made)
        self._own[session] = made
        return session

    def end_session(self, task_id: str) -> None:
        if session := self._of_task.pop(task_id, None):
            session.ended = True

    def close_ended(self, in_use: Collection[Session | None]) -> None:
        for session in [one for one in self._own if one.ended and one not in in_use]:
            session.fetcher.close()
            self._own.pop(session).close()

    def poll(self, wait: float, any_open: bool) -> list[Finished]:
        finished = [done for session in self._own for done in session.fetcher.poll(0.0)]
        if self._own and any_open:
            wait = min(wait, _SESSION_POLL_S)
        return finished + self.common.poll(0.0 if finished else wait)

    def close(self) -> None:
        for session in self._plain, *self._own:
            session.fetcher.close()


def _session_or_error(task: TaskContext) -> requests.Session | str | None:
    try:
        return task.handler.session()
    except Exception as error:
        return describe(error).splitlines()[0]
