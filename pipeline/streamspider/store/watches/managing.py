"""What users do to a watch as a whole."""

from __future__ import annotations

from functools import partial

from sqlalchemy import Connection, Table, delete, select, update

from streamspider.store.database import Database
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import (
    changes,
    known_pages,
    lastmods,
    present,
    sightings,
    watches,
)

_ROWS_DELETED = 500


def last_begun(database: Database, name: str) -> str | None:
    """The task of the watch's latest look."""
    rows = database.rows(select(watches.c.look).where(watches.c.name == name))
    return rows[0].look if rows else None


def accept(database: Database, name: str) -> None:
    """The next look holds nothing back, and the pages that fail now no longer keep items."""
    known = known_pages.c
    its = update(known_pages).where(known.watch == name)
    troubled = [PageState.FAILED.value, PageState.MISSING.value, PageState.PARTLY_READ.value]

    def work(connection: Connection) -> None:
        connection.execute(update(watches).where(watches.c.name == name).values(accepted=True))
        connection.execute(its.where(known.state.in_(troubled)).values(excused=True))
        aside = its.where(known.state == PageState.ASIDE.value)
        connection.execute(aside.values(state=PageState.READ.value, is_seed=False))

    database.transact(work)


def remove(database: Database, name: str) -> None:
    """In this order, what an interrupted removal leaves is still a watch, and can be removed."""
    forget = update(known_pages).where(known_pages.c.watch == name).values(recall=None)
    database.transact(lambda connection: connection.execute(forget))
    for table in sightings, lastmods, known_pages, present, changes:
        while database.transact(partial(_delete_some, table, name)):
            pass
    last = delete(watches).where(watches.c.name == name)
    database.transact(lambda connection: connection.execute(last))


def _delete_some(table: Table, name: str, connection: Connection) -> int:
    some = select(table.c.id).where(table.c.watch == name).limit(_ROWS_DELETED)
    ids = connection.execute(some).scalars().all()
    return connection.execute(delete(table).where(table.c.id.in_(ids))).rowcount
