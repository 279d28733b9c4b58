"""The tables. Any change here needs a step in `migrations.py`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects import mysql

from streamspider.store.values import in_utc

# The `position` of the row in `items` that stands for a page's article.
ARTICLE_POSITION = -1


class Instant(TypeDecorator[datetime]):
    """An aware time. Databases without zones hold it in UTC."""

    impl = DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=6), "mysql")
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else in_utc(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


_TEXT = Text().with_variant(mysql.LONGTEXT(), "mysql")
# Text, since MySQL's JSON and PostgreSQL's jsonb reorder an item's fields.
_JSON = _TEXT
_BYTES = LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
_WALL_TIME = DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql")

metadata = MetaData()


def _name(length: int) -> String:
    """Compared and ordered by code point on every database."""
    return String(length).with_variant(String(length, collation="C"), "postgresql")


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _id() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True)


def _page_reference() -> tuple[Column[Any], Column[Any]]:
    return _required("task", _name(255)), _required("page_key", BigInteger)


def _partial_index(name: str, *columns: str, sqlite: str, postgresql: str) -> Index:
    return Index(name, *columns, sqlite_where=text(sqlite), postgresql_where=text(postgresql))


def _paging_index(name: str) -> Index:
    """PostgreSQL uses it only for queries that say `id > 0`.

    It takes a task newer than its statistics to be empty, and would otherwise look each key up by
    reading the whole task through this index.
    """
    return Index(name, "task", "id", postgresql_where=text("id > 0"))


def _table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(
        name,
        metadata,
        *parts,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
        **options,
    )


schema = _table(
    "streamspider_schema", Column("version", Integer, primary_key=True, autoincrement=False)
)

pages = _table(
    "pages",
    _id(),
    *_page_reference(),
    _required("url", _TEXT),
    _required("url_hash", BigInteger),
    _required("fetched_at", Instant),
    Column("status", Integer),
    Column("title", _TEXT),
    _required("failed", Boolean),
    Column("error", _TEXT),
    Column("redirect_to", _TEXT),
    Column("content_type", _TEXT),
    _required("method", _TEXT),
    _required("stage", _TEXT),
    _required("depth", Integer),
    _required("attempts", Integer),
    _required("seconds", Double),
    _required("meta", _JSON),
    Column("entry", _TEXT),
    UniqueConstraint("task", "page_key", name="pages_by_key"),
    _paging_index("pages_by_task"),
    Index("pages_by_url", "url_hash"),
    _partial_index("pages_failed", "failed", "id", sqlite="failed = 1", postgresql="failed"),
    _partial_index(
        "pages_failed_by_task", "task", "failed", "id", sqlite="failed = 1", postgresql="failed"
    ),
)

# In parts, so that no statement outgrows MySQL's max_allowed_packet. Part 0 has the headers.
bodies = _table(
    "page_bodies",
    _id(),
    *_page_reference(),
    _required("part", Integer),
    Column("headers", _JSON),
    Column("coding", _TEXT),
    _required("data", _BYTES),
    UniqueConstraint("task", "page_key", "part", name="page_bodies_by_key"),
)

items = _table(
    "items",
    _id(),
    *_page_reference(),
    _required("position", Integer),
    _required("url", _TEXT),
    _required("stage", _TEXT),
    _required("fetched_at", Instant),
    Column("article_id", BigInteger),
    _required("meta", _JSON),
    _required("fields", _JSON),
    UniqueConstraint("task", "page_key", "position", name="items_by_key"),
    _paging_index("items_by_task"),
    _partial_index(
        "items_by_article",
        "article_id",
        "id",
        sqlite="article_id IS NOT NULL",
        postgresql="article_id IS NOT NULL",
    ),
)

articles = _table(
    "articles",
    _id(),
    *_page_reference(),
    _required("url", _TEXT),
    Column("canonical_url", _TEXT),
    _required("site", _TEXT),
    _required("title", _TEXT),
    Column("published", Instant),
    Column("published_local", _WALL_TIME),
    Column("published_offset", Integer),
    Column("published_raw", _TEXT),
    Column("source", _TEXT),
    Column("author", _TEXT),
    Column("language", _TEXT),
    _required("fetched_at", Instant),
    Column("text_hash", _name(32)),
    _required("meta", _JSON),
    _required("extra", _JSON),
    _required("text", _TEXT),
    _required("html", _TEXT),
    UniqueConstraint("task", "page_key", name="articles_by_page"),
    UniqueConstraint("text_hash", name="articles_by_text"),
    Index("articles_by_published", "published"),
    sqlite_autoincrement=True,  # aliases outlive a pruned article, so its id is never used again
)

aliases = _table(
    "article_aliases",
    Column("url_hash", _name(32), primary_key=True),
    _required("article_id", BigInteger),
    _required("kind", _name(16)),
    _required("url", _TEXT),
    Index("article_aliases_by_article", "article_id"),
)

memos = _table(
    "site_memos",
    _id(),
    _required("memo_hash", _name(32)),
    _required("site", _TEXT),
    _required("url", _TEXT),
    _required("fetched_at", Instant),
    _required("data", _JSON),
    UniqueConstraint("memo_hash", name="site_memos_by_hash"),
)

tasks = _table(
    "tasks",
    Column("id", _name(255), primary_key=True),
    _required("state", _name(16)),
    Column("queue", _name(255)),
    Column("site", _name(255)),
    _required("spider", _TEXT),
    _required("submitted_at", Instant),
    Column("started_at", Instant),
    Column("finished_at", Instant),
    *(_required(name, BigInteger) for name in ("fetched", "failed", "skipped", "pending", "items")),
    Column("note", _TEXT),
    _required("stages", _JSON),
    _required("counts", _JSON),
    _required("options", _JSON),
    Index("tasks_by_time", "submitted_at", "id"),
    Index("tasks_by_queue", "queue", "submitted_at", "id"),
    Index("tasks_by_site", "site", "submitted_at", "id"),
)

overflow = _table(
    "frontier_overflow",
    _id(),
    _required("chunk", _name(700)),
    _required("part", Integer),
    _required("task", _name(255)),
    _required("data", _BYTES),
    UniqueConstraint("chunk", "part", name="frontier_overflow_by_chunk"),
    Index("frontier_overflow_by_task", "task"),
)
