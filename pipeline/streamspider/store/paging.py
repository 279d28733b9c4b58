"""Walks over pages or items by id, one short query at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    Table,
    func,
    literal_column,
    or_,
    select,
    true,
)

from streamspider.store.database import AnyRow, Database
from streamspider.store.task_names import series_of
from streamspider.store.values import clean

_ROUNDS_SEARCHED = 100


def of_task(table: FromClause, task: str | None) -> ColumnElement[bool]:
    """Rows of this task, of its rounds, and of its archive if it is a site."""
    if task is None:
        return true()
    task = clean(task)
    return or_(table.c.task == task, *(series.holds(table.c.task) for series in series_of(task)))


def _in_round(database: Database, table: Table, name: str) -> ColumnElement[bool]:
    if database.kind == "postgresql":  # see the paging index in `columns.py`
        return (table.c.task == name) & (table.c.id > literal_column("0"))
    return table.c.task == name


def _rounds(
    database: Database, table: Table, task: str, *, backwards: bool, past: str | None = None
) -> Iterator[str]:
    """The names of the task's rounds that have rows, each found by one step in an index.

    A site's archive tasks count as its first rounds.
    """
    name = table.c.task
    first = select(name).order_by(name.desc() if backwards else name).limit(1)
    for series in series_of(task)[:: -1 if backwards else 1]:
        if past is not None and not series.has(past):
            continue
        after, before = (None, past) if backwards else (past, None)
        while rows := database.rows(first.where(series.holds(name, after, before))):
            yield rows[0].task
            after, before = (None, rows[0].task) if backwards else (rows[0].task, None)
        past = None


def oldest_first(
    database: Database, table: Table, query: Select[*tuple[Any, ...]], task: str | None, size: int
) -> Iterator[Sequence[AnyRow]]:
    """The rows of `query`, round by round. Rows added meanwhile are left out, so it ends."""
    newest = database.rows(select(func.max(table.c.id)))[0][0] or 0
    query = query.where(table.c.id <= newest).order_by(table.c.id).limit(size)

    def walk(query: Select[*tuple[Any, ...]]) -> Iterator[Sequence[AnyRow]]:
        last = 0
        while rows := database.rows(query.where(table.c.id > last)):
            yield rows
            if len(rows) < size:
                return
            last = rows[-1].id

    if task is None:
        yield from walk(query)
        return
    task = clean(task)
    yield from walk(query.where(_in_round(database, table, task)))
    for name in _rounds(database, table, task, backwards=False):
        yield from walk(query.where(_in_round(database, table, name)))


def rows_after(
    database: Database, table: Table, query: Select[*tuple[Any, ...]], task: str, id: int
) -> Sequence[AnyRow]:
    """The rows of `query` that follow this id, in a task without rounds."""
    of_it = _in_round(database, table, clean(task))
    return database.rows(query.where(of_it, table.c.id > id).order_by(table.c.id))


def newest_first(
    database: Database,
    table: Table,
    *,
    task: str | None,
    among: ColumnElement[bool],
    matching: ColumnElement[bool],
    before: int | None,
    limit: int,
    effort: int,
    columns: Sequence[ColumnElement[Any]] = (),
) -> tuple[list[AnyRow], int | None]:
    """Up to `limit` matches, and the cursor to go on from, or None at the end.

    `among` must have an index. At most `effort` of those rows are tested for `matching`.
    """
    found: list[AnyRow] = []
    for searched, scope in enumerate(_scopes(database, table, task, before), start=1):
        ids = select(table.c.id).where(scope, among).order_by(table.c.id.desc()).limit(effort)
        stretch = select(func.count(), func.min(ids.subquery().c.id))
        count, lowest = database.rows(stretch)[0]
        if not count:
            continue
        query = select(*columns or table.c).where(scope, among, table.c.id >= lowest, matching)
        found += database.rows(query.order_by(table.c.id.desc()).limit(limit + 1 - len(found)))
        if len(found) > limit:
            return found[:limit], found[limit - 1].id
        effort -= count
        if not effort or searched >= _ROUNDS_SEARCHED:
            return found, lowest
    return found, None


def _scopes(
    database: Database, table: Table, task: str | None, before: int | None
) -> Iterator[ColumnElement[bool]]:
    """What is left to search after the cursor: the latest round first, the task itself last."""
    older = true() if before is None else table.c.id < before
    if task is None:
        yield older
        return
    task = clean(task)
    current = None
    if before is not None:
        rows = database.rows(select(table.c.task).where(table.c.id == before, of_task(table, task)))
        if not rows:
            return
        current = rows[0].task
        yield (_in_round(database, table, current)) & older
    if current != task:
        for name in _rounds(database, table, task, backwards=True, past=current):
            yield _in_round(database, table, name)
        yield _in_round(database, table, task)
