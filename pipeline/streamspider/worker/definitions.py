"""A worker's copy of the definitions that it is using, never more than two seconds old."""

from __future__ import annotations

import math
import time

from streamspider.frontier import Frontier

_FRESH_S = 2.0


class DefinitionCache:
    """Those that were asked for since the last reading are read again together."""

    def __init__(self, frontier: Frontier) -> None:
        self._read = frontier.definitions.texts
        self._texts: dict[str, str] = {}  # a removed one stays, for its task's last pages
        self._fresh: set[str] = set()
        self._used: set[str] = set()
        self._read_at = -math.inf

    def outdate(self) -> None:
        """A round that a new definition has started must not run under the old one."""
        self._fresh.clear()

    def get(self, task_id: str) -> str | None:
        if (now := time.monotonic()) - self._read_at >= _FRESH_S:
            ids = {*self._used, task_id}
            self._texts |= self._read(list(ids))
            self._fresh, self._used, self._read_at = ids, set(), now
        elif task_id not in self._fresh:
            self._texts |= self._read([task_id])
            self._fresh.add(task_id)
        self._used.add(task_id)
        return self._texts.get(task_id)
