"""The tables of watches. Any change here needs a step in `migrations.py`."""

from __future__ import annotations

from sqlalchemy import BigInteger, Column, Index, MetaData, UniqueConstraint

from streamspider.store.columns import JSON, TEXT, Instant, id_column, name_type, required, table

metadata = MetaData()

watches = table(
    "watches",
    metadata,
    Column("name", name_type(255), primary_key=True),
    required("changes", BigInteger),  # the serial of its last change
    required("looks", BigInteger),
    Column("last_look", name_type(255)),  # the task of the last look that has ended
    Column("looked_at", Instant),
    Column("warning", TEXT),  # of that look
)

# Only ever appended to. A watch's serials have no gaps, and are committed in their order.
changes = table(
    "watch_changes",
    metadata,
    id_column(),
    required("watch", name_type(255)),
    required("serial", BigInteger),
    required("task", name_type(255)),
    required("kind", name_type(16)),
    required("stage", TEXT),
    required("item_key", TEXT),
    required("key_hash", BigInteger),  # `short_hash` of `item_key`
    required("url", TEXT),
    required("changed_at", Instant),
    Column("before_fields", JSON),
    Column("after_fields", JSON),
    Column("reason", TEXT),
    UniqueConstraint("watch", "serial", name="watch_changes_by_serial"),
    Index("watch_changes_by_key", "watch", "key_hash", "serial"),
    Index("watch_changes_by_time", "watch", "changed_at"),
)

# The items that are present. Each has the fields of its last change.
present = table(
    "watch_items",
    metadata,
    id_column(),
    required("watch", name_type(255)),
    required("key_hash", BigInteger),
    required("serial", BigInteger),
    required("url", TEXT),
    UniqueConstraint("watch", "key_hash", name="watch_items_by_key"),
    Index("watch_items_by_serial", "watch", "serial"),
)
