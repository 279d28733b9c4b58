"""How much memory Redis uses, and how much of that belongs to its other databases."""

from __future__ import annotations

import time
from dataclasses import dataclass

from streamspider.frontier.connection import Connection

_KEYS_PER_STEP = 500
_LEAST_REST_S = 2.0
_REST_PER_KEY_S = 0.001


@dataclass(frozen=True)
class Memory:
    used: int
    limit: int  # maxmemory; 0 if there is none
    history: str  # changes when Redis restarts or another takes over


class MemoryMeter:
    """Redis counts memory only for the whole server, so the crawl's keys are weighed in a walk."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._others = self._cursor = self._bytes = self._keys = 0
        self._rest_until = 0.0

    def read(self) -> Memory:
        info = self._connection.info("memory", "replication")
        used = info["used_memory"] - info.get("mem_not_counted_for_evict", 0)
        return Memory(used, info.get("maxmemory", 0), str(info.get("master_replid")))

    def others(self) -> int:
        """Bytes that are not the crawl's, as of the last whole walk. Each call walks a step."""
        if time.monotonic() >= self._rest_until:
            if self._connection.info("keyspace").keys() - {f"db{self._connection.database}"}:
                self._walk()
            else:
                self._end_walk(0)
        return self._others

    def _walk(self) -> None:
        with self._connection.commands() as redis:
            cursor, keys = redis.scan(self._cursor, count=_KEYS_PER_STEP)
            reads = redis.pipeline(transaction=False)
            for key in keys:
                reads.memory_usage(key)
            self._bytes += sum(filter(None, reads.execute()))
        self._cursor, self._keys = cursor, self._keys + len(keys)
        if not cursor:
            self._end_walk(max(self.read().used - self._bytes, 0))

    def _end_walk(self, others: int) -> None:
        self._rest_until = time.monotonic() + _LEAST_REST_S + self._keys * _REST_PER_KEY_S
        self._others, self._cursor, self._bytes, self._keys = others, 0, 0, 0
