"""Tells `status` and the log what holds up work, for as long as it does."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable

from streamspider.frontier import Frontier

_REPEAT_S = 2.0
_SHOWN_S = 6.0

log = logging.getLogger(__name__)


class HoldUps:
    def __init__(self, frontier: Frontier) -> None:
        self._note = frontier.leases.note_hold_ups
        self._said: set[str] = set()
        self._repeat_at = 0.0

    def report(self, warnings: Iterable[str]) -> None:
        current, now = set(filter(None, warnings)), time.monotonic()
        if current != self._said or (current and now >= self._repeat_at):
            self._note(dict.fromkeys(self._said, 0.0) | dict.fromkeys(current, _SHOWN_S))
            for warning in current - self._said:
                log.warning("%s", warning)
            self._said, self._repeat_at = current, now + _REPEAT_S
