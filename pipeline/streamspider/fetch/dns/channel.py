"""Questions to c-ares, which reads the system's configuration and hosts file."""

from __future__ import annotations

import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import pycares
from pycares import errno

_ABSENT = (errno.ARES_ENOTFOUND, errno.ARES_ENODATA, errno.ARES_EBADNAME, errno.ARES_ENONAME)
# Beside a quick server c-ares waits only 0.25 s at first, and then twice as long each time.
_TRIES = 6
_MOST_ADDRESSES = 16
_FLUSH_EVERY_S = 0.5
_ARES_AI_ENVHOSTS = 1 << 8  # read the hosts file that CARES_HOSTS names


class Reply(NamedTuple):
    kind: Literal["found", "absent", "unanswered"]
    addresses: tuple[str, ...] = ()
    ttl: float = 0.0
    detail: str = ""
    from_server: bool = False  # a server has said that the name exists, or that it does not


class Channel:
    """c-ares works on one thread of its own, so a busy worker misses no answer."""

    def __init__(self, servers: Sequence[str]) -> None:
        self._ares = pycares.Channel(
            servers=servers, tries=_TRIES, socket_receive_buffer_size=2**20
        )
        self._replies: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._flags = _ARES_AI_ENVHOSTS if os.environ.get("CARES_HOSTS") else 0
        self._has_cached = False
        self._flush_at = 0.0

    @property
    def servers(self) -> str:
        return ", ".join(self._ares.servers)

    def ask(self, host: str, then: Callable[[Reply], None]) -> None:
        try:
            self._ares.getaddrinfo(host, None, flags=self._flags, callback=self._callback(then))
        except ValueError:
            self._replies.put(partial(then, Reply("absent")))

    def ask_for_root(self, then: Callable[[Reply], None]) -> None:
        """A question that names no site, and that any working resolver can answer."""
        try:
            self._ares.query(".", pycares.QUERY_TYPE_NS, callback=self._callback(then))
        except pycares.AresError:
            self._replies.put(partial(then, Reply("unanswered")))

    def deliver(self) -> None:
        """Calls back, on this thread, all whose reply has come."""
        while not self._replies.empty():
            self._has_cached = True
            self._replies.get()()
        # c-ares remembers answers, even "no such name", for up to an hour. Only this empties it.
        if self._has_cached and (now := time.monotonic()) >= self._flush_at:
            self._has_cached, self._flush_at = False, now + _FLUSH_EVERY_S
            self._ares.reinit()

    def close(self) -> None:
        self._ares.cancel()
        self._ares.close()

    def _callback(self, then: Callable[[Reply], None]) -> Callable[[Any, int | None], None]:
        asker = threading.get_ident()

        def replied(result: Any, error: int | None) -> None:
            # The hosts file answers at once, on the thread that asks.
            self._replies.put(partial(then, _read(result, error, threading.get_ident() != asker)))

        return replied


def _read(result: Any, error: int | None, from_server: bool) -> Reply:
    if error and error not in _ABSENT:
        return Reply("unanswered", detail=str(errno.strerror(error)))
    nodes = getattr(result, "nodes", ())
    if not nodes:
        return Reply("absent", from_server=from_server)
    addresses = tuple(dict.fromkeys(node.addr[0].decode() for node in nodes))
    ttl = min(node.ttl for node in nodes)
    return Reply("found", addresses[:_MOST_ADDRESSES], ttl, from_server=from_server)
