"""Inserts and look-ups for the hot path, which go to the driver in bulk."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, Connection, DateTime, Dialect, Insert, LargeBinary, Table, insert
from sqlalchemy.dialects import mysql, postgresql, sqlite

from streamspider.store.columns import Instant
from streamspider.store.database import AnyRow, RefusedError
from streamspider.store.engines import PLAN_EACH_TIME
from streamspider.store.values import in_utc

Values = dict[str, Any]


class _Compiled(NamedTuple):
    sql: str
    converters: list[tuple[str, Callable[[datetime], Any]]]
    in_order: Callable[[Values], tuple[Any, ...]] | None  # if the driver binds by position


class BulkInsert:
    """Rows give every column but a generated id. With `key`, a row replaces its twin in place."""

    def __init__(self, table: Table, key: Sequence[str] = ()) -> None:
        self._table = table
        self._key = key
        self._columns = [column for column in table.c if column is not table.autoincrement_column]
        self._from_json = "" if key else _postgresql_insert(table, self._columns)
        self._compiled: dict[str, _Compiled] = {}

    def __call__(self, connection: Connection, rows: Sequence[Values]) -> None:
        if not rows:
            return
        kind = connection.dialect.name
        if kind == "postgresql" and self._from_json:
            encoded = orjson.dumps(rows, option=orjson.OPT_NAIVE_UTC).decode()
            connection.exec_driver_sql(self._from_json, {"rows": encoded})
            return
        if kind not in self._compiled:
            self._compiled[kind] = self._compile(connection.dialect)
        sql, converters, in_order = self._compiled[kind]
        for name, convert in converters:
            rows = [{**row, name: row[name] and convert(row[name])} for row in rows]
        check_size(connection, rows)
        connection.exec_driver_sql(sql, list(map(in_order, rows)) if in_order else rows)

    def _compile(self, dialect: Dialect) -> _Compiled:
        names = [column.name for column in self._columns]
        statement = self._statement(dialect.name, [name for name in names if name not in self._key])
        compiled = statement.inline().compile(dialect=dialect, column_keys=names)
        converters = [
            (column.name, convert)
            for column in self._columns
            if (convert := _time_converter(column, dialect))
        ]
        order = compiled.positiontup
        return _Compiled(str(compiled), converters, itemgetter(*order) if order else None)

    def _statement(self, kind: str, replaced: list[str]) -> Insert:
        if not self._key:
            return insert(self._table)
        if kind == "mysql":
            new = mysql.insert(self._table)
            return new.on_duplicate_key_update({name: new.inserted[name] for name in replaced})
        upsert = sqlite.insert(self._table) if kind == "sqlite" else postgresql.insert(self._table)
        return upsert.on_conflict_do_update(
            index_elements=self._key, set_={name: upsert.excluded[name] for name in replaced}
        )


def _time_converter(column: Column[Any], dialect: Dialect) -> Callable[[datetime], Any] | None:
    if not isinstance(column.type, Instant | DateTime):
        return None
    if dialect.name != "sqlite":
        return column.type.dialect_impl(dialect).bind_processor(dialect)
    if isinstance(column.type, Instant):
        return lambda moment: _as_sqlite_text(in_utc(moment))
    return _as_sqlite_text


def _as_sqlite_text(moment: datetime) -> str:
    """As SQLAlchemy writes it, only faster."""
    return moment.isoformat(" ", "microseconds")[:26]


def _postgresql_insert(table: Table, columns: Sequence[Column[Any]]) -> str:
    """All rows as one JSON value, which spares psycopg a statement for each. Not for bytes."""
    if any(isinstance(column.type, LargeBinary) for column in columns):
        return ""
    names = ", ".join(f'"{column.name}"' for column in columns)
    return (
        f"INSERT INTO {table.name} ({names}) SELECT {names}"
        f" FROM json_populate_recordset(NULL::{table.name}, %(rows)s::json)"
    )


def rows_among(
    connection: Connection,
    query: str,
    values: Sequence[str] | Sequence[int],
    *,
    first: Sequence[object] = (),
    lock: bool = False,
) -> Sequence[AnyRow]:
    """`query` ends with a column, which must hold one of these hashes or numbers.

    `first` fills each ? in it. It is sent with the driver's own placeholders, as SQLAlchemy's IN
    lists cost more than the look-up.
    """
    if not values:
        return []
    kind = connection.dialect.name
    if kind == "postgresql":
        # One array, in the text form that hashes and numbers share with JSON: psycopg's is slow.
        array = "{" + orjson.dumps(values).decode()[1:-1] + "}"
        query, bound = f"{query} = ANY(?)", (*first, array)
    else:
        query, bound = f"{query} IN ({','.join('?' * len(values))})", (*first, *values)
    if kind != "sqlite":
        query = query.replace("?", "%s") + (" FOR UPDATE" if lock else "")
    return connection.exec_driver_sql(query, bound, PLAN_EACH_TIME).all()


def check_size(connection: Connection, rows: Sequence[Values]) -> None:
    """MySQL hangs up on a statement that is too large, which would look like an outage."""
    limit = connection.info.get("max_packet")
    if limit is None:
        return
    for row in rows:
        texts = [value for value in row.values() if isinstance(value, str)]
        room = limit - 4096
        if 4 * sum(map(len, texts)) > room and sum(map(_escaped_size, texts)) > room:
            raise RefusedError(f"a row is larger than MySQL's max_allowed_packet of {limit} bytes")


def _escaped_size(text: str) -> int:
    return len(text.encode()) + sum(map(text.count, "\\'\"\n\r\x1a"))
