"""A browser that somebody else has started, at a CDP address."""

from __future__ import annotations

import asyncio
import contextlib
from urllib.parse import urlsplit

import requests
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from streamspider.errors import InputError
from streamspider.render.browser.connection import (
    MAX_MESSAGE,
    BrowserLost,
    CommandFailed,
    Connection,
)
from streamspider.render.browser.finding import shown

_CONNECT_SECONDS = 20


class Remote:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self.connection = Connection(self._outbox.put_nowait)
        self.product = ""
        self.greedy_pages = 0
        self._tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]

    @classmethod
    async def start(cls, address: str) -> Remote:
        remote = None
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                url = await asyncio.to_thread(_socket_url, address)
                remote = cls(await connect(url, max_size=MAX_MESSAGE, compression=None, proxy=None))
                remote.product = (await remote.connection.ask("", "Browser.getVersion"))["product"]
                await remote._check_contexts(address)
                return remote
        except (OSError, WebSocketException, BrowserLost, CommandFailed, LookupError, TypeError):
            if remote:
                await remote.close()
            raise InputError(
                f"no browser answers at {shown(address)}: start one there with "
                "--remote-debugging-port, or leave out --browser"
            ) from None

    async def end_greedy_pages(self) -> None:
        """Its processes are not ours to end."""

    async def close(self) -> None:
        """The browser stays, and drops our contexts."""
        self.connection.lose()
        for task in self._tasks:
            task.cancel()
        await self._socket.close()

    async def _check_contexts(self, address: str) -> None:
        """Others speak CDP too, such as Lightpanda, but would lose data without a word."""
        ask = self.connection.ask
        try:
            made = [
                await ask("", "Target.createBrowserContext", disposeOnDetach=True) for _ in "ab"
            ]
        except CommandFailed:
            await self.close()
            raise InputError(
                f"the browser at {shown(address)} cannot keep pages apart in contexts of their "
                "own: use Chromium or Chrome"
            ) from None
        for context in made:
            self.connection.tell("", "Target.disposeBrowserContext", **context)

    async def _read(self) -> None:
        try:
            with contextlib.suppress(WebSocketException):
                while True:
                    self.connection.receive(await self._socket.recv(decode=False))
        finally:
            self.connection.lose()

    async def _write(self) -> None:
        with contextlib.suppress(WebSocketException):
            while True:
                await self._socket.send(await self._outbox.get(), text=True)


def _socket_url(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme.startswith("ws"):
        return address
    version = parts._replace(path=parts.path.rstrip("/") + "/json/version").geturl()
    with requests.Session() as session:
        session.trust_env = False
        return str(session.get(version, timeout=_CONNECT_SECONDS).json()["webSocketDebuggerUrl"])
