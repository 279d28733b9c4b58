"""The tables of news. Any change here needs a step in `storage.py`."""

from __future__ import annotations

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, UniqueConstraint

from streamspider.store.columns import (
    JSON,
    TEXT,
    WALL_TIME,
    Instant,
    id_column,
    name_type,
    page_reference,
    required,
    table,
)

metadata = MetaData()

articles = table(
    "articles",
    metadata,
    id_column(),
    *page_reference(),
    required("url", TEXT),
    Column("canonical_url", TEXT),
    required("site", TEXT),
    required("title", TEXT),
    Column("published", Instant),
    Column("published_local", WALL_TIME),
    Column("published_offset", Integer),
    Column("published_raw", TEXT),
    Column("source", TEXT),
    Column("author", TEXT),
    Column("language", TEXT),
    required("fetched_at", Instant),
    Column("text_hash", name_type(32)),
    required("meta", JSON),
    required("extra", JSON),
    required("text", TEXT),
    required("html", TEXT),
    Column("markdown", TEXT),
    Column("paywalled", Boolean),
    Column("duplicate_of", TEXT),
    UniqueConstraint("task", "page_key", name="articles_by_page"),
    UniqueConstraint("text_hash", name="articles_by_text"),
    Index("articles_by_published", "published"),
    sqlite_autoincrement=True,  # aliases outlive a pruned article, so its id is never used again
)

aliases = table(
    "article_aliases",
    metadata,
    Column("url_hash", name_type(32), primary_key=True),
    required("article_id", BigInteger),
    required("kind", name_type(16)),
    required("url", TEXT),
    Index("article_aliases_by_article", "article_id"),
)

memos = table(
    "site_memos",
    metadata,
    id_column(),
    required("memo_hash", name_type(32)),
    required("site", TEXT),
    required("url", TEXT),
    required("fetched_at", Instant),
    required("data", JSON),
    UniqueConstraint("memo_hash", name="site_memos_by_hash"),
)
