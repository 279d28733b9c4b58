"""The first exception in a user's spider is shown at once: a crawl may run for hours."""

from __future__ import annotations

import time

from streamspider.control.backend import Backend
from streamspider.model import TaskStatus

_LOOK_EVERY_S = 2.0
_TRACEBACK = '"Traceback (most recent call last):"'  # quoted, to be searched for as a phrase


class Crashes:
    def __init__(self, backend: Backend, task_id: str) -> None:
        self._backend, self._task_id = backend, task_id
        self._failed = 0
        self._look_at, self._found = 0.0, False

    def first(self, task: TaskStatus, at_once: bool) -> list[str]:
        """The lines to show, once."""
        from streamspider.store.results import Results  # SQLAlchemy is slow to import

        if self._found or task.failed == self._failed:
            return []
        if not at_once and time.monotonic() < self._look_at:
            return []
        results = Results(self._backend.store)
        pages = results.search_pages(self._task_id, _TRACEBACK, failed_only=True, limit=1).rows
        self._failed, self._look_at = task.failed, time.monotonic() + _LOOK_EVERY_S
        if not pages:
            return []
        self._found = True
        _, _, trace = (pages[0].error or "").partition("\n")
        return [f"Warning: the spider raised an exception on {pages[0].url}", *trace.splitlines()]
