"""Deletes old results in small transactions, beside a running crawl."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, select, text, true

from streamspider.store.database import Database
from streamspider.store.page_lookup import keys_by_task
from streamspider.store.storage import item_tables, storages
from streamspider.store.tables import bodies, fingerprints, items, left_out, pages, tasks
from streamspider.store.values import in_groups
from streamspider.store.watches.tables import changes, watches

_ROWS_SCANNED = 5000
_ROWS_DELETED = 200
_FILE_PAGES_FREED = 2000
# On a full disk a transaction must fit in the reserve, so it does this much less.
_TIGHT_DIVISOR = 20


def prune(database: Database, older_than: datetime) -> dict[str, int]:
    if not (database.file and database.file.is_short_of_room):
        return _prune(database, older_than, tight=False)
    with database.file.spending_reserve():
        return _prune(database, older_than, tight=True)


def _prune(database: Database, older_than: datetime, tight: bool) -> dict[str, int]:
    finished = tasks.c.state.in_(("completed", "cancelled"))
    ended = func.coalesce(tasks.c.finished_at, tasks.c.submitted_at)
    old_items = items.c.fetched_at < older_than
    sweep = partial(_sweep, database, tight)
    # A look that has not ended needs its failures, to tell what is gone from what was not seen.
    is_open = watches.c.look != func.coalesce(watches.c.last_look, "")
    is_needed = exists().where(is_open, watches.c.look == pages.c.task) & pages.c.failed
    counts = {
        "pages": sweep(pages, (pages.c.fetched_at < older_than) & ~is_needed),
        "items": sweep(items, old_items & items.c.article_id.is_(None)),
    }
    sweep(items, old_items & items.c.article_id.is_not(None))
    sweep(fingerprints, fingerprints.c.fetched_at < older_than)
    for storage in storages():
        for name, table in storage.pruned.items():
            counts[name] = sweep(table, (table.c.fetched_at < older_than) & _is_unused(table))
    counts["tasks"] = sweep(tasks, finished & (ended < older_than) & ~_is_named_by_watch())
    sweep(left_out, left_out.c.written_at < older_than)
    if database.kind == "sqlite":
        most = _FILE_PAGES_FREED // (_TIGHT_DIVISOR if tight else 1)
        while _in_turn(database, tight, partial(_shrink_file, most)):
            pass
        database.rows(text("PRAGMA wal_checkpoint(TRUNCATE)"))
    return counts


def _is_named_by_watch() -> ColumnElement[bool]:
    """Such a task keeps its id, or a new look of that id would be taken for it."""
    its = changes.c.watch == watches.c.name, changes.c.task == tasks.c.id
    return exists().where(watches.c.look == tasks.c.id) | exists().where(*its)


def _is_unused(table: Table) -> ColumnElement[bool]:
    """Whether no item points at a row of a plug-in's table."""
    for one in item_tables():
        if one.table is table:
            return ~exists().where(one.is_pointed_at)
    return true()


def _sweep(database: Database, tight: bool, table: Table, old: ColumnElement[bool]) -> int:
    most = max(_ROWS_DELETED // (_TIGHT_DIVISOR if tight else 1), 1)
    return sum(
        _in_turn(database, tight, partial(_delete, table, old, group))
        for ids in _old_ids(database, table, old)
        for group in in_groups(ids, most)
    )


def _old_ids(database: Database, table: Table, old: ColumnElement[bool]) -> Iterator[list[Any]]:
    """Scans the table a stretch at a time: an index on time would slow every write."""
    after: list[ColumnElement[bool]] = []
    while True:
        stretch = select(table.c.id).where(*after).order_by(table.c.id).limit(_ROWS_SCANNED)
        last = database.rows(select(func.max(stretch.subquery().c.id)))[0][0]
        if last is None:
            return
        found = database.rows(select(table.c.id).where(*after, table.c.id <= last, old))
        yield [row.id for row in found]
        after = [table.c.id > last]


def _delete(
    table: Table, old: ColumnElement[bool], ids: Sequence[Any], connection: Connection
) -> int:
    # Locked first and then judged again, since a writer may have renewed a row.
    connection.execute(select(table.c.id).where(table.c.id.in_(ids)).with_for_update()).all()
    doomed = table.c.id.in_(ids) & old
    if table is pages:
        found = connection.execute(select(pages.c.task, pages.c.page_key).where(doomed))
        for task, keys in keys_by_task((row.task, row.page_key) for row in found):
            connection.execute(
                delete(bodies).where(bodies.c.task == task, bodies.c.page_key.in_(keys))
            )
    return connection.execute(delete(table).where(doomed)).rowcount


def _shrink_file(most: int, connection: Connection) -> int:
    """How many pages of the file went back to the system."""
    run = connection.exec_driver_sql
    before: int = run("PRAGMA freelist_count").scalar_one()
    # Python's driver stops this pragma after its first page.
    for _ in range(min(before, most)):
        run("PRAGMA incremental_vacuum(1)")
    after: int = run("PRAGMA freelist_count").scalar_one()
    return before - after


def _in_turn(database: Database, tight: bool, work: Callable[[Connection], int]) -> int:
    started = time.monotonic()
    if tight:
        database.rows(text("PRAGMA wal_checkpoint(RESTART)"))  # so that the log is used again
        database.rows(text("PRAGMA secure_delete = FAST"))  # or zeros would fill the log
    count = database.transact(work)
    if database.kind == "sqlite":
        # Writers poll for SQLite's one lock, and would never find it free.
        time.sleep(min(time.monotonic() - started, 0.2))
    return count
