"""Deletes many rows in short transactions, beside a running crawl."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Table, delete, func, select, text, true

from streamspider.store.database import Database
from streamspider.store.tables import bodies, pages
from streamspider.store.values import in_groups

# Deletes what belongs to the rows that meet the condition, and counts it.
Remove = Callable[[Connection, ColumnElement[bool]], int]

_ROWS_SCANNED = 2000
_ROWS_DELETED = 500  # by one statement
_ROWS_GATHERED = 50_000  # before any is deleted
_FILE_PAGES_FREED = 200  # by one statement
# A transaction takes further statements for this long. Rows that are deleted together share the
# pages of their indexes, so longer ones have less to write.
_TRANSACTION_S = 0.3
# Writers ask for SQLite's one lock every 0.1 s, and would not find it free after a shorter rest.
_LEAST_REST_S = 0.11
# On a full disk a transaction must fit in the reserve, so it is one statement of this size.
_TIGHT_ROWS, _TIGHT_FILE_PAGES = 10, 100
_CACHE_KB = 64_000
_INCREMENTAL = 2  # of `PRAGMA auto_vacuum`


class Stretch(NamedTuple):
    """Consecutive rows of a table."""

    holds: ColumnElement[bool]
    rows_so_far: int  # at most


def stretches(
    database: Database, order: Column[Any], below: object | None = None
) -> Iterator[Stretch]:
    """A table in the order of an indexed column. An index on time would slow every write."""
    end = true() if below is None else order < below
    rest, count = true(), 0
    while True:
        count += _ROWS_SCANNED
        following = select(order).where(rest, end).order_by(order)
        if not (found := database.rows(following.limit(1).offset(_ROWS_SCANNED - 1))):
            yield Stretch(rest & end, count)
            return
        yield Stretch(rest & (order <= found[0][0]), count)
        rest = order > found[0][0]


def has_none(column: Column[Any], *where: ColumnElement[bool]) -> ColumnElement[bool]:
    """`column` is the next one of the index that serves `where`, and ordering by it picks that.

    MySQL and PostgreSQL may answer EXISTS, or a bare LIMIT, by scanning a whole table.
    """
    first = select(column).where(*where).correlate_except(column.table).order_by(column).limit(1)
    return first.scalar_subquery().is_(None)


def remove_bodies(connection: Connection, of_pages: ColumnElement[bool]) -> int:
    """Counts the pages that had one. All parts of a body go in one transaction."""
    its = (bodies.c.task == pages.c.task) & (bodies.c.page_key == pages.c.page_key)
    query = select(bodies.c.id, bodies.c.part).select_from(pages.join(bodies, its)).where(of_pages)
    parts = connection.execute(query).all()
    for some in in_groups([id for id, _ in parts]):
        connection.execute(delete(bodies).where(bodies.c.id.in_(some)))
    return sum(part == 0 for _, part in parts)


def remove_rows(table: Table, connection: Connection, doomed: ColumnElement[bool]) -> int:
    if table is pages:
        remove_bodies(connection, doomed)
    return connection.execute(delete(table).where(doomed)).rowcount


def delete_group(
    table: Table,
    old: ColumnElement[bool],
    ids: Sequence[Any],
    connection: Connection,
    remove: Remove | None = None,
) -> int:
    """The rows are locked first and then judged again, since a writer may have renewed one."""
    these = table.c.id.in_(ids)
    if connection.dialect.name != "sqlite":
        connection.execute(select(table.c.id).where(these).with_for_update()).all()
    return (remove or partial(remove_rows, table))(connection, these & old)


class Sweeper:
    """Goes as fast as the crawl beside it allows. `tight` is for a SQLite file on a full disk."""

    def __init__(
        self, database: Database, tight: bool, report: Callable[[str, int, float], None]
    ) -> None:
        self._database, self._tight, self._report = database, tight, report
        self._is_sqlite = database.kind == "sqlite"
        self._shrinks = self._is_sqlite and self._pragma("auto_vacuum") == _INCREMENTAL
        self._unrested = 0.0

    def sweep(
        self,
        name: str,
        order: Column[Any],
        old: ColumnElement[bool],
        remove: Remove | None = None,
        below: object | None = None,
    ) -> int:
        """Deletes the old rows of the table that `order` belongs to."""
        database, table = self._database, order.table
        total = self._rows_to_scan(order, below)
        count = 0
        found: list[Any] = []

        def delete_found(scanned: int) -> None:
            nonlocal count
            groups = list(in_groups(found, _TIGHT_ROWS if self._tight else _ROWS_DELETED))
            steps = [partial(delete_group, table, old, ids, remove=remove) for ids in groups]
            for deleted, share in self._run(steps):
                count += deleted
                self._report(name, count, min((scanned - len(found) * (1 - share)) / total, 1))
            found.clear()

        for stretch in stretches(database, order, below):
            query = select(table.c.id).where(stretch.holds, old).order_by(order)
            found += (row[0] for row in database.rows(query))
            if len(found) >= _ROWS_GATHERED:
                delete_found(stretch.rows_so_far)
            self._report(name, count, max(min(stretch.rows_so_far, total) - len(found), 0) / total)
        delete_found(total)
        return count

    def shrink_file(self, name: str) -> None:
        """Gives SQLite's free pages back to the system. It reports megabytes."""
        if self._shrinks:
            free, page_size = self._pragma("freelist_count"), self._pragma("page_size")
            most = _TIGHT_FILE_PAGES if self._tight else _FILE_PAGES_FREED
            steps = [partial(_free_file_pages, most)] * -(-free // most)
            for _, share in self._run(steps):
                self._report(name, round(free * share * page_size / 2**20), share)
        if self._is_sqlite:
            self._pragma("wal_checkpoint(TRUNCATE)")

    def _rows_to_scan(self, order: Column[Any], below: object | None) -> int:
        """Roughly, since counting a large table would take longer than a query may."""
        table = order.table
        if below is None and order is table.autoincrement_column:
            first, last = (select(end(order)).scalar_subquery() for end in (func.min, func.max))
            return int(self._database.rows(select(last - first))[0][0] or 0) + 1
        return max(one.rows_so_far for one in stretches(self._database, order, below))

    def _run(self, steps: Sequence[Callable[[Connection], int]]) -> Iterator[tuple[int, float]]:
        """For each transaction: what its steps counted, and the share of all that are done."""
        done = 0
        while done < len(steps):
            started = time.monotonic()
            if self._tight:
                self._pragma("wal_checkpoint(RESTART)")  # so that the log is used again
            counts = self._database.transact(partial(self._take_some, steps[done:]))
            self._rest(time.monotonic() - started)
            done += len(counts)
            yield sum(counts), done / len(steps)

    def _take_some(
        self, steps: Sequence[Callable[[Connection], int]], connection: Connection
    ) -> list[int]:
        deadline, counts = time.monotonic() + _TRANSACTION_S, []
        with self._tuned(connection):
            for step in steps:
                counts.append(step(connection))
                if self._tight or time.monotonic() > deadline:
                    break
        return counts

    @contextmanager
    def _tuned(self, connection: Connection) -> Iterator[None]:
        """SQLite need not fill freed pages with zeros if they are about to leave the file."""
        wanted: dict[str, object] = {"cache_size": -_CACHE_KB} if self._is_sqlite else {}
        if self._shrinks or self._tight:
            wanted["secure_delete"] = "FAST"
        run = connection.exec_driver_sql
        before = {name: run(f"PRAGMA {name}").scalar() for name in wanted}
        try:
            for name, value in wanted.items():
                run(f"PRAGMA {name} = {value}").close()
            yield
        finally:
            for name, value in before.items():
                run(f"PRAGMA {name} = {value}").close()

    def _rest(self, worked: float) -> None:
        """Lets SQLite's other writers in. If there are any, they get half of the time."""
        self._unrested += worked
        if not self._is_sqlite or self._unrested < _TRANSACTION_S:
            return
        version = self._pragma("data_version")
        time.sleep(_LEAST_REST_S)
        if self._pragma("data_version") != version:
            time.sleep(min(self._unrested, 1))
        self._unrested = 0.0

    def _pragma(self, name: str) -> int:
        return int(self._database.rows(text(f"PRAGMA {name}"))[0][0])


def _free_file_pages(count: int, connection: Connection) -> int:
    # Python's driver stops this pragma after its first page, so it is repeated.
    connection.exec_driver_sql("PRAGMA incremental_vacuum(1)", [()] * count)
    return count
