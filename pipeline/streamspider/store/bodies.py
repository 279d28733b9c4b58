"""Reads a stored body piece by piece, so that its size does not matter."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

import zstandard
from sqlalchemy import select

from streamspider.errors import PageError
from streamspider.model import Page
from streamspider.parse.compression import decode_body
from streamspider.store.database import Database
from streamspider.store.results import MAX_DECODED_BYTES
from streamspider.store.tables import bodies
from streamspider.store.values import from_json

_PIECE_BYTES = 2**20


class StoredBody:
    """False if the page has none."""

    def __init__(self, database: Database, page: Page) -> None:
        self._database, self._page = database, page
        query = select(bodies.c.id, bodies.c.headers, bodies.c.coding).order_by(bodies.c.part)
        self._parts = database.rows(
            query.where(bodies.c.task == page.task, bodies.c.page_key == page.key)
        )

    def __bool__(self) -> bool:
        return bool(self._parts)

    def header(self, name: str) -> str:
        return str(dict(from_json(self._parts[0].headers)).get(name, ""))

    def pieces(self) -> Iterator[bytes]:
        """Decoded. Raises PageError if that cannot be done."""
        coding = self._parts[0].coding
        # The stream reader takes a cut body for a whole one, and only a failure can have one.
        if coding != "zstd" or self._page.error:
            yield decode_body(b"".join(self._stored()), coding, MAX_DECODED_BYTES)
            return
        source: Any = _Joined(self._stored())
        reader = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
        try:
            yield from iter(lambda: reader.read(_PIECE_BYTES), b"")
        except zstandard.ZstdError:
            raise PageError("the body is not valid zstd") from None

    def _stored(self) -> Iterator[bytes]:
        for part in self._parts:
            rows = self._database.rows(select(bodies.c.data).where(bodies.c.id == part.id))
            if not rows:
                raise PageError("the body was pruned or replaced during the export")
            yield rows[0].data


class _Joined:
    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts, self._part = parts, io.BytesIO()

    def read(self, size: int) -> bytes:
        if data := self._part.read(size):
            return data
        self._part = io.BytesIO(next(self._parts, b""))
        return self._part.read(size)
