"""Walks over pages or items by id, one short query at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Double,
    FromClause,
    Select,
    Table,
    and_,
    func,
    literal_column,
    or_,
    select,
    true,
)

from streamspider.store.database import AnyRow, Database
from streamspider.store.task_names import Series, series_of
from streamspider.store.values import clean

_ALL = true()


def of_task(table: FromClause, task: str | None) -> ColumnElement[bool]:
    """Rows of this task, of its rounds, and of its other tasks if it is a site."""
    if task is None:
        return true()
    task = clean(task)
    return or_(table.c.task == task, *(series.holds(table.c.task) for series in series_of(task)))


def _by_task(database: Database, table: Table, tasks: ColumnElement[bool]) -> ColumnElement[bool]:
    if database.kind == "postgresql":  # see the paging index in `columns.py`
        return tasks & (table.c.id > literal_column("0"))
    return tasks


def _in_round(database: Database, table: Table, name: str) -> ColumnElement[bool]:
    return _by_task(database, table, table.c.task == name)


def _in_rounds(
    database: Database,
    table: Table,
    series: Series,
    after: str | None = None,
    before: str | None = None,
) -> ColumnElement[bool]:
    holds = series.holds(table.c.task, after, before)
    if database.kind != "sqlite":
        return _by_task(database, table, holds)
    # SQLite has no statistics, and would rather read the failed pages of all tasks than a range.
    seldom = literal_column("0.0001", Double)
    return and_(*(func.likelihood(bound, seldom) for bound in holds.get_children()))


def _order_in_round(
    database: Database, table: Table, among: ColumnElement[bool]
) -> ColumnElement[int]:
    """SQLite would read all rows in the order of their ids, sooner than sort those of `among`."""
    return table.c.id + 0 if database.kind == "sqlite" and among is not _ALL else table.c.id


def oldest_first(
    database: Database,
    table: Table,
    query: Select[*tuple[Any, ...]],
    task: str | None,
    size: int,
    among: ColumnElement[bool] = _ALL,
) -> Iterator[Sequence[AnyRow]]:
    """The rows of `query`, round by round. Rows added meanwhile are left out, so it ends.

    A site's archive tasks and retries count as its first rounds. One query reads many rounds, and
    gets the column `task` for that if it lacks it. `among` is a condition that has an index.
    """
    newest = database.rows(select(func.max(table.c.id)))[0][0] or 0
    query = query.where(among).limit(size)

    def walk(scope: ColumnElement[bool], last: int = 0) -> Iterator[Sequence[AnyRow]]:
        ordered = query.where(scope, table.c.id <= newest).order_by(table.c.id)
        while rows := database.rows(ordered.where(table.c.id > last)):
            yield rows
            if len(rows) < size:
                return
            last = rows[-1].id

    if task is None:
        yield from walk(true())
        return
    task = clean(task)
    yield from walk(_in_round(database, table, task))
    named = query if "task" in query.selected_columns else query.add_columns(table.c.task)
    # The sum keeps the planner from going by ids, which would read every task's rows.
    named = named.where(table.c.id + 0 <= newest)
    named = named.order_by(table.c.task, _order_in_round(database, table, among))
    for series in series_of(task):
        past = None
        while rows := database.rows(named.where(_in_rounds(database, table, series, past))):
            yield rows
            if len(rows) < size:
                break
            past = rows[-1].task
            yield from walk(_in_round(database, table, past), rows[-1].id)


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

    `among` must have an index. At most `effort` of those rows are tested for `matching` in each
    of a few scopes, however many rounds the task has.
    """
    found: list[AnyRow] = []
    name, id = table.c.task, table.c.id
    in_round = _order_in_round(database, table, among)
    for scope in _scopes(database, table, task, before):
        order = (name.desc(), in_round.desc()) if scope.series else (id.desc(),)
        stretch = select(id, name).where(scope.holds, among).order_by(*order)
        ends = database.rows(stretch.limit(1).offset(effort - 1))
        parts = _down_to(database, table, scope, ends[0]) if ends else [scope.holds]
        query = select(*columns or table.c).where(among, matching).order_by(*order)
        for part in parts:
            found += database.rows(query.where(part).limit(limit + 1 - len(found)))
            if len(found) > limit:
                return found[:limit], found[limit - 1].id
        if ends:
            return found, ends[0].id
    return found, None


class _Scope(NamedTuple):
    holds: ColumnElement[bool]
    series: Series | None = None  # if it has many rounds: those of this series
    before: str | None = None  # that come before this one


def _down_to(
    database: Database, table: Table, scope: _Scope, last: AnyRow
) -> list[ColumnElement[bool]]:
    """The scope as far as this row, in parts that are each one range of an index."""
    from_last = table.c.id >= last.id
    if not scope.series:
        return [scope.holds & from_last]
    later = _in_rounds(database, table, scope.series, last.task, scope.before)
    return [later, _in_round(database, table, last.task) & from_last]


def _scopes(
    database: Database, table: Table, task: str | None, before: int | None
) -> Iterator[_Scope]:
    """What is left to search after the cursor: the latest round first, the task itself last."""
    older = true() if before is None else table.c.id < before
    if task is None:
        yield _Scope(older)
        return
    task = clean(task)
    current = None
    if before is not None:
        rows = database.rows(select(table.c.task).where(table.c.id == before, of_task(table, task)))
        if not rows:
            return
        current = rows[0].task
        yield _Scope(_in_round(database, table, current) & older)
        if current == task:
            return
    for series in reversed(series_of(task)):
        if current is None or series.has(current):
            rounds = _in_rounds(database, table, series, before=current)
            yield _Scope(rounds, series, current)
            current = None
    yield _Scope(_in_round(database, table, task))
