"""Notices that a spider keeps something from one page for another."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping

_CONTAINERS = (dict, list, set, deque)


class State:
    """The variables in some namespaces. Of a container, only its size counts."""

    def __init__(self, namespaces: Iterable[Mapping[str, object]]) -> None:
        self._spaces = list({id(one): one for one in namespaces}.values())
        self._first, self._has_changed = self._now(), False

    def has_changed(self) -> bool:
        """At any call since it was made."""
        self._has_changed = self._has_changed or self._now() != self._first
        return self._has_changed

    def _now(self) -> list[object]:
        return [
            (name, _mark(value))
            for space in self._spaces
            for name, value in list(space.items())
            if not name.startswith("__")
        ]


def _mark(value: object) -> object:
    if isinstance(value, _CONTAINERS):
        return id(value), len(value)
    return value if isinstance(value, str | int | float) else id(value)
