"""Walks over a site's items by their own dates, which no index holds them by."""

from __future__ import annotations

from sqlalchemy import ColumnElement, select, tuple_

from streamspider.store.database import AnyRow, Database
from streamspider.store.paging import of_task
from streamspider.store.storage import ItemTable, item_tables
from streamspider.store.tables import items
from streamspider.store.task_names import is_site

_SORTED_AT_ONCE = 2001


class ByDate:
    """For one search. Sorting reads all the task's items, so it is done once for many steps."""

    def __init__(self, database: Database, table: ItemTable, task: str) -> None:
        assert table.date is not None
        self._database, self._date = database, table.date
        self._ids = select(items.c.id).join_from(items, table.table, table.is_pointed_at)
        self._task = task
        self._sorted: list[int | None] = []  # a cursor, then the ids that follow it
        self._is_whole = False

    @classmethod
    def of(cls, database: Database, task: str | None) -> ByDate | None:
        """None unless the task is a site."""
        dated = [table for table in item_tables() if table.date is not None]
        return cls(database, dated[0], task) if dated and task and is_site(task) else None

    def newest_first(
        self, matching: ColumnElement[bool], before: int | None, limit: int
    ) -> tuple[list[AnyRow], int | None]:
        """Up to `limit` matches, and the cursor to go on from, or None at the end."""
        if before not in self._sorted[: None if self._is_whole else -1]:
            self._sort(before)
        waiting = self._sorted[self._sorted.index(before) + 1 :]
        found: list[AnyRow] = []
        for start in range(0, len(waiting), limit + 1):
            ids = waiting[start : start + limit + 1]
            rows = self._database.rows(select(items).where(items.c.id.in_(ids), matching))
            found += sorted(rows, key=lambda row: ids.index(row.id))
            if len(found) > limit:
                return found[:limit], found[limit - 1].id
        return found, None if self._is_whole else waiting[-1]

    def _sort(self, before: int | None) -> None:
        query = self._ids.where(of_task(items, self._task))
        if before is not None:
            date = self._ids.with_only_columns(self._date).where(items.c.id == before)
            cursor = tuple_(date.correlate(None).scalar_subquery(), before)
            query = query.where(tuple_(self._date, items.c.id) < cursor)
        query = query.order_by(self._date.desc(), items.c.id.desc()).limit(_SORTED_AT_ONCE)
        self._sorted = [before, *(row.id for row in self._database.rows(query))]
        self._is_whole = len(self._sorted) <= _SORTED_AT_ONCE
