"""Warns when a callback changes a value that, in Scrapy, other requests would hold too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import scrapy

from streamspider.model import Json
from streamspider.spiders.scrapy_bridge.running import Running
from streamspider.spiders.scrapy_bridge.travel import CannotTravelError

_SHARED = "shared"  # among what a request carries


def shared_by(requests: Sequence[scrapy.Request]) -> list[Json]:
    """What each of a callback's requests is to carry, to tell which of its values are shared."""
    values = [_values_of(request) for request in requests]
    holders = Counter(one for some in values for one in set(map(id, some.values())))
    shared = ([name for name, one in some.items() if holders[id(one)] > 1] for some in values)
    return [{_SHARED: names} if names else {} for names in shared]


class SharedValues:
    def __init__(self, running: Running) -> None:
        self._running = running
        self._warned: set[str] = set()

    @contextmanager
    def watching(self, request: scrapy.Request, carried: Json) -> Iterator[None]:
        names = set(carried.get(_SHARED, ())) - self._warned
        values = {name: one for name, one in _values_of(request).items() if name in names}
        before = {name: self._packed(one) for name, one in values.items()}
        yield
        for name, one in values.items():
            if self._packed(one) != before[name]:
                self._warned.add(name)
                self._running.log.warning(
                    "a callback changes %s, which several requests were given. Each has its own "
                    "copy here; to fill one item from several pages, request them in turn",
                    name,
                )

    def _packed(self, value: Any) -> Any:
        try:
            return self._running.travel.pack(value, "")
        except CannotTravelError:
            return None


def _values_of(request: scrapy.Request) -> dict[str, Any]:
    return {
        f"{place}[{name!r}]": value
        for place, values in (("meta", request.meta), ("cb_kwargs", request.cb_kwargs))
        for name, value in values.items()
        if not isinstance(value, str | bytes | int | float | None)
    }
