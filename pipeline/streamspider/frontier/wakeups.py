"""Lets an idle director or worker rest until a task needs it.

A wakeup only shortens a rest, so one that is lost costs no more than that rest. They come through
a stream, since Pub/Sub needs a permission that an ACL user may lack.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

import redis

from streamspider.errors import UnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import ServerKey

_BLOCK_S = 30  # one read lasts for many rests, so that resting costs Redis nothing
_LATE_S = 5
_RECONNECT_S = 2.0


class Wakeups:
    """For one thread. It has a connection of its own, from its first rest on."""

    def __init__(self, url: str, stream: ServerKey) -> None:
        self._connection, self._stream = Connection(url), stream
        self._reader: Any = None
        self._last_id = b"0"
        self._answer_by: float | None = None  # while a read is under way
        self._connect_at = 0.0

    def rest(self, seconds: float) -> list[str]:
        """The tasks of the wakeups since the last rest, as soon as there is one. Never raises."""
        until = time.monotonic() + seconds
        if time.monotonic() >= self._connect_at:
            with suppress(redis.RedisError, UnavailableError):
                return self._read(seconds)
            self.close()
            self._connect_at = time.monotonic() + _RECONNECT_S
        time.sleep(max(until - time.monotonic(), 0))
        return []

    def close(self) -> None:
        if self._reader:
            self._reader.disconnect()
        self._connection.close()
        self._reader, self._last_id, self._answer_by = None, b"0", None

    def _read(self, seconds: float) -> list[str]:
        if self._reader is None:
            with self._connection.commands() as client:
                self._reader = client.connection_pool.make_connection()
        if self._answer_by is None:
            block = "BLOCK", _BLOCK_S * 1000
            self._reader.send_command("XREAD", *block, "STREAMS", self._stream, self._last_id)
            self._answer_by = time.monotonic() + _BLOCK_S + _LATE_S
        if not self._reader.can_read(seconds):
            if time.monotonic() > self._answer_by:
                raise redis.TimeoutError
            return []
        self._answer_by, tasks = None, []
        streams = self._reader.read_response() or {}  # a list of pairs, or under RESP3 a dict
        for wakeups in dict(streams).values():
            self._last_id = wakeups[-1][0]
            tasks += [task.decode() for _, (_, task) in wakeups]
        return tasks
