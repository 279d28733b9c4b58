"""Finds rows by task and page key, for many tasks at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection

from streamspider.store.database import AnyRow
from streamspider.store.values import in_groups

PageId = tuple[str, int]

_TASKS_PER_QUERY = 50


def keys_by_task(ids: Iterable[PageId]) -> list[tuple[str, Sequence[int]]]:
    """Each task with as many of its keys as fit one IN list."""
    keys: dict[str, list[int]] = {}
    for task, key in ids:
        keys.setdefault(task, []).append(key)
    return [(task, group) for task in sorted(keys) for group in in_groups(keys[task])]


def rows_of_pages(
    connection: Connection, select: str, ids: Iterable[PageId], lock: bool = False
) -> Iterator[AnyRow]:
    """`select` ends with its table. Written out, as binding IN lists costs more than the look-up.

    A server is asked task by task, since an OR can make it scan, and lock, the whole table.
    """
    sqlite = connection.dialect.name == "sqlite"
    mark, ending = (":t{}", "") if sqlite else ("%(t{})s", " FOR UPDATE" if lock else "")
    for group in in_groups(keys_by_task(ids), _TASKS_PER_QUERY if sqlite else 1):
        wanted = " OR ".join(
            f"task = {mark.format(n)} AND page_key IN ({','.join(f'{key:d}' for key in keys)})"
            for n, (_, keys) in enumerate(group)
        )
        tasks = {f"t{n}": task for n, (task, _) in enumerate(group)}
        yield from connection.exec_driver_sql(f"{select} WHERE {wanted}{ending}", tasks).all()
