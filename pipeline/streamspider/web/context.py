"""What every request of the dashboard works with."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from streamspider.client import Client
from streamspider.config.settings import WorkerOptions
from streamspider.control.backend import Backend
from streamspider.parse.urls import domain_of
from streamspider.store.results import Results
from streamspider.web.rates import Rates

MOST_LOOK_UPS = 4
MOST_DOWNLOADS = 4
# Someone is waiting for the answer, and it holds one of few slots.
MAX_LOOK_UP_DELAY = 30


class Slots:
    """Bounds slow work. What finds no free slot, or its name in use, is refused at once."""

    def __init__(self, most: int, refusal: str) -> None:
        self._most, self._refusal = most, refusal
        self._taken: set[Hashable] = set()
        self._lock = threading.Lock()

    @contextmanager
    def take(self, name: Hashable) -> Iterator[None]:
        with self._lock:
            if name in self._taken or len(self._taken) >= self._most:
                raise HTTPException(429, self._refusal, {"Retry-After": "5"})
            self._taken.add(name)
        try:
            yield
        finally:
            with self._lock:
                self._taken.remove(name)


class Context:
    def __init__(self, backend: Backend, worker: WorkerOptions) -> None:
        self.backend, self.worker, where = backend, worker, backend.location
        self.client = Client(data=where.data, redis=where.redis, store=where.store)
        self.rates = Rates(backend)
        self._looked_up: dict[str, float] = {}  # when a top domain's last look-up ended
        self._look_ups = Slots(
            MOST_LOOK_UPS,
            f"previews and drafts run one to a site and {MOST_LOOK_UPS} in all: try again shortly",
        )
        self.downloads = Slots(
            MOST_DOWNLOADS, f"{MOST_DOWNLOADS} downloads are under way: try again when one is done"
        )

    @contextmanager
    def turn_to_fetch(self, url: str, delay: float) -> Iterator[None]:
        """For a preview or a draft. One that follows another keeps the delay from it."""
        domain = domain_of(url)
        with self._look_ups.take(domain):
            if ended := self._looked_up.pop(domain, None):
                time.sleep(max(ended + delay - time.monotonic(), 0))
            try:
                yield
            finally:
                now = self._looked_up[domain] = time.monotonic()
                for name, then in self._looked_up.copy().items():
                    if now - then > MAX_LOOK_UP_DELAY:
                        self._looked_up.pop(name, None)

    @property
    def results(self) -> Results:
        return Results(self.backend.store)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Crawl = Annotated[Context, Depends(_context)]
