"""Reads each result of a task once, while the task is still being written.

New rows are found by their ids. That misses a row which commits after a later one, or which takes
the id of a deleted one. So a last pass over the task finds whatever has not come out.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import select

from streamspider.model import Page
from streamspider.store import tables
from streamspider.store.database import AnyRow
from streamspider.store.paging import oldest_first, rows_after
from streamspider.store.referrers import read_pages
from streamspider.store.results import Item, Results, is_no_repeat
from streamspider.store.store import Store

_ROWS = 100


class Follower(Results):
    """Of a task's pages, with their bodies, or of its items."""

    def __init__(
        self, store: Store, task: str, pages: bool, may_change: Callable[[Any], bool]
    ) -> None:
        """A result that `may_change` is left for the last pass."""
        super().__init__(store)
        self._task, self._may_change = task, may_change
        self._table = tables.pages if pages else tables.items
        self._query = select(self._table)
        if not pages:
            self._query = self._query.where(is_no_repeat(task))
        self._last = 0
        self._ids, self._marks = array("q"), array("q")  # of the rows that have come out
        self.withdrawn = 0  # after the last pass: how many of those are no longer stored

    def new(self) -> Iterator[Page | Item]:
        """What has been stored since the last call. After an outage, call it again."""
        while rows := rows_after(
            self._database, self._table, self._query.limit(_ROWS), self._task, self._last
        ):
            for row in rows:
                result = self._read(row)
                self._last = row.id
                if result is not None and not self._may_change(result):
                    self._ids.append(row.id)
                    self._marks.append(_mark(row))
                    yield result

    def rest(self) -> Iterator[Page | Item]:
        """The last pass, once nothing writes to the task any more."""
        column, met = self._table.c, 0
        names = (one for one in column if one.name in ("id", "page_key", "position"))
        query = self._query.with_only_columns(*names)
        for rows in oldest_first(self._database, self._table, query, self._task, _ROWS):
            missed = [row.id for row in rows if not self._came_out(row)]
            met += len(rows) - len(missed)
            whole = select(self._table).where(column.id.in_(missed)).order_by(column.id)
            for row in self._database.rows(whole) if missed else ():
                if (result := self._read(row)) is not None:
                    yield result
        self.withdrawn = len(self._ids) - met

    def _came_out(self, row: AnyRow) -> bool:
        at = bisect_left(self._ids, row.id)
        return at < len(self._ids) and (self._ids[at], self._marks[at]) == (row.id, _mark(row))

    def _read(self, row: AnyRow) -> Page | Item | None:
        if self._table is tables.pages:
            return self._with_body(read_pages(self._database, [row])[0])
        return next(self._read_items([row]), None)


def _mark(row: AnyRow) -> int:
    return hash((row.page_key, getattr(row, "position", 0)))
