"""How many pages a worker draws at once."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

_AT_WORK = 4
_OPEN = 12  # with those that wait for politeness, which cost the browser's RAM but no CPU
_IDLE_AFTER_S = 0.2


class Seats:
    def __init__(self) -> None:
        self._seated: set[Clock] = set()
        self._line: deque[tuple[Clock, asyncio.Future[None]]] = deque()
        self._timer: asyncio.Handle | None = None

    @asynccontextmanager
    async def seat(self, clock: Clock) -> AsyncIterator[None]:
        """Pages are seated in the order in which they came."""
        called = asyncio.get_running_loop().create_future()
        self._line.append((clock, called))
        try:
            self._call_next()
            await called
            yield
        finally:
            self._seated.discard(clock)
            self._call_next()

    def _call_next(self) -> None:
        while self._line and len(self._seated) < _OPEN:
            if sum(one.waiting_for < _IDLE_AFTER_S for one in self._seated) >= _AT_WORK:
                break
            clock, called = self._line.popleft()
            if not called.cancelled():
                self._seated.add(clock)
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
