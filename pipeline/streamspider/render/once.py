"""Work that several pages want at the same time, and one of them does."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

from streamspider.render.seats import Clock


class Once:
    def __init__(self) -> None:
        self._under_way: dict[Hashable, asyncio.Event] = {}

    def is_under_way(self, key: Hashable) -> bool:
        return key in self._under_way

    async def wait(self, key: Hashable, clock: Clock) -> None:
        """The page that does the work may be held up by politeness, so this one is too."""
        if done := self._under_way.get(key):
            with clock.waiting():
                await done.wait()

    @asynccontextmanager
    async def doing(self, key: Hashable) -> AsyncIterator[None]:
        done = self._under_way[key] = asyncio.Event()
        try:
            yield
        finally:
            if self._under_way.get(key) is done:
                del self._under_way[key]
            done.set()
