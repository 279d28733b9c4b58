"""Ties a worker process to its job.

Flink ends only the shell that started a worker, and seldom closes the operators first. But the
worker's standard input is a pipe from the JVM, which closes on cancel, on restart and on a crash.
"""

from __future__ import annotations

import atexit
import logging
import os
import stat
import threading
from collections.abc import Callable
from typing import Any

from streamspider.flink import compat

CLOSE_SECONDS = 3.0

_log = logging.getLogger("streamspider")
_held: list[Held] = []
_preparing, _watching = threading.Lock(), threading.Lock()
_closing = threading.RLock()

# Each is called once, before the first operator is opened.
preparations: list[Callable[[], None]] = []
# Each is called with an operator's name, and with its error if it could not be opened.
open_listeners: list[Callable[[str, Exception | None], None]] = []


class Held:
    """An operator's part, closed once and between two steps, whichever thread asks."""

    def __init__(self, part: Any) -> None:
        self.part = part
        self.working = threading.RLock()
        self.stopped = False

    def stop(self) -> None:
        self.stopped = True
        if self.working.acquire(timeout=CLOSE_SECONDS):
            self.working.release()

    def close(self) -> None:
        with _closing:
            if self not in _held:
                return
            self.stop()
            _held.remove(self)
            try:
                self.part.close()
            except Exception:
                _log.exception("could not close the %s", type(self.part).__name__)


def hold(name: str, make_part: Callable[[], Any]) -> Held:
    with _preparing:
        while preparations:
            preparations.pop()()
    if _started_by_jvm() and _watching.acquire(blocking=False):
        threading.Thread(target=_watch_jvm, name="jvm-watch", daemon=True).start()
        atexit.register(end_process)
    try:
        held = Held(make_part())
    except Exception as error:
        _log.exception("could not open %s", name)
        for listener in open_listeners:
            listener(name, error)
        raise
    _held.append(held)
    for listener in open_listeners:
        listener(name, None)
    return held


def end_process() -> None:
    """Closes every part, within a time limit, and exits whatever threads are left."""
    closer = threading.Thread(target=_close_all, name="closer", daemon=True)
    try:
        closer.start()
        closer.join(CLOSE_SECONDS)
    finally:
        os._exit(0)


def _close_all() -> None:
    with _closing:
        for held in _held:
            held.stopped = True
        for held in list(_held):
            held.stop()
        # Operators open downstream first, so results are written before leases are given up.
        for held in list(_held):
            held.close()


def _started_by_jvm() -> bool:
    return compat.is_worker_process() and stat.S_ISFIFO(os.fstat(0).st_mode)


def _watch_jvm() -> None:
    while os.read(0, 1024):
        pass
    end_process()
