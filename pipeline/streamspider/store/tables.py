"""The core's tables. Any change here needs a step in `migrations.py`."""

from __future__ import annotations

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    UniqueConstraint,
)

from streamspider.store.columns import (
    BYTES,
    JSON,
    TEXT,
    Instant,
    id_column,
    name_type,
    page_reference,
    paging_index,
    partial_index,
    required,
    table,
)

metadata = MetaData()

schema = table(
    "streamspider_schema",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
)

# One row, which tells this store from another and from an older copy: see `identity.py`.
identity = table(
    "streamspider_identity",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("name", name_type(32)),
    required("serial", BigInteger),
)

pages = table(
    "pages",
    metadata,
    id_column(),
    *page_reference(),
    required("url", TEXT),
    required("url_hash", BigInteger),
    required("fetched_at", Instant),
    Column("status", Integer),
    Column("title", TEXT),
    required("failed", Boolean),
    Column("error", TEXT),
    Column("redirect_to", TEXT),
    Column("content_type", TEXT),
    required("method", TEXT),
    required("stage", TEXT),
    required("depth", Integer),
    required("attempts", Integer),
    required("seconds", Double),
    required("meta", JSON),
    Column("entry", TEXT),
    Column("verdict", TEXT),
    Column("duplicate_of", TEXT),
    Column("subrequests", Integer),
    Column("refused", JSON),
    Column("warning", TEXT),
    Column("referrer_key", BigInteger),
    Column("no_item", TEXT),
    UniqueConstraint("task", "page_key", name="pages_by_key"),
    paging_index("pages_by_task"),
    Index("pages_by_url", "url_hash"),
    partial_index("pages_failed", "failed", "id", sqlite="failed = 1", postgresql="failed"),
    partial_index(
        "pages_failed_by_task", "task", "failed", "id", sqlite="failed = 1", postgresql="failed"
    ),
)

# In parts, so that no statement outgrows MySQL's max_allowed_packet. Part 0 has the headers.
bodies = table(
    "page_bodies",
    metadata,
    id_column(),
    *page_reference(),
    required("part", Integer),
    Column("headers", JSON),
    Column("coding", TEXT),
    required("data", BYTES),
    UniqueConstraint("task", "page_key", "part", name="page_bodies_by_key"),
)

# A row with `article_id` has no fields of its own. It points at a row of a plug-in's table, and its
# negative `position` says which table: see `storage.ItemTable`.
items = table(
    "items",
    metadata,
    id_column(),
    *page_reference(),
    required("position", Integer),
    required("url", TEXT),
    required("stage", TEXT),
    required("fetched_at", Instant),
    Column("article_id", BigInteger),
    required("meta", JSON),
    required("fields", JSON),
    Column("duplicate_of", TEXT),
    UniqueConstraint("task", "page_key", "position", name="items_by_key"),
    paging_index("items_by_task"),
    partial_index(
        "items_by_article",
        "article_id",
        "id",
        sqlite="article_id IS NOT NULL",
        postgresql="article_id IS NOT NULL",
    ),
)

# The first page that showed a body, a sentence or a notice. The id is a hash of that and its task.
fingerprints = table(
    "page_fingerprints",
    metadata,
    Column(
        "id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True, autoincrement=False
    ),
    *page_reference(),
    required("fetched_at", Instant),
    Column("data", TEXT),
)

tasks = table(
    "tasks",
    metadata,
    Column("id", name_type(255), primary_key=True),
    required("state", name_type(16)),
    Column("queue", name_type(255)),
    Column("site", name_type(255)),
    required("spider", TEXT),
    required("submitted_at", Instant),
    Column("started_at", Instant),
    Column("finished_at", Instant),
    *(required(name, BigInteger) for name in ("fetched", "failed", "skipped", "pending", "items")),
    Column("note", TEXT),
    required("stages", JSON),
    required("counts", JSON),
    required("options", JSON),
    Column("left_out", JSON),  # null if the task ended before links that it left out were kept
    Column("first_seeds", JSON),
    Index("tasks_by_end", "finished_at", "id"),
    Index("tasks_by_time", "submitted_at", "id"),
    Index("tasks_by_queue", "queue", "submitted_at", "id"),
    Index("tasks_by_site", "site", "submitted_at", "id"),
)

# What a task, or all rounds of a repeating one, did not fetch on one top domain: see `left_out.py`.
left_out = table(
    "left_out_links",
    metadata,
    id_column(),
    required("domain_hash", BigInteger),
    required("series", name_type(255)),
    required("written_at", Instant),
    required("is_whole", Boolean),
    Column("scope", JSON),
    required("links", BYTES),
    UniqueConstraint("domain_hash", "series", name="left_out_links_by_domain"),
)

overflow = table(
    "frontier_overflow",
    metadata,
    id_column(),
    required("chunk", name_type(700)),
    required("part", Integer),
    required("task", name_type(255)),
    required("data", BYTES),
    UniqueConstraint("chunk", "part", name="frontier_overflow_by_chunk"),
    Index("frontier_overflow_by_task", "task"),
)
