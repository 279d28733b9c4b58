"""The tasks for which a user's spider has run here, until it is told that they are over."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from streamspider.errors import UnavailableError
from streamspider.frontier import Frontier
from streamspider.model import TaskStatus
from streamspider.worker.context import TaskContext

_LOOK_EVERY_S = 0.2
_LOOK_S_PER_TASK = 0.005
_SHUTDOWN_S = 2.0

log = logging.getLogger(__name__)


class OpenTasks:
    def __init__(self, frontier: Frontier) -> None:
        self._tasks = frontier.tasks
        self._open: dict[str, TaskContext] = {}
        self._closing: list[threading.Event] = []
        self._look_at = 0.0

    @property
    def tasks(self) -> Collection[TaskContext]:
        return self._open.values()

    @property
    def any_unclosed(self) -> bool:
        return bool(self._open) or not all(one.is_set() for one in self._closing)

    @property
    def is_due(self) -> bool:
        """Whether it is time for `close_ended`."""
        return bool(self._open) and time.monotonic() >= self._look_at

    def add(self, task: TaskContext) -> None:
        if task.thread and (before := self._open.get(task.id)) is not task:
            self._open[task.id] = task
            if before:  # its options have changed
                self._close(before, "shutdown")

    def close_ended(self, busy: Collection[str] = ()) -> list[str]:
        """Returns the ids of those that have ended."""
        self._look_at = time.monotonic() + _LOOK_EVERY_S + _LOOK_S_PER_TASK * len(self._open)
        self._closing = [one for one in self._closing if not one.is_set()]
        ids = [one for one in self._open if one not in busy]
        found = {one.id: one for one in self._tasks.many(ids)} if ids else {}
        ended = [one for one in ids if one not in found or found[one].finished_at]
        for one in ended:
            self._close(self._open.pop(one), _reason(found.get(one)))
        return ended

    def close(self) -> None:
        with suppress(UnavailableError):
            self.close_ended()
        while self._open:
            self._close(self._open.popitem()[1], "shutdown")
        deadline = time.monotonic() + _SHUTDOWN_S
        for closed in self._closing:
            closed.wait(max(deadline - time.monotonic(), 0))

    def _close(self, task: TaskContext, reason: str) -> None:
        def close() -> None:
            try:
                task.handler.close(reason)
            except BaseException:
                log.exception('spider "%s" failed at the end of its task', task.options.spider)

        assert task.thread
        self._closing.append(task.thread.after_all(close))


def _reason(task: TaskStatus | None) -> str:
    return "cancelled" if task and task.state == "cancelled" else "finished"
