"""Finished tasks in the order in which they ended, a page at a time."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select

from streamspider.model import Json, TaskStatus
from streamspider.store import tables
from streamspider.store.database import Database
from streamspider.store.rows import read_task
from streamspider.store.values import clean, from_json

_COLUMN = tables.tasks.c


class EndedTasks:
    """`name` is a part of their ids. With `before`, only those that ended before that task."""

    def __init__(
        self, database: Database, name: str = "", before: TaskStatus | None = None
    ) -> None:
        self._database = database
        self._wanted: list[ColumnElement[bool]] = []
        if name := clean(name):
            # SQLite lowers only ASCII.
            self._wanted.append(
                func.lower(_COLUMN.id).contains(name.lower(), autoescape=True)
                | _COLUMN.id.contains(name, autoescape=True)
            )
        if before and before.finished_at:
            self._wanted += (
                _COLUMN.finished_at <= before.finished_at,
                (_COLUMN.finished_at < before.finished_at) | (_COLUMN.id < before.id),
            )

    def latest(self, limit: int) -> list[TaskStatus]:
        order = _COLUMN.finished_at.desc(), _COLUMN.id.desc()
        query = select(tables.tasks).where(*self._wanted).order_by(*order).limit(max(limit, 0))
        return list(map(read_task, self._database.rows(query)))

    def count(self, most: int, but: Sequence[str]) -> int:
        some = select(_COLUMN.id).where(*self._wanted, _COLUMN.id.not_in(but)).limit(most)
        return int(self._database.rows(select(func.count()).select_from(some.subquery()))[0][0])

    def with_ids(self, ids: Sequence[str]) -> list[TaskStatus]:
        query = select(tables.tasks).where(_COLUMN.id.in_(ids))
        return list(map(read_task, self._database.rows(query))) if ids else []

    def first_seeds(self, task: str) -> Json | None:
        rows = self._database.rows(select(_COLUMN.first_seeds).where(_COLUMN.id == clean(task)))
        return from_json(rows[0][0]) if rows and rows[0][0] else None
