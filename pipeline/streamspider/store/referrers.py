"""A page's row has the key of the page that first linked to it. This finds that page's URL."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from sqlalchemy import Connection, func, select

from streamspider.model import Page
from streamspider.store.database import AnyRow, Database
from streamspider.store.page_lookup import PageId, rows_of_pages
from streamspider.store.rows import read_page
from streamspider.store.tables import pages
from streamspider.store.values import in_groups
from streamspider.store.watches.tables import known_pages, watches


def read_pages(database: Database, rows: Sequence[AnyRow]) -> list[Page]:
    ids = {(row.task, row.referrer_key) for row in rows if row.referrer_key is not None}
    urls = urls_of(database, ids)
    return [read_page(row, urls.get((row.task, row.referrer_key))) for row in rows]


def urls_of(database: Database, ids: Collection[PageId]) -> dict[PageId, str]:
    """Pages that are no longer stored are left out."""
    return database.run(partial(_urls_of, ids)) if ids else {}


def _urls_of(ids: Collection[PageId], connection: Connection) -> dict[PageId, str]:
    rows = rows_of_pages(connection, "task, page_key, url", "pages", ids)
    found = {(task, key): url for task, key, url in rows}
    elsewhere: dict[int, str] = {}
    for keys in in_groups(list({key for task, key in ids if (task, key) not in found})):
        elsewhere |= _in_other_tasks(connection, keys)
    return {id: url for id in ids if (url := found.get(id) or elsewhere.get(id[1]))}


def _in_other_tasks(connection: Connection, keys: Sequence[int]) -> dict[int, str]:
    """A retry's referrers are an earlier task's pages, and a look stores no unchanged page.

    A key is a hash of the request, and that of a plain link is the hash of its URL.
    """
    newest = select(func.max(pages.c.id)).where(pages.c.url_hash.in_(keys))
    ids = connection.scalars(newest.group_by(pages.c.url_hash)).all()
    stored = select(pages.c.url_hash, pages.c.url).where(pages.c.id.in_(ids))
    known = known_pages.c
    watched = select(known.page_key, known.url).where(
        known.watch.in_(select(watches.c.name)), known.page_key.in_(keys)
    )
    return {key: url for query in (stored, watched) for key, url in connection.execute(query)}
