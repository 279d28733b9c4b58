"""Guard and cut off every connection that a thread uses for one request.

A user's session may bring any adapter, and its auth may make requests of its own. Python's
audit events see them all, so nothing has to be patched or replaced.
"""

from __future__ import annotations

import contextlib
import functools
import http.client
import select
import socket
import sys
import time
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any

from streamspider.fetch.guard import is_private_address, refusal
from streamspider.fetch.requests.head import LenientResponse
from streamspider.model import Fault, HttpRequest


class Exchange:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.started = time.monotonic()
        self.deadline = self.started + request.timeout
        self.lost = 0.0  # to stalls of the whole process
        self.refused: tuple[Fault, str] | None = None
        self.proxy_addresses: set[tuple[Any, ...]] = set()
        self.socket: socket.socket | None = None
        self.sent = self._aborted = False
        self.large = False  # whether it is reading a large body

    def abort(self) -> None:
        """Wakes the thread from its read, and keeps it from sending anything more."""
        self._aborted = True
        if (current := self.socket) is not None:
            with contextlib.suppress(OSError, TypeError):
                socket.socket.shutdown(current, socket.SHUT_RDWR)  # below TLS

    def admit(self, connection: socket.socket, address: Any) -> None:
        if self._aborted or time.monotonic() > self.deadline:
            raise TimeoutError("the deadline has passed")
        if not isinstance(address, tuple):
            return  # a Unix socket: no URL leads there
        exempt = self.request.allow_private or address[:2] in self.proxy_addresses
        if not exempt and is_private_address(address[0]):
            self.refused = refusal(address[0])
            raise PermissionError(self.refused[1])
        self.refused = None
        self.socket = connection


def waiting_for_us(exchanges: Iterable[Exchange]) -> list[Exchange]:
    """Those with a large body of which more has arrived than their thread has got round to."""
    sockets, reading = select.poll(), {}
    for one in exchanges:
        if one.large and (current := one.socket) and (descriptor := current.fileno()) >= 0:
            sockets.register(descriptor, select.POLLIN)
            reading[descriptor] = one
    return [reading[descriptor] for descriptor, _ in sockets.poll(0)] if reading else []


current_exchange: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


@functools.cache
def watch_sockets() -> None:
    """Installs the hook once. It leaves alone all threads that work on no exchange."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.connect":
        if exchange := current_exchange.get():
            exchange.admit(*arguments)
    elif event == "http.client.send" and (exchange := current_exchange.get()):
        connection = arguments[0]  # perhaps from a pool, opened for another request
        carrier = getattr(connection.sock, "socket", connection.sock)  # urllib3 may wrap it
        exchange.admit(carrier, socket.socket.getpeername(carrier))  # PySocks names the target
        if not (isinstance(data := arguments[1], bytes) and data.startswith(b"CONNECT ")):
            exchange.sent = True
        if connection.response_class is http.client.HTTPResponse:
            connection.response_class = LenientResponse
