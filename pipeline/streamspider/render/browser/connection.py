"""Commands and events of the DevTools protocol, whatever carries them."""

from __future__ import annotations

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any

Params = dict[str, Any]
Listener = Callable[[str, str, Params], None]  # the session, the event and its parameters

MAX_MESSAGE = 2**30


class BrowserLost(Exception):
    """The browser has ended, or no longer answers."""


class CommandFailed(Exception):
    """The browser has answered a command with an error."""


class Connection:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self.listeners: dict[str, Listener] = {}  # by session
        self.lost = False
        self._write = write
        self._numbers = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Params]] = {}

    def tell(self, session: str, method: str, /, **params: Any) -> int:
        """Sends a command whose answer does not matter. The browser's own session is ""."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params}
        if session:
            message["sessionId"] = session
        if not self.lost:
            self._write(json.dumps(message).encode())
        return number

    async def ask(self, session: str, method: str, /, **params: Any) -> Params:
        if self.lost:
            raise BrowserLost
        number = self.tell(session, method, **params)
        self._answers[number] = asyncio.get_running_loop().create_future()
        try:
            message = await self._answers[number]
        finally:
            del self._answers[number]
        if not message:
            raise BrowserLost
        if "error" in message:
            raise CommandFailed(message["error"].get("message", method))
        result: Params = message.get("result", {})
        return result

    def receive(self, data: bytes) -> None:
        message = json.loads(data.decode(errors="replace"))
        session = message.get("sessionId", "")
        if "id" in message:
            if (answer := self._answers.get(message["id"])) and not answer.done():
                answer.set_result(message)
        elif listener := self.listeners.get(session):
            listener(session, message["method"], message.get("params", {}))

    def lose(self) -> None:
        self.lost = True
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result({})
