"""How many pages a worker draws at once."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

_AT_WORK = 4
_OPEN = 12  # with those that wait for politeness, which cost the browser's RAM but no CPU
_PACED = _OPEN - _AT_WORK
_IDLE_AFTER_S = 0.2


class Seats:
    def __init__(self) -> None:
        self._seated: dict[Clock, bool] = {}  # whether it is paced
        self._line: dict[Clock, tuple[bool, asyncio.Future[None]]] = {}
        self._timer: asyncio.Handle | None = None

    @asynccontextmanager
    async def seat(self, clock: Clock, *, paced: bool) -> AsyncIterator[None]:
        """First come, first seated. But pages `paced` by a Crawl-delay never take all seats."""
        called = asyncio.get_running_loop().create_future()
        self._line[clock] = paced, called
        try:
            self._call_next()
            await called
            yield
        finally:
            self._line.pop(clock, None)
            self._seated.pop(clock, None)
            self._call_next()

    def _call_next(self) -> None:
        for clock, (paced, called) in list(self._line.items()):
            at_work = sum(one.waiting_for < _IDLE_AFTER_S for one in self._seated)
            if at_work >= _AT_WORK or len(self._seated) >= _OPEN:
                break
            if not (called.cancelled() or (paced and sum(self._seated.values()) >= _PACED)):
                del self._line[clock]
                self._seated[clock] = paced
                called.set_result(None)
        if self._timer:
            self._timer.cancel()
        if self._line:
            self._timer = asyncio.get_running_loop().call_later(_IDLE_AFTER_S, self._call_next)


class Clock:
    """The time for which politeness holds up one page, however many of its requests wait."""

    def __init__(self) -> None:
        self._waiters, self._since, self._before = 0, 0.0, 0.0

    @property
    def waiting_for(self) -> float:
        return time.monotonic() - self._since if self._waiters else 0.0

    @property
    def waited(self) -> float:
        return self._before + self.waiting_for

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if not self._waiters:
            self._since = time.monotonic()
        self._waiters += 1
        try:
            yield
        finally:
            if self._waiters == 1:
                self._before = self.waited
            self._waiters -= 1
