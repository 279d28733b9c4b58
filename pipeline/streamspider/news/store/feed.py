"""Articles with their ids, for a reader that must meet each of them once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select

from streamspider.model import Json
from streamspider.news.model import Article
from streamspider.news.store.rows import read_article
from streamspider.news.store.tables import articles
from streamspider.store.page_lookup import PageId, keys_by_task
from streamspider.store.paging import of_task
from streamspider.store.store import Store
from streamspider.store.values import from_json

_column = articles.c


@dataclass(frozen=True, slots=True)
class StoredArticle:
    """`task`, `key`, `fetched_at` and `meta` are those of the page that first stored it."""

    id: int
    task: str
    key: int
    fetched_at: datetime
    meta: Json
    article: Article


class ArticleFeed:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def by_page(self, pages: Sequence[PageId]) -> dict[PageId, StoredArticle]:
        return {
            (task, stored.key): stored
            for task, keys in keys_by_task(pages)
            for stored in self._where(_column.task == task, _column.page_key.in_(keys))
        }

    def by_id(self, ids: Sequence[int]) -> list[StoredArticle]:
        return sorted(self._where(_column.id.in_(ids)), key=lambda one: one.id) if ids else []

    def newest_id(self) -> int:
        return int(self._database.rows(select(func.max(_column.id)))[0][0] or 0)

    def ids(self, above: int, up_to: int, task: str | None, since: datetime) -> list[int]:
        query = select(_column.id).where(
            _column.id > above,
            _column.id <= up_to,
            _column.fetched_at >= since,
            of_task(articles, task),
        )
        return sorted(row.id for row in self._database.rows(query))

    def _where(self, *conditions: ColumnElement[bool]) -> list[StoredArticle]:
        return [
            StoredArticle(
                row.id,
                row.task,
                row.page_key,
                row.fetched_at,
                from_json(row.meta),
                read_article(row),
            )
            for row in self._database.rows(select(articles).where(*conditions))
        ]
