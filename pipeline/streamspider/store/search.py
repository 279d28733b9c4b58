"""Finds the rows that have a search's words, by reading them. So a crawl keeps no index for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from sqlalchemy import select

from streamspider.store import tables
from streamspider.store.database import AnyRow, Database
from streamspider.store.storage import item_tables
from streamspider.store.values import from_json
from streamspider.store.words import Words, texts_of

# Rows in the order of a search, and the cursor to go on from.
Stretch = tuple[list[AnyRow], int | None]

SEARCHED_OF_PAGES = (tables.pages.c.url, tables.pages.c.title, tables.pages.c.error)


def sift(
    read: Callable[[int | None, int], Stretch],
    matching: Callable[[Sequence[AnyRow]], list[AnyRow]],
    *,
    before: int | None,
    limit: int,
    effort: int,
    batch: int,
) -> Stretch:
    """Up to `limit` matches among the next `effort` rows, which `read(before, size)` gives."""
    found: list[AnyRow] = []
    for done in range(0, effort, batch):
        rows, before = read(before, min(batch, effort - done))
        found += matching(rows)
        if len(found) > limit:
            return found[:limit], found[limit - 1].id
        if before is None:
            break
    return found, before


def matching_pages(words: Words, rows: Sequence[AnyRow]) -> list[AnyRow]:
    if not words:
        return list(rows)
    return [row for row in rows if words.are_in((_spelled(row.url), row.title, row.error))]


def matching_items(database: Database, words: Words, rows: Sequence[AnyRow]) -> list[AnyRow]:
    """The names of an item's fields are not searched: every item has them."""
    if not words:
        return list(rows)
    pointed_at = dict(_texts_pointed_at(database, rows))

    def texts(row: AnyRow) -> list[str]:
        if row.article_id is None:
            return _values(row.fields)
        return pointed_at.get((row.position, row.article_id), [])

    return [row for row in rows if words.are_in((_spelled(row.url), *texts(row)))]


def _texts_pointed_at(
    database: Database, rows: Sequence[AnyRow]
) -> Iterator[tuple[tuple[int, int], list[str]]]:
    for one in item_tables():
        if ids := [row.article_id for row in rows if row.position == one.position]:
            query = select(one.table.c.id, *one.searched, *one.searched_json)
            for id, *cells in database.rows(query.where(one.table.c.id.in_(ids))):
                plain, encoded = cells[: len(one.searched)], cells[len(one.searched) :]
                decoded = [text for cell in encoded for text in _values(cell)]
                yield (one.position, id), plain + decoded


def _spelled(url: str) -> str:
    """Both as it is stored and as a browser shows it."""
    return f"{url} {unquote(url)}" if "%" in url else url


def _values(fields: str) -> list[str]:
    return list(texts_of(list(from_json(fields).values())))
