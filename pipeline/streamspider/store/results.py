"""Reads what a crawl has stored, in flat memory, also while it runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic, TypeVar

from sqlalchemy import ColumnElement, Table, exists, func, or_, select, true

from streamspider.errors import PageError
from streamspider.model import Article, Json, Page
from streamspider.news.store.articles import SHARED
from streamspider.parse.compression import decode_body
from streamspider.store import tables
from streamspider.store.database import AnyRow
from streamspider.store.paging import newest_first, of_task, oldest_first
from streamspider.store.rows import read_article, read_page
from streamspider.store.store import Store
from streamspider.store.values import clean, from_json, short_hash
from streamspider.store.writer import PageId, keys_by_task

T = TypeVar("T")

MAX_DECODED_BYTES = 256 * 2**20
MAX_SEARCH_LIMIT = 500
_PAGES_SEARCHED = 20_000
_ITEMS_SEARCHED = 2000
_FAILURE_GROUPS = 10_000
_FAILED = tables.pages.c.failed == true()


@dataclass(frozen=True, slots=True)
class Item:
    """What a spider kept. `task` and `key` name its page; an article also has `article_id`."""

    task: str
    url: str
    stage: str
    at: datetime
    meta: Json
    fields: Json
    key: int = 0
    article_id: int | None = None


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

    def pages(self, task: str | None = None, bodies: bool = False) -> Iterator[Page]:
        """With `bodies`, a page has its headers and its decoded body, if those were kept."""
        for rows in oldest_first(self._database, tables.pages, select(tables.pages), task, 500):
            for page in map(read_page, rows):
                yield self._with_body(page) if bodies else page

    def items(self, task: str | None = None) -> Iterator[Item]:
        """Spiders' items, and each article once."""
        query = select(tables.items).where(_no_repeated_article(task))
        for rows in oldest_first(self._database, tables.items, query, task, 200):
            yield from self._read_items(rows)

    def failed_entries(self, task: str | None) -> Iterator[str]:
        column = tables.pages.c
        query = select(column.id, column.entry).where(_FAILED)
        for rows in oldest_first(self._database, tables.pages, query, task, 500):
            yield from (row.entry for row in rows if row.entry is not None)

    def failures(self, task: str | None, limit: int = 10) -> list[FailureGroup]:
        """By the first line of the error, the most common first."""
        column = tables.pages.c
        query = select(column.id, func.substr(column.error, 1, 500), column.url).where(_FAILED)
        counts: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for rows in oldest_first(self._database, tables.pages, query, task, 2000):
            for _, error, url in rows:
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
        return [read_page(row) for row in rows if row.url == url]

    def pages_by_id(self, ids: Sequence[PageId], bodies: bool = False) -> dict[PageId, Page]:
        """By task and key, in the order asked. Pages that are not stored are left out."""
        found = ((id, read_page(row)) for id, row in self._by_page(tables.pages, ids))
        return {id: self._with_body(page) if bodies else page for id, page in found}

    def articles_by_page(self, ids: Sequence[PageId]) -> dict[PageId, Article]:
        """The same for articles. Each belongs for good to the one page that first stored it."""
        return {id: read_article(row) for id, row in self._by_page(tables.articles, ids)}

    def page(self, task: str, key: int, bodies: bool = False) -> Page | None:
        return self.pages_by_id([(task, key)], bodies).get((task, key))

    def article(self, id: int) -> Article | None:
        """By `Item.article_id`, with its other URLs as `aliases`."""
        if not _fits(id):
            return None
        rows = self._database.rows(select(tables.articles).where(tables.articles.c.id == id))
        if not rows:
            return None
        article = read_article(rows[0])
        alias = tables.aliases.c
        query = select(alias.url).where(alias.article_id == id, alias.kind != SHARED).limit(1000)
        urls = {row.url for row in self._database.rows(query)}
        return replace(article, aliases=tuple(sorted(urls - {article.url, article.canonical_url})))

    def search_pages(
        self,
        task: str | None = None,
        text: str = "",
        failed_only: bool = False,
        before: int | None = None,
        limit: int = 50,
    ) -> Found[Page]:
        """Newest first, with `text` in the URL, the title or the error."""
        column = tables.pages.c
        rows, cursor = newest_first(
            self._database,
            tables.pages,
            task=task,
            among=_FAILED if failed_only else true(),
            matching=_contains(text, column.url, column.title, column.error),
            before=before if before is None or _fits(before) else 0,
            limit=min(max(limit, 1), MAX_SEARCH_LIMIT),
            effort=_PAGES_SEARCHED,
        )
        return Found([read_page(row) for row in rows], cursor)

    def search_items(
        self, task: str | None = None, text: str = "", before: int | None = None, limit: int = 50
    ) -> Found[Item]:
        """Newest first, with `text` in the URL, a field, or an article's title, source or text."""
        item, article = tables.items.c, tables.articles.c
        matching = _no_repeated_article(task)
        if text:
            # As a value: MySQL and PostgreSQL may answer EXISTS by scanning all articles.
            in_article = (
                select(_contains(text, article.title, article.source, article.text))
                .where(article.id == item.article_id)
                .scalar_subquery()
            )
            matching &= _contains(text, item.url, item.fields) | (in_article == true())
        rows, cursor = newest_first(
            self._database,
            tables.items,
            task=task,
            among=true(),
            matching=matching,
            before=before if before is None or _fits(before) else 0,
            limit=min(max(limit, 1), MAX_SEARCH_LIMIT),
            effort=_ITEMS_SEARCHED,
        )
        return Found(list(self._read_items(rows)), cursor)

    def _by_page(self, table: Table, ids: Sequence[PageId]) -> Iterator[tuple[PageId, AnyRow]]:
        found = {
            (row.task, row.page_key): row
            for task, keys in keys_by_task(id for id in ids if _fits(id[1]))
            for row in self._database.rows(
                select(table).where(table.c.task == clean(task), table.c.page_key.in_(keys))
            )
        }
        return (((task, key), found[task, key]) for task, key in ids if (task, key) in found)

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
        articles = {}
        if ids := [row.article_id for row in rows if row.article_id is not None]:
            query = select(tables.articles).where(tables.articles.c.id.in_(ids))
            articles = {row.id: read_article(row) for row in self._database.rows(query)}
        for row in rows:
            if row.article_id is None:
                fields = from_json(row.fields)
            elif row.article_id in articles:
                fields = _article_fields(articles[row.article_id])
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
            )


def _fits(number: int) -> bool:
    return -(2**63) <= number < 2**63


def _contains(text: str, *columns: ColumnElement[str]) -> ColumnElement[bool]:
    if not text:
        return true()
    return or_(*(column.icontains(clean(text)[:1000], autoescape=True) for column in columns))


def _no_repeated_article(task: str | None) -> ColumnElement[bool]:
    item, earlier = tables.items.c, tables.items.alias("earlier")
    repeated = exists().where(
        earlier.c.article_id == item.article_id, earlier.c.id < item.id, of_task(earlier, task)
    )
    return item.article_id.is_(None) | ~repeated


def _article_fields(article: Article) -> Json:
    fields = {
        "url": article.url,
        "title": article.title,
        "text": article.text,
        "published": article.published.isoformat() if article.published else None,
        "source": article.source,
        "author": article.author,
        "language": article.language,
        "site": article.site,
        "canonical_url": article.canonical_url,
        "published_raw": article.published_raw,
        "html": article.html,
    }
    for name, value in article.extra.items():
        while name in fields:
            name = f"extra_{name}"
        fields[name] = value
    return fields
