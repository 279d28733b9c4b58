"""Requests that libcurl could not complete, although the site is not down."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from cachetools import LRUCache, TTLCache

from streamspider.fetch.protocol import Fetcher, Finished
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse
from streamspider.parse.urls import origin_of

REFUSED = (Fault.AGAIN, "the server turned the request away unread")
SLOPPY = (Fault.AGAIN, "libcurl cannot read the server's sloppy reply")
# libcurl does not tell HTTP_1_1_REQUIRED from other refusals, but only that one keeps coming.
_REFUSALS_OF_HTTP2 = 2
_MOST_REMEMBERED = 10_000
_DETOUR_S = 3600


class Detour:
    """Origins that need HTTP/1.1 or a lenient reader get the requests fetcher for a while."""

    def __init__(self, open_fetcher: Callable[[], Fetcher]) -> None:
        self._open_fetcher = open_fetcher
        self._fetcher: Fetcher | None = None
        self._origins: TTLCache[str, bool] = TTLCache(_MOST_REMEMBERED, _DETOUR_S)
        self._refusals: LRUCache[str, int] = LRUCache(_MOST_REMEMBERED)  # by URL
        self.open = 0

    def takes(self, request: HttpRequest) -> bool:
        """Starts the request, if its origin is one of those."""
        if self._fetcher is None or origin_of(request.url) not in self._origins:
            return False
        self._fetcher.start(request)
        self.open += 1
        return True

    def learn(self, request: HttpRequest, result: HttpResponse | Failure) -> HttpResponse | Failure:
        if not (isinstance(result, Failure) and result.fault == Fault.AGAIN):
            return result
        if (result.fault, result.message) == REFUSED:
            count = self._refusals[request.url] = self._refusals.get(request.url, 0) + 1
            result = replace(result, sent=False)
            if count < _REFUSALS_OF_HTTP2:
                return result
        self._fetcher = self._fetcher or self._open_fetcher()
        self._origins[origin_of(request.url)] = True
        return result

    def finished(self) -> list[Finished]:
        finished = self._fetcher.poll(0.0) if self._fetcher else []
        self.open -= len(finished)
        return finished

    def close(self) -> None:
        if self._fetcher:
            self._fetcher.close()
