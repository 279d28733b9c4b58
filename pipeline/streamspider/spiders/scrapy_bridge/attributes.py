"""Takes what `start()` sets on `self` from the director's instance to the workers'."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, NoReturn

from streamspider.errors import PageError
from streamspider.model import Json
from streamspider.spiders.scrapy_bridge.code import STARTS, own_classes, own_methods, words_of
from streamspider.spiders.scrapy_bridge.running import Running
from streamspider.spiders.scrapy_bridge.travel import CannotTravelError

MAX_ATTRIBUTE_BYTES = 2048  # in all, since every request of the task carries them


class Snapshot:
    def __init__(self, running: Running) -> None:
        self._running = running
        self._attributes = self._as_text(_attributes_of(running.spider))
        self._globals = self._as_text(_globals_of(type(running.spider)))

    def changes(self) -> Json:
        """The attributes that are `set` since, and those that are `lost` as they cannot travel."""
        kept: dict[str, Any] = {}
        lost, room = [], MAX_ATTRIBUTE_BYTES
        attributes = self._as_text(_attributes_of(self._running.spider))
        for name, now in _changed(self._attributes, attributes).items():
            if isinstance(now, str) and len(now) <= room:
                kept[name], room = json.loads(now), room - len(now)
            else:
                lost.append(name)
        return {"set": kept, "lost": lost} if kept or lost else {}

    def warn_of_globals(self) -> None:
        """Only the first call looks, as a task may have many seeds."""
        before, self._globals = self._globals, {}
        now = before and self._as_text(_globals_of(type(self._running.spider)))
        for name in sorted(_changed(before, now)):
            self._running.log.warning(
                "start() changes %s, but runs in another process, so callbacks see the old value; "
                "keep it on self",
                name,
            )

    def _as_text(self, values: dict[str, Any]) -> dict[str, Any]:
        """Each value as JSON text, or itself if it cannot travel."""
        for name, value in values.items():
            with suppress(CannotTravelError):
                values[name] = json.dumps(self._running.travel.pack(value, name))
        return values


def _attributes_of(spider: object) -> dict[str, Any]:
    of_classes = {
        name: value
        for base in reversed(own_classes(type(spider)))
        for name, value in vars(base).items()
        if isinstance(value, dict | list | set | tuple | str | int | float)
    }
    return of_classes | vars(spider)


def _globals_of(cls: type) -> dict[str, Any]:
    """Those that its other methods name, and the attributes that they read through the class."""
    found: dict[str, Any] = {}
    for name, method in own_methods(cls):
        words = set() if name in STARTS else words_of(method)
        for word in words & method.__globals__.keys():
            value = method.__globals__[word]
            if isinstance(value, type) and issubclass(cls, value):
                found |= {f"{word}.{one}": vars(value)[one] for one in words & vars(value).keys()}
            elif not callable(value):
                found[word] = value
    return found


def _changed(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    def is_same(old: object, new: object) -> bool:
        return new is old or (isinstance(new, str) and new == old)

    return {name: value for name, value in now.items() if not is_same(before.get(name), value)}


def adopt(running: Running, changes: Json) -> None:
    spider = running.spider
    for name, packed in changes["set"].items():
        setattr(spider, name, running.travel.unpack(packed))
    for name in changes["lost"]:
        vars(spider).pop(name, None)
    if changes["lost"]:
        cls, lost = type(spider), {name: _Lost(name) for name in changes["lost"]}
        spider.__class__ = type(cls.__name__, (cls,), {**lost, "__module__": cls.__module__})


class _Lost:
    """Fails the page that reads the attribute, rather than give it an older value."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, spider: object, owner: object = None) -> NoReturn:
        raise PageError(
            f"self.{self._name} was set in start(), which runs in another process, and is too "
            "large or not plain enough to travel; set it in __init__ instead"
        )
