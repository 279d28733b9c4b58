"""Turns a stored page into a failure, once it is known to have shown a notice."""

from __future__ import annotations

from datetime import datetime

from sqlalchemy import Connection, delete, exists, select, update

from streamspider.model import Page
from streamspider.store.page_lookup import PageId
from streamspider.store.storage import item_tables
from streamspider.store.tables import items, pages


def withdraw(connection: Connection, page: PageId, fetched_at: datetime, failure: Page) -> None:
    task, key = page
    changed = connection.execute(
        update(pages)
        .where(pages.c.task == task, pages.c.page_key == key, pages.c.fetched_at == fetched_at)
        .values(
            failed=True,
            error=failure.error,
            verdict=failure.verdict,
            entry=failure.entry,
            duplicate_of=None,
        )
    )
    if not changed.rowcount:
        return
    its = (items.c.task == task) & (items.c.page_key == key)
    pointers = connection.execute(select(items.c.position, items.c.article_id).where(its)).all()
    connection.execute(delete(items).where(its))
    for one in item_tables():
        for id in (id for position, id in pointers if position == one.position):
            unused = delete(one.table).where(
                one.table.c.id == id, ~exists().where(one.is_pointed_at)
            )
            if connection.execute(unused).rowcount:
                one.forget(connection, id)
