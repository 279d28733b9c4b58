"""A fetcher for an event loop."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from streamspider.fetch.incoming import failure
from streamspider.fetch.protocol import Fetcher
from streamspider.fetch.spool import LargeResponse
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse

Result = HttpResponse | Failure
# A fetcher has no descriptor to wait on, so it is asked often at first, and then less.
_FIRST_POLL_S, _LAST_POLL_S = 0.001, 0.016


class Wire:
    """A fetcher cannot drop one request. So one that holds an abandoned request takes no more, and
    is closed once nobody waits for its others.
    """

    def __init__(self, open_fetcher: Callable[[], Fetcher]) -> None:
        self._open_fetcher = open_fetcher
        self._current: Fetcher | None = None
        self._open: dict[Fetcher, dict[int, asyncio.Future[Result]]] = {}  # by the request's id
        self._abandoned: set[asyncio.Future[Result]] = set()
        self._timer: asyncio.Handle | None = None

    def send(self, request: HttpRequest) -> asyncio.Future[Result]:
        """The future is done once the request is off the network. Do not cancel it."""
        if self._current is None:
            self._current = self._open_fetcher()
            self._open[self._current] = {}
        loop = asyncio.get_running_loop()
        future = self._open[self._current][id(request)] = loop.create_future()
        self._current.start(request)
        self._poll_soon()
        return future

    def abandon(self, future: asyncio.Future[Result]) -> None:
        if not future.done():
            self._abandoned.add(future)
            if self._current and future in self._open[self._current].values():
                self._current = None
            self._poll_soon()

    def close(self) -> None:
        """Requests that somebody waits for go on to their end."""
        self._current = None
        self._poll(_FIRST_POLL_S)

    def _poll_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_soon(self._poll, _FIRST_POLL_S)

    def _poll(self, pause: float) -> None:
        for fetcher, waiting in list(self._open.items()):
            for request, result in fetcher.poll(0.0):
                whole = result.loaded() if isinstance(result, LargeResponse) else result
                self._finish(waiting.pop(id(request)), whole)
            if fetcher is not self._current and self._abandoned.issuperset(waiting.values()):
                fetcher.close()
                for future in self._open.pop(fetcher).values():
                    self._finish(future, failure(Fault.TIMEOUT, "abandoned", time.monotonic()))
        if self._timer:
            self._timer.cancel()
        if any(self._open.values()):
            later = min(pause * 1.3, _LAST_POLL_S)
            self._timer = asyncio.get_running_loop().call_later(pause, self._poll, later)

    def _finish(self, future: asyncio.Future[Result], result: Result) -> None:
        self._abandoned.discard(future)
        if not future.done():
            future.set_result(result)
