"""Streams what a function writes to a file, no faster than the client reads it."""

from __future__ import annotations

import asyncio
import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from anyio import from_thread, to_thread
from fastapi import Response
from starlette.types import Receive, Scope, Send

from streamspider.web.context import Slots

_CHUNK_BYTES = 64 * 2**10
_STALLED_S = 300


class _AbandonedError(Exception):
    """The client has gone, or has stopped reading."""


class _Outlet(io.RawIOBase):
    def __init__(self, take: Callable[[bytes], None]) -> None:
        self._take, self._held = take, bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._held += data
        if len(self._held) >= _CHUNK_BYTES:
            self._take(self.drain())
        return len(data)

    def drain(self) -> bytes:
        held, self._held = bytes(self._held), bytearray()
        return held


class Download(Response):
    """An early failure is an error answer. A later one cuts the connection, so that no client
    takes half a file for the whole.
    """

    def __init__(
        self, write: Callable[[BinaryIO], object], name: str, media_type: str, slots: Slots
    ) -> None:
        super().__init__(
            headers={"Content-Disposition": f'attachment; filename="{name}"'}, media_type=media_type
        )
        del self.headers["content-length"]
        self._write, self._slots = write, slots

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unsent = [{"type": "http.response.start", "status": 200, "headers": self.raw_headers}]

        async def until_gone() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        async def send_chunk(chunk: bytes, more: bool = True) -> None:
            if gone.done():
                raise _AbandonedError
            if unsent:
                await send(unsent.pop())
            with suppress(TimeoutError):
                async with asyncio.timeout(_STALLED_S):
                    await send({"type": "http.response.body", "body": chunk, "more_body": more})
                return
            raise _AbandonedError

        outlet: Any = _Outlet(lambda chunk: from_thread.run(send_chunk, chunk))
        gone = asyncio.create_task(until_gone())
        try:
            with self._slots.take(object()), suppress(_AbandonedError):
                await to_thread.run_sync(self._write, outlet)
                await send_chunk(outlet.drain(), more=False)
        finally:
            gone.cancel()
