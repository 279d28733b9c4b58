"""Finds rows by task and page key, for many tasks at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sqlalchemy import Connection

from streamspider.store.database import AnyRow
from streamspider.store.statements import rows_among
from streamspider.store.values import in_groups

PageId = tuple[str, int]

_IDS_PER_QUERY = 400  # older SQLite binds at most 999 values


def keys_by_task(ids: Iterable[PageId]) -> list[tuple[str, Sequence[int]]]:
    """Each task with as many of its keys as fit one IN list."""
    keys: dict[str, list[int]] = {}
    for task, key in ids:
        keys.setdefault(task, []).append(key)
    return [(task, group) for task in sorted(keys) for group in in_groups(keys[task])]


def rows_of_pages(
    connection: Connection, columns: str, table: str, ids: Iterable[PageId], lock: bool = False
) -> Iterator[AnyRow]:
    """A server is asked task by task, since an OR can make it scan, and lock, the whole table."""
    if connection.dialect.name == "sqlite":
        for group in in_groups(list(ids), _IDS_PER_QUERY):
            # CROSS JOIN fixes the order of the loops, so each id is one look in the index.
            query = (
                f"SELECT {columns} FROM (VALUES {','.join(['(?,?)'] * len(group))})"
                f" CROSS JOIN {table} ON task = column1 AND page_key = column2"
            )
            yield from connection.exec_driver_sql(query, tuple(chain.from_iterable(group))).all()
        return
    for task, keys in keys_by_task(ids):
        query = f"SELECT {columns} FROM {table} WHERE task = ? AND page_key"
        yield from rows_among(connection, query, keys, first=[task], lock=lock)
