"""Reads what a crawl has stored, in flat memory, also while it runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Generic, TypeVar

from sqlalchemy import ColumnElement, FromClause, exists, func, select, true

from streamspider.errors import PageError
from streamspider.model import Json, Page
from streamspider.parse.compression import decode_body
from streamspider.store import tables
from streamspider.store.by_date import ByDate
from streamspider.store.database import AnyRow
from streamspider.store.page_lookup import PageId, keys_by_task
from streamspider.store.paging import newest_first, of_task, oldest_first
from streamspider.store.referrers import read_pages
from streamspider.store.rows import read_page
from streamspider.store.search import (
    SEARCHED_OF_PAGES,
    Stretch,
    matching_items,
    matching_pages,
    sift,
)
from streamspider.store.storage import item_tables
from streamspider.store.store import Store
from streamspider.store.values import clean, fits, from_json, short_hash
from streamspider.store.words import Words

T = TypeVar("T")

MAX_DECODED_BYTES = 256 * 2**20
MAX_SEARCH_LIMIT = 500
_PAGES_SEARCHED = 20_000
_ITEMS_SEARCHED = 2000
_FAILURE_GROUPS = 10_000
_FAILED = tables.pages.c.failed == true()


@dataclass(frozen=True, slots=True)
class Item:
    """What a spider kept. `task` and `key` name its page.

    An item that a built-in spider keeps in a table of its own has its id there as `article_id`.
    """

    task: str
    url: str
    stage: str
    at: datetime
    meta: Json
    fields: Json
    key: int = 0
    article_id: int | None = None
    duplicate_of: str | None = None  # the URL of the page that its page is a copy of
    _added: tuple[str, ...] = field(default=(), repr=False, compare=False)  # see `ItemTable`


def is_minor_field(item: Item, name: str) -> bool:
    """Whether a list of items leaves the field out: it repeats the text as markup, or is empty."""
    if name in item._added:
        return not item.fields[name] or name.endswith("markdown")
    return bool(item.article_id) and name == "html"


@dataclass(frozen=True, slots=True)
class FailureGroup:
    error: str
    count: int
    example_url: str


@dataclass(frozen=True, slots=True)
class Found(Generic[T]):
    """One step of a search. Pass `cursor` as `before` to go on, even if `rows` is empty."""

    rows: list[T]
    cursor: int | None


class Results:
    """`task` means that task and all its rounds; None means every task."""

    def __init__(self, store: Store) -> None:
        self._database = store.database

    def pages(
        self,
        task: str | None = None,
        bodies: bool = False,
        unique: bool = False,
        stage: str | None = None,
        text: str = "",
        failed_only: bool = False,
    ) -> Iterator[Page]:
        """With `bodies`, a page has its headers and its decoded body, if those were kept."""
        words = Words(text)
        query = select(tables.pages).where(_is_wanted(tables.pages, unique, stage))
        among = _FAILED if failed_only else true()
        for rows in oldest_first(self._database, tables.pages, query, task, 500, among):
            for page in read_pages(self._database, list(matching_pages(words, rows))):
                yield self._with_body(page) if bodies else page

    def items(
        self,
        task: str | None = None,
        unique: bool = False,
        stage: str | None = None,
        text: str = "",
    ) -> Iterator[Item]:
        """An item that several pages led to comes once."""
        words = Words(text)
        query = select(tables.items).where(
            _is_wanted(tables.items, unique, stage), is_no_repeat(task, unique)
        )
        for rows in oldest_first(self._database, tables.items, query, task, 200):
            yield from self._read_items(matching_items(self._database, words, rows))

    def redirects(self, task: str | None) -> Iterator[Page]:
        query = select(tables.pages).where(tables.pages.c.redirect_to.is_not(None))
        for rows in oldest_first(self._database, tables.pages, query, task, 500):
            yield from map(read_page, rows)

    def is_empty(self) -> bool:
        return not self._database.rows(select(tables.pages.c.id).limit(1))

    def has_items(self, page: Page) -> bool:
        column = tables.items.c
        query = select(column.id).where(column.task == page.task, column.page_key == page.key)
        return bool(self._database.rows(query.limit(1)))

    def has_stage(self, task: str | None, stage: str) -> bool:
        query = select(tables.pages.c.id).where(_is_wanted(tables.pages, False, stage))
        return any(oldest_first(self._database, tables.pages, query, task, 1))

    def stages(self, task: str | None) -> list[str]:
        query = select(tables.pages.c.stage).where(of_task(tables.pages, task)).distinct()
        return sorted(row.stage for row in self._database.rows(query))

    def failed_entries(self, task: str | None) -> Iterator[str]:
        column = tables.pages.c
        query = select(column.id, column.entry)
        for rows in oldest_first(self._database, tables.pages, query, task, 500, _FAILED):
            yield from (row.entry for row in rows if row.entry is not None)

    def failures(self, task: str | None, limit: int = 10) -> list[FailureGroup]:
        """By the first line of the error, the most common first."""
        column = tables.pages.c
        query = select(column.id, func.substr(column.error, 1, 500), column.url)
        counts: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for rows in oldest_first(self._database, tables.pages, query, task, 2000, _FAILED):
            for _, error, url, *_ in rows:
                line = error.strip().partition("\n")[0].rstrip()
                if line not in counts and len(counts) >= _FAILURE_GROUPS:
                    line = "other errors"
                counts[line] += 1
                examples.setdefault(line, url)
        return [FailureGroup(line, n, examples[line]) for line, n in counts.most_common(limit)]

    def pages_of_url(self, url: str, limit: int = 100) -> list[Page]:
        """What each task made of this normalised URL, newest first."""
        url = clean(url)
        column = tables.pages.c
        query = select(tables.pages).where(column.url_hash == short_hash(url))
        rows = self._database.rows(query.order_by(column.id.desc()).limit(limit))
        return read_pages(self._database, [row for row in rows if row.url == url])

    def pages_by_id(self, ids: Sequence[PageId], bodies: bool = False) -> dict[PageId, Page]:
        """By task and key, in the order asked. Pages that are not stored are left out."""
        column = tables.pages.c
        rows = [
            row
            for task, keys in keys_by_task(id for id in ids if fits(id[1]))
            for row in self._database.rows(
                select(tables.pages).where(column.task == clean(task), column.page_key.in_(keys))
            )
        ]
        found = {(page.task, page.key): page for page in read_pages(self._database, rows)}
        return {
            id: self._with_body(found[id]) if bodies else found[id] for id in ids if id in found
        }

    def search_pages(
        self,
        task: str | None = None,
        text: str = "",
        failed_only: bool = False,
        before: int | None = None,
        limit: int = 50,
        unique: bool = False,
    ) -> Found[Page]:
        """Newest first, with the words of `text` in the URL, the title or the error."""
        words, column, limit = Words(text), tables.pages.c, _within_limit(limit)

        def step(before: int | None, size: int) -> Stretch:
            return newest_first(
                self._database,
                tables.pages,
                task=task,
                among=_FAILED if failed_only else true(),
                matching=_is_wanted(tables.pages, unique),
                before=before if before is None or fits(before) else 0,
                limit=size,
                effort=size if words else _PAGES_SEARCHED,
                columns=(column.id, *SEARCHED_OF_PAGES) if words else (),
            )

        if not words:
            rows, cursor = step(before, limit)
            return Found(read_pages(self._database, rows), cursor)
        matching = partial(matching_pages, words)
        rows, cursor = sift(
            step, matching, before=before, limit=limit, effort=_PAGES_SEARCHED, batch=2000
        )
        query = select(tables.pages).where(column.id.in_([row.id for row in rows]))
        whole = {row.id: row for row in self._database.rows(query)}
        rows = [whole[row.id] for row in rows if row.id in whole]
        return Found(read_pages(self._database, rows), cursor)

    def search_items(
        self,
        task: str | None = None,
        text: str = "",
        before: int | None = None,
        limit: int = 50,
        unique: bool = False,
    ) -> Found[Item]:
        """Newest first, with the words of `text` in the URL or the fields.

        For a site, that is by the items' own dates.
        """
        words, limit = Words(text), _within_limit(limit)
        wanted = _is_wanted(tables.items, unique) & is_no_repeat(task, unique)
        by_date = ByDate.of(self._database, task)

        def step(before: int | None, size: int) -> Stretch:
            before = before if before is None or fits(before) else 0
            if by_date:
                return by_date.newest_first(wanted, before, size)
            return newest_first(
                self._database,
                tables.items,
                task=task,
                among=true(),
                matching=wanted,
                before=before,
                limit=size,
                effort=size if words else _ITEMS_SEARCHED,
            )

        matching = partial(matching_items, self._database, words)
        rows, cursor = (
            sift(step, matching, before=before, limit=limit, effort=_ITEMS_SEARCHED, batch=200)
            if words
            else step(before, limit)
        )
        return Found(list(self._read_items(rows)), cursor)

    def _with_body(self, page: Page) -> Page:
        """A body that cannot be decoded stays as it was sent, and keeps its `body_coding`."""
        column = tables.bodies.c
        query = select(column.part, column.headers, column.coding, column.data).where(
            column.task == page.task, column.page_key == page.key
        )
        parts = sorted(self._database.rows(query), key=lambda row: row.part)
        if not parts:
            return page
        body, coding = b"".join(row.data for row in parts), parts[0].coding
        with suppress(PageError):
            body, coding = decode_body(body, coding, MAX_DECODED_BYTES), ""
        headers = tuple((name, value) for name, value in from_json(parts[0].headers))
        return replace(page, headers=headers, body=body, body_coding=coding)

    def _read_items(self, rows: Sequence[AnyRow]) -> Iterator[Item]:
        pointed_at: dict[tuple[int, int], tuple[Json, Json]] = {}
        for one in item_tables():
            if ids := [row.article_id for row in rows if row.position == one.position]:
                found = self._database.rows(select(one.table).where(one.table.c.id.in_(ids)))
                pointed_at |= {
                    (one.position, row.id): (one.fields(row), one.added_fields(row))
                    for row in found
                }
        for row in rows:
            if row.article_id is None:
                fields, added = from_json(row.fields), {}
            elif both := pointed_at.get((row.position, row.article_id)):
                fields, added = {**both[0], **both[1]}, dict(both[1])
            else:
                continue  # pruned a moment ago
            meta = from_json(row.meta)
            yield Item(
                row.task,
                row.url,
                row.stage,
                row.fetched_at,
                meta,
                fields,
                row.page_key,
                row.article_id,
                row.duplicate_of,
                tuple(added),
            )


def _within_limit(limit: int) -> int:
    return min(max(limit, 1), MAX_SEARCH_LIMIT)


def _is_wanted(table: FromClause, unique: bool, stage: str | None = None) -> ColumnElement[bool]:
    wanted = table.c.duplicate_of.is_(None) if unique else true()
    return wanted if stage is None else wanted & (table.c.stage == clean(stage))


def is_no_repeat(task: str | None, unique: bool = False) -> ColumnElement[bool]:
    """False for an item that points at the same row as an earlier one of the task."""
    item, earlier = tables.items.c, tables.items.alias("earlier")
    repeated = exists().where(
        earlier.c.article_id == item.article_id,
        earlier.c.position == item.position,
        earlier.c.id < item.id,
        of_task(earlier, task),
        _is_wanted(earlier, unique),
    )
    return item.article_id.is_(None) | ~repeated
