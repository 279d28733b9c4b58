"""Stands by while a worker is busy with a page: vouches for it, and ends it if it hangs."""

from __future__ import annotations

import faulthandler
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from streamspider.errors import UnavailableError

_BEAT_S = 2.0
_STDERR = 2


class Watchdog:
    def __init__(self, limit: float, heartbeat: Callable[[], None]) -> None:
        self._limit, self._heartbeat = limit, heartbeat
        self._busy_since: float | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._vouch, name="watchdog", daemon=True).start()

    def __enter__(self) -> None:
        self._busy_since = time.monotonic()
        # Its timer needs no GIL, so it also ends a parser that hangs in C. Flink restarts us.
        faulthandler.dump_traceback_later(self._limit, exit=True, file=_STDERR)

    def __exit__(self, *exception: object) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._busy_since = None

    def close(self) -> None:
        self._closed.set()

    def _vouch(self) -> None:
        while not self._closed.wait(_BEAT_S):
            since = self._busy_since
            if since is not None and time.monotonic() - since > _BEAT_S / 2:
                with suppress(UnavailableError):
                    self._heartbeat()
