"""Applies the retention age, in steps that hold up neither the other chores nor the workers."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from streamspider.config.schedule import parse_duration
from streamspider.frontier import Frontier
from streamspider.store.retention import Retention
from streamspider.store.store import Store

_STEP_S = 0.05
_ASK_EVERY_S = 5.0
_PASSES_PER_AGE = 10  # so a round stays a tenth longer at most
_LONGEST_WAIT_S = 86400


class RetentionChore:
    def __init__(self, frontier: Frontier, store: Store) -> None:
        self._frontier, self._store = frontier, store
        self._age = ""
        self._ask_at = self._next_pass_at = 0.0
        self._steps: Iterator[object] | None = None

    def step(self) -> None:
        now = time.monotonic()
        if now >= self._ask_at:
            if (age := self._frontier.notes.retention()) != self._age:
                self._age, self._steps, self._next_pass_at = age, None, 0.0
            self._ask_at = now + _ASK_EVERY_S
        if not self._age or now < self._next_pass_at:
            return
        seconds = parse_duration(self._age)
        # An error ends the pass, and the next step begins another.
        steps, self._steps = self._steps or self._new_pass(seconds), None
        for _ in steps:
            if time.monotonic() > now + _STEP_S:
                self._steps = steps
                return
        self._next_pass_at = now + min(seconds / _PASSES_PER_AGE, _LONGEST_WAIT_S)

    def _new_pass(self, seconds: float) -> Iterator[object]:
        now = datetime.fromtimestamp(self._frontier.now(), UTC)
        return Retention(self._store.database, now - timedelta(seconds=seconds), now).steps()
