"""Notices that a spider keeps something from one page for another."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from streamspider.spiders.scrapy_bridge.code import own_classes, own_methods

_CONTAINERS = (dict, list, set, deque)


class State:
    """The attributes and globals of a spider and its pipelines. Of a container, only its size."""

    def __init__(self, instances: Sequence[object]) -> None:
        classes = [base for one in instances for base in own_classes(type(one))]
        modules = [method.__globals__ for one in instances for _, method in own_methods(type(one))]
        self._spaces = [getattr(one, "__dict__", {}) for one in (*instances, *classes)]
        self._spaces += {id(one): one for one in modules}.values()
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
