"""Takes what `start()` sets on `self` from the director's instance to the workers'."""

from __future__ import annotations

import json
from typing import Any, NoReturn

from streamspider.errors import PageError
from streamspider.model import Json
from streamspider.spiders.scrapy_bridge.code import own_classes
from streamspider.spiders.scrapy_bridge.running import Running
from streamspider.spiders.scrapy_bridge.travel import CannotTravelError

MAX_ATTRIBUTE_BYTES = 2048  # in all, since every request of the task carries them


class Snapshot:
    def __init__(self, running: Running) -> None:
        self._running = running
        self._before = self._take()

    def changes(self) -> Json:
        """The attributes that are `set` since, and those that are `lost` as they cannot travel."""
        kept: dict[str, Any] = {}
        lost, room = [], MAX_ATTRIBUTE_BYTES
        for name, now in self._take().items():
            before = self._before.get(name)
            if now is before or (isinstance(now, str) and now == before):
                continue
            if isinstance(now, str) and len(now) <= room:
                kept[name], room = json.loads(now), room - len(now)
            else:
                lost.append(name)
        return {"set": kept, "lost": lost} if kept or lost else {}

    def _take(self) -> dict[str, Any]:
        """Each attribute as JSON text, or itself if it cannot travel."""
        spider = self._running.spider
        values: dict[str, Any] = {}
        for holder in *reversed(own_classes(type(spider))), spider:
            values |= {
                name: value
                for name, value in vars(holder).items()
                if holder is spider or isinstance(value, dict | list | set)
            }
        for name, value in values.items():
            try:
                values[name] = json.dumps(self._running.travel.pack(value, name))
            except CannotTravelError:
                continue
        return values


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
