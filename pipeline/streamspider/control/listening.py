"""Feeds a consumer group's events to a user's handler."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from streamspider.frontier import EventReader
from streamspider.model import Event
from streamspider.outage import Outage

_WAIT_S = 0.5
_RETRY_S = 5.0

log = logging.getLogger(__name__)


def listen(reader: EventReader, handle: Callable[[Event], None], stop: threading.Event) -> None:
    """An event is acknowledged only after its handler has returned."""
    outage = Outage()
    handled: list[str] = []  # but not acknowledged yet
    retry_at: float | None = None
    while not stop.is_set():
        if outage.error:
            stop.wait(_WAIT_S)
            reader.rewind()
        with outage:
            reader.acknowledge(*handled)
            handled.clear()
            if retry_at is not None and time.monotonic() >= retry_at and reader.caught_up:
                reader.rewind()
                retry_at = None
            for event in (notice.event for notice in reader.read(_WAIT_S)):
                if stop.is_set():
                    break
                try:
                    handle(event)
                except Exception:
                    log.exception("the handler failed on %s of task %s", event.kind, event.task)
                    retry_at = retry_at or time.monotonic() + _RETRY_S
                    continue
                handled.append(event.id)
                reader.acknowledge(event.id)
                handled.clear()
