"""The last minutes' pages and errors per second, so that a chart is full when it is opened."""

from __future__ import annotations

import threading
import time
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from streamspider.control.backend import Backend
from streamspider.errors import StreamspiderError

_EVERY_S = 1.0
_KEPT = 600
# A polite crawl fetches in bursts, which single seconds would show as spikes.
_SMOOTHED_OVER = 5


@dataclass(frozen=True)
class Rate:
    seconds_ago: float
    pages: float
    errors: float


class Rates:
    """Samples the counters on a thread, within a `with` block."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._samples: deque[tuple[float, int, int]] = deque(maxlen=_KEPT)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._sample, name="web-rates", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join(1)

    def recent(self) -> list[Rate]:
        """Oldest first. The time in which Redis did not answer has no entries."""
        now, rates = time.monotonic(), []
        window: deque[tuple[float, int, int]] = deque(maxlen=_SMOOTHED_OVER)
        for (began, *before), (ended, *after) in pairwise(self._samples.copy()):
            # Counters fall only when Redis has lost its data.
            pages, errors = (max(new - old, 0) for old, new in zip(before, after, strict=True))
            window.append((ended - began, pages, errors))
            seconds, pages_seen, errors_seen = map(sum, zip(*window, strict=True))
            numbers = now - ended, pages_seen / seconds, errors_seen / seconds
            rates.append(Rate(*(round(number, 2) for number in numbers)))
        return rates

    def _sample(self) -> None:
        while True:
            try:
                totals = self._backend.frontier.overview.totals()
            except StreamspiderError:
                pass  # the status tells of it
            else:
                errors = totals["failed"] + totals["failed_tries"]
                self._samples.append((time.monotonic(), totals["fetched"], errors))
            if self._stop.wait(_EVERY_S):
                return
