"""The SQL store, as workers and the director use it."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Self

import zstandard
from sqlalchemy import Connection, delete, select

from streamspider.model import Json, Record, TaskStatus, Unfetched
from streamspider.store import identity, left_out, tables
from streamspider.store.database import Database
from streamspider.store.page_lookup import PageId
from streamspider.store.prune import Cutoffs, Report, kinds, prune
from streamspider.store.rows import read_task, task_row
from streamspider.store.statements import BulkInsert
from streamspider.store.tables import overflow, schema
from streamspider.store.values import clean, compress, from_json, in_groups, in_parts, to_json
from streamspider.store.writer import Written, write

_LENGTH = struct.Struct(">I")
_put_task = BulkInsert(tables.tasks, key=("id",))
_add_overflow = BulkInsert(overflow)


class Store:
    """Connects on first use, and then creates or migrates the tables. Threads may share it.

    Every method raises `StoreUnavailableError` during an outage, and works again after it.
    """

    def __init__(self, url: str, marks: identity.Marks | None = None) -> None:
        self.database = Database(url, marks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def check(self) -> None:
        self.database.rows(select(schema))

    def name(self) -> str:
        """Random, and the same in every copy of this store."""
        return self.database.run(identity.ensure_mark)[0]

    def compare(self, marks: identity.Marks, *, by_age: bool = True) -> None:
        """Raises StoreLostError if it lacks what the crawl has written at this address."""
        if noted := marks.store_mark(self.database.address):
            self.database.compare(noted, by_age=by_age)

    def is_among(self, noted: Sequence[identity.Mark]) -> bool:
        """Whether it is one of these stores, perhaps moved, and no older copy of it."""
        name, serial = self.database.run(identity.read_mark) or ("", 0)
        serials = [its_serial for its_name, its_serial in noted if its_name == name]
        return bool(serials) and serial >= max(serials)

    def advance_mark(self, marks: identity.Marks) -> None:
        """From now on, any copy that was made earlier is known to be older."""
        self.check()
        address = self.database.address
        noted = marks.store_mark(address) or self.database.run(identity.ensure_mark)
        if mark := self.database.transact(partial(identity.advance, noted)):
            marks.note_store(address, mark)

    def close(self) -> None:
        self.database.close()

    def write(self, records: Sequence[Record]) -> dict[PageId, str]:
        """Stores the records durably. Writing them again is harmless.

        A record whose content is refused is stored as a failed page instead. Returns the errors
        of those, by task and key.
        """
        return self.write_and_compare(records).refused

    def write_and_compare(self, records: Sequence[Record]) -> Written:
        """As `write`, and also tells which pages are copies or notices."""
        return write(self.database, records)

    def save_task(
        self,
        status: TaskStatus,
        options: Json,
        unfetched: Unfetched | None = None,
        first_seeds: Json | None = None,
    ) -> None:
        row = task_row(status, options) | {"first_seeds": first_seeds and to_json(first_seeds)}

        def save(connection: Connection) -> None:
            _put_task(connection, [row])
            if unfetched:
                left_out.keep(connection, status, unfetched)

        self.database.transact(save)

    def task(self, id: str) -> TaskStatus | None:
        rows = self.database.rows(select(tables.tasks).where(tables.tasks.c.id == clean(id)))
        return read_task(rows[0]) if rows else None

    def task_options(self, id: str) -> Json | None:
        column = tables.tasks.c
        rows = self.database.rows(select(column.options).where(column.id == clean(id)))
        return from_json(rows[0].options) if rows else None

    def tasks(
        self,
        limit: int,
        queue: str | None = None,
        site: str | None = None,
        before: str | datetime | None = None,
    ) -> list[TaskStatus]:
        """Newest first by submission. `before` is a time, or the last id of the previous call."""
        column = tables.tasks.c
        query = select(tables.tasks).order_by(column.submitted_at.desc(), column.id.desc())
        if queue is not None:
            query = query.where(column.queue == clean(queue))
        if site is not None:
            query = query.where(column.site == clean(site))
        if isinstance(before, datetime):
            query = query.where(column.submitted_at < before)
        elif before is not None:
            last = self.task(before)
            if last is None:
                return []
            query = query.where(
                column.submitted_at <= last.submitted_at,
                (column.submitted_at < last.submitted_at) | (column.id < last.id),
            )
        return [read_task(row) for row in self.database.rows(query.limit(max(limit, 0)))]

    def put_overflow(self, chunk: str, task: str, entries: Sequence[bytes]) -> None:
        """Keeps entries that Redis has no room for, in place of any under this name."""
        data = compress(b"".join(_LENGTH.pack(len(entry)) + entry for entry in entries))
        rows = [
            {"chunk": chunk, "part": number, "task": task, "data": part}
            for number, part in enumerate(in_parts(data))
        ]

        def put(connection: Connection) -> None:
            connection.execute(delete(overflow).where(overflow.c.chunk == chunk))
            _add_overflow(connection, rows)

        self.database.transact(put)

    def get_overflow(self, chunk: str) -> list[bytes] | None:
        query = select(overflow.c.part, overflow.c.data).where(overflow.c.chunk == chunk)
        rows = sorted(self.database.rows(query))
        if not rows:
            return None
        data = zstandard.decompress(b"".join(row.data for row in rows))
        entries = []
        end = 0
        while end < len(data):
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            entries.append(data[start:end])
        return entries

    def delete_overflow(self, chunks: Iterable[str] = (), tasks: Iterable[str] = ()) -> None:
        for column, names in ((overflow.c.chunk, chunks), (overflow.c.task, tasks)):
            for group in in_groups(list(names)):
                some = select(overflow.c.chunk).where(column.in_(group)).limit(500)
                while rows := self.database.rows(some):
                    self._delete_chunks([row.chunk for row in rows])

    def _delete_chunks(self, chunks: Sequence[str]) -> None:
        statement = delete(overflow).where(overflow.c.chunk.in_(chunks))
        self.database.transact(lambda connection: connection.execute(statement))

    def prune(self, older_than: datetime | Cutoffs, report: Report | None = None) -> dict[str, int]:
        """Deletes older pages, items, plug-ins' rows and finished tasks, and counts each."""
        if isinstance(older_than, datetime):
            older_than = dict.fromkeys(kinds(), older_than)
        return prune(self.database, older_than, report)
