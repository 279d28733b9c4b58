"""Keeps Redis within its budget: the cold ends of long lists wait in the store."""

from __future__ import annotations

import logging
import time

from streamspider.frontier import Chunk, Frontier
from streamspider.model import DEFAULT_TASK
from streamspider.store.store import Store

# (share of the budget in use, entries that a list keeps), tightest first.
_SPILL = ((0.85, 16), (0.7, 1000))
# (share of the budget in use, length under which a list is refilled), roomiest first.
_REFILL = ((0.4, 20_000), (0.7, 500), (0.85, 8), (float("inf"), 1))
_FULL = 0.95
# Longer than Redis can take to save a refill, so that a crash never loses both copies.
SPENT_AFTER_S = 30.0
_TIME_S = 0.15
_REST_S = 2.0  # without a budget there is little to watch, and an idle job should cost little

log = logging.getLogger(__name__)


class Spiller:
    def __init__(self, frontier: Frontier, store: Store, budget: int) -> None:
        self._frontier, self._overflow = frontier, frontier.overflow
        self._store, self._setting = store, budget
        self.budget = budget
        self._tasks: list[str] = []
        self._cursor = self._refill_cursor = "0"
        self._others = 0  # bytes in Redis that are not this crawl's
        self._history = ""
        self._said: tuple[bool, str, int] | None = None
        self._rest_until = 0.0

    def balance(self) -> bool:
        """True if entries moved."""
        if not self.budget and time.monotonic() < self._rest_until:
            return False
        self._rest_until = time.monotonic() + _REST_S
        if self._setting:
            self._others = self._frontier.memory.others()
        share = self._share()
        self._say_full(share)
        moved = False
        deadline = time.monotonic() + _TIME_S
        while keep := next((keep for least, keep in _SPILL if share >= least), 0):
            moved |= self._spill(keep)
            share = self._share()
            if time.monotonic() > deadline or not self._tasks:
                break
        if not moved and self._overflow.has_staged():  # left by a crash or an outage
            self._save(self._overflow.stage(DEFAULT_TASK, "0", 1)[1])
        self._say_full(share)
        return self._refill(share) or moved

    def sweep(self) -> bool:
        """Deletes from SQL what has long been back in Redis, or belongs to a finished task."""
        spent = self._overflow.spent(self._frontier.now() - SPENT_AFTER_S)
        if found := bool(spent.chunks or spent.tasks):
            self._store.delete_overflow(spent.chunks, spent.tasks)
            self._overflow.forget(spent)
        return found

    def _share(self) -> float:
        """`--redis-budget` is for the crawl's own data, and maxmemory for the whole server's."""
        memory = self._frontier.memory.read()
        self._history = memory.history
        uses = (memory.used - self._others, self._setting), (memory.used, memory.limit)
        self.budget = min(filter(None, (self._setting, memory.limit)), default=0)
        return max((used / limit for used, limit in uses if limit), default=0.0)

    def _say_full(self, share: float) -> None:
        full = share >= _FULL
        state = full, self._history, self._frontier.connections_made  # Redis may have forgotten
        if state != self._said:
            message = (
                f"Redis has used its budget of {self.budget / 2**20:.0f} MB, so new links wait and "
                "nothing is dropped: if this stays, raise maxmemory or --redis-budget"
            )
            self._overflow.set_full(message if full else "")
            self._said = state

    def _spill(self, keep: int) -> bool:
        """One step of a walk over all tasks' domains."""
        self._tasks = self._tasks or self._frontier.tasks.live_ids()
        if not self._tasks:
            return False
        self._cursor, chunks = self._overflow.stage(self._tasks[-1], self._cursor, keep)
        self._save(chunks)
        if self._cursor == "0" and not chunks:
            self._tasks.pop()
        return bool(chunks)

    def _save(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            self._store.put_overflow(chunk.id, chunk.task, chunk.entries)
            self._overflow.commit(chunk.id)

    def _refill(self, share: float) -> bool:
        below = next(below for most, below in _REFILL if share < most)
        self._refill_cursor, short = self._overflow.find_short(self._refill_cursor, below)
        deadline, moved = time.monotonic() + _TIME_S, False
        for list_name, chunk in short:
            entries = self._store.get_overflow(chunk)
            if entries is None:
                log.error("the store lacks chunk %s of %s: is it the same store?", chunk, list_name)
                continue
            self._overflow.refill(list_name, chunk, entries)
            moved, self._rest_until = True, 0.0
            if time.monotonic() > deadline or self._share() >= max(share + 0.05, 0.4):
                break
        return moved
