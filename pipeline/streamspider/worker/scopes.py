"""A worker's copy of the parts of tasks' scopes that it has asked Redis about."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from cachetools import FIFOCache

from streamspider.frontier import Frontier

_KEPT_MARKS = 50_000


class ScopeCache:
    def __init__(self, frontier: Frontier) -> None:
        self._tasks = frontier.tasks
        self._has: FIFOCache[tuple[str, Hashable, str], bool] = FIFOCache(_KEPT_MARKS)

    def present(self, task: str, version: Hashable, marks: Iterable[str]) -> set[str]:
        """Those of the marks that the scope has. `version` must change whenever the scope may."""
        known = {mark: self._has.get((task, version, mark)) for mark in marks}
        if unknown := [mark for mark, has in known.items() if has is None]:
            found = self._tasks.in_scope(task, unknown)
            for mark in unknown:
                known[mark] = self._has[task, version, mark] = mark in found
        return {mark for mark, has in known.items() if has}
