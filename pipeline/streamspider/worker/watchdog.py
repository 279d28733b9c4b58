"""Stands by while a worker is busy with a page: vouches for it, and ends it if it hangs."""

from __future__ import annotations

import faulthandler
import os
import threading
import time
from contextlib import suppress

from streamspider.errors import UnavailableError
from streamspider.frontier import Frontier, Lease

Suspect = tuple[Lease, int]  # an entry that a worker held when it died

_LOOK_S = 0.5
_BEAT_S = 1.0
_STDERR = 2


class Watchdog:
    """`with watchdog:` limits the time of any thread. The step and each spider have their own."""

    def __init__(self, limit: float, frontier: Frontier) -> None:
        self.worker = ""
        self._limit, self._leases = limit, frontier.leases
        self._lock, self._noting = threading.Lock(), threading.Lock()
        self._busy_since: dict[int, float] = {}  # by thread
        self._parsing: dict[int, Suspect | None] = {}  # by thread, the latest to begin last
        self._noted: Suspect | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._stand_by, name="watchdog", daemon=True).start()

    def __enter__(self) -> None:
        with self._lock:
            if not self._busy_since:
                self._set_timer()
            self._busy_since[threading.get_ident()] = time.monotonic()

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            del self._busy_since[threading.get_ident()]
            if not self._busy_since:
                faulthandler.cancel_dump_traceback_later()

    def begin_parsing(self, suspect: Suspect | None) -> None:
        """A crash is blamed on the page that was begun last, not on one that blocks beside it."""
        with self._noting:
            self._parsing[threading.get_ident()] = suspect
            self._note(suspect)

    def end_parsing(self) -> None:
        with self._noting:
            del self._parsing[threading.get_ident()]
            self._note(next(reversed(self._parsing.values()), None))

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._busy_since:
                faulthandler.cancel_dump_traceback_later()

    def _note(self, suspect: Suspect | None) -> None:
        if suspect is not self._noted:
            self._leases.note_parsing(self.worker, suspect)
            self._noted = suspect

    def _set_timer(self) -> None:
        """It needs no GIL, so it ends a parser that hangs in C, where `_stand_by` cannot."""
        if not self._closed.is_set():
            faulthandler.dump_traceback_later(self._limit + 2 * _LOOK_S, exit=True, file=_STDERR)

    def _stand_by(self) -> None:
        while not self._closed.wait(_LOOK_S):
            with self._lock:
                if not self._busy_since:
                    continue
                thread, since = min(self._busy_since.items(), key=lambda busy: busy[1])
                spent = time.monotonic() - since
                self._set_timer()
            if spent > self._limit:
                self._end_process(thread)
            if spent > _BEAT_S:
                with suppress(UnavailableError):
                    self._leases.heartbeat(self.worker)

    def _end_process(self, hung: int) -> None:
        """Flink restarts us."""
        try:
            self._noting.acquire(timeout=_LOOK_S)  # for good, so that no other page takes the blame
            os.write(_STDERR, b"Timeout: one page took longer than --page-timeout\n")
            faulthandler.dump_traceback(_STDERR)
            self._note(self._parsing.get(hung))
        finally:
            os._exit(1)
