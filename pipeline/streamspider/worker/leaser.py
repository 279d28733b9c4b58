"""The source: one batch of leases a step."""

from __future__ import annotations

import secrets
import socket
import time

from streamspider.config.settings import JobConfig
from streamspider.frontier import Batch, Frontier
from streamspider.outage import Outage
from streamspider.worker import slow_lookups
from streamspider.worker.hold_ups import HoldUps

_RECLAIM_EVERY_S = 1.0
_KILLED = (
    "a worker was killed or crashed, so fewer requests are kept open for some minutes; "
    "if it ran out of memory, lower --concurrency or --max-body"
)
_OLDER_WORKERS = (
    "workers of an older release are using this Redis, and would lose the URLs that this one "
    "queues; this job waits until they have stopped"
)


class Leaser:
    def __init__(self, config: JobConfig) -> None:
        self._config = config
        self._frontier = Frontier(config.redis_url)
        self._leases = self._frontier.leases
        self._outage = Outage()
        # New at each start, so that a restarted worker never passes for its predecessor.
        self._worker = f"{socket.gethostname().partition('.')[0][:20]}-{secrets.token_hex(5)}"
        self._hold_ups = HoldUps(self._frontier)
        self._call = 0
        self._reclaim_at = 0.0
        self._upgraded_on: int | None = None  # which connection to Redis

    def step(self) -> Batch:
        self._call += 1
        batch, config = Batch(self._worker, self._call), self._config
        if self._outage.may_try:
            with self._outage:
                if not self._has_our_format():
                    self._hold_ups.report([_OLDER_WORKERS])
                    return batch
                room, resolving = config.worker.concurrency, slow_lookups.of(self._worker)
                batch = self._leases.lease(
                    self._worker, config.id, self._call, room, config.only_task, resolving
                )
                self._hold_ups.report([_KILLED] if batch.limited else [])
                if batch.asked >= self._reclaim_at and not self._leases.reclaim():
                    self._reclaim_at = time.monotonic() + _RECLAIM_EVERY_S
        return batch

    def close(self) -> None:
        self._frontier.close()

    def _has_our_format(self) -> bool:
        frontier = self._frontier
        if self._upgraded_on != frontier.connections_made and self._leases.upgrade_format():
            self._upgraded_on = frontier.connections_made
        return self._upgraded_on == frontier.connections_made
