"""Where large bodies wait: in memory within the process's budget, and past it on disk.

Spooling slows no download, so a full budget can cost a URL neither a timeout nor an attempt.
"""

from __future__ import annotations

import os
import tempfile
import threading
from typing import IO

from streamspider.model import HttpResponse

SMALL_BODY_BYTES = 64 * 2**10  # up to here a body is plain bytes, and is not counted
BUDGET_BYTES = 64 * 2**20
_BLOCK_BYTES = 2**20


def spool_folder() -> str:
    """/tmp is often kept in memory, and /var/tmp is not."""
    if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    return tempfile.gettempdir()


class Spool:
    """One nameless file in blocks: it takes one descriptor, and a killed worker leaves nothing."""

    def __init__(self, budget: int) -> None:
        self.budget, self.in_memory = budget, 0
        self._lock = threading.RLock()  # a body may be collected while its thread holds this
        self._file: IO[bytes] | None = None
        self._free: list[int] = []
        self._end = 0

    @property
    def on_disk(self) -> int:
        return self._end - len(self._free) * _BLOCK_BYTES

    @property
    def descriptor(self) -> int:
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=spool_folder(), buffering=0)  # noqa: SIM115
            return self._file.fileno()

    def claim_memory(self, size: int) -> bool:
        with self._lock:
            if fits := self.in_memory + size <= self.budget:
                self.in_memory += size
            return fits

    def claim_block(self) -> int:
        """Returns its offset in the file."""
        with self._lock:
            if self._free:
                return self._free.pop()
            self._end += _BLOCK_BYTES
            return self._end - _BLOCK_BYTES

    def release(self, memory: int, blocks: list[int]) -> None:
        with self._lock:
            self.in_memory -= memory
            self._free += blocks
            if blocks and not self.on_disk:
                self._free, self._end = [], 0
                if self._file:
                    self._file.truncate(0)


SPOOL = Spool(BUDGET_BYTES)


class Body:
    """Its start is in memory and its rest on disk. Dropping it gives back the room of both."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._spool, self._pieces = SPOOL, pieces
        self._blocks: list[int] = []
        self._claimed = self._written = 0
        self.size = sum(map(len, pieces))

    def __del__(self) -> None:
        self._spool.release(self._claimed, self._blocks)

    def append(self, piece: bytes) -> None:
        """Raises OSError if the disk does not take it."""
        self.size += len(piece)
        if not self._blocks and self._spool.claim_memory(len(piece)):
            self._claimed += len(piece)
            self._pieces.append(piece)
            return
        rest = memoryview(piece)
        while rest:
            if self._written == len(self._blocks) * _BLOCK_BYTES:
                self._blocks.append(self._spool.claim_block())
            at = self._written % _BLOCK_BYTES
            done = os.pwrite(
                self._spool.descriptor, rest[: _BLOCK_BYTES - at], self._blocks[-1] + at
            )
            self._written += done
            rest = rest[done:]

    def read(self) -> bytes:
        spooled = [
            os.pread(self._spool.descriptor, min(self._written - start, _BLOCK_BYTES), block)
            for start, block in zip(
                range(0, self._written, _BLOCK_BYTES), self._blocks, strict=True
            )
        ]
        return b"".join(self._pieces + spooled)


class LargeResponse(HttpResponse):
    """A response whose `raw` is read from its `body` at each use, until it is `loaded`."""

    __slots__ = ("body",)
    body: Body

    @classmethod
    def of(cls, head: HttpResponse, body: Body) -> LargeResponse:
        response = cls(*(getattr(head, name) for name in cls.__match_args__))
        object.__delattr__(response, "raw")
        object.__setattr__(response, "body", body)
        return response

    def __new__(cls, *values: object, **fields: object) -> LargeResponse:
        # `dataclasses.replace` names each field, `raw` too, and so gets a plain response.
        return HttpResponse(**fields) if fields else super().__new__(cls)  # type: ignore[arg-type, return-value]

    def __getattr__(self, name: str) -> bytes:
        if name != "raw":
            raise AttributeError(name)
        return self.body.read()

    def loaded(self) -> HttpResponse:
        return HttpResponse(*(getattr(self, name) for name in self.__match_args__))
