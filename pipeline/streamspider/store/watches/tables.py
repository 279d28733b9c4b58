"""The tables of watches. Any change here needs a step in `migrations.py`."""

from __future__ import annotations

from sqlalchemy import BigInteger, Boolean, Column, Index, MetaData, UniqueConstraint

from streamspider.store.columns import (
    BYTES,
    JSON,
    TEXT,
    Instant,
    id_column,
    name_type,
    required,
    table,
)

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
    Column("look", name_type(255)),  # the task of the last look that has begun
    Column("progress", JSON),  # of that look: a `state.Progress`
    Column("reach", TEXT),  # a hash of the options that decide which pages a look reaches
    Column("comparing", TEXT),  # and one of its keys and ignored fields
    Column("accepted", Boolean),  # the next look holds nothing back
    Column("asks_all", Boolean),  # the next look leaves no page for a later one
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
    Column("packed", BYTES),  # in place of those two: see `fields.py`
    Column("unpacked_size", BigInteger),
    Column("reason", TEXT),
    Column("meta", JSON),  # of its page; not compared
    UniqueConstraint("watch", "serial", name="watch_changes_by_serial"),
    Index("watch_changes_by_key", "watch", "key_hash", "serial"),
    Index("watch_changes_by_time", "watch", "changed_at"),
    Index("watch_changes_by_look", "watch", "task", "serial"),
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
    Column("identity", BigInteger),  # this and the next two are those of its sighting
    Column("digest", BigInteger),
    Column("page_key", BigInteger),
    Index("watch_items_by_key", "watch", "key_hash"),
    UniqueConstraint("watch", "identity", name="watch_items_by_identity"),
    Index("watch_items_by_serial", "watch", "serial"),
)

# Each page that the watch knows. A look that finds it unchanged only updates this row.
known_pages = table(
    "watch_pages",
    metadata,
    id_column(),
    required("watch", name_type(255)),
    required("page_key", BigInteger),
    required("url", TEXT),
    required("url_hash", BigInteger),
    required("stage", TEXT),
    required("depth", BigInteger),
    required("is_seed", Boolean),
    Column("entry", TEXT),  # by which it is asked for directly, unless that holds a secret
    required("look", name_type(255)),  # the last that reached it
    required("state", name_type(16)),  # a `state.PageState`
    Column("detail", TEXT),  # its error, or where it redirects to
    required("asked_at", Instant),
    Column("changed_at", Instant),  # None if it has never been read
    Column("stored_by", name_type(255)),  # the last look that has its row in `pages`
    required("has_led", Boolean),  # to other pages, ever
    required("misses", BigInteger),  # looks in a row in which it was not found, or failed unread
    required("excused", Boolean),  # its failure is known to hide nothing
    Column("recall", BYTES),  # a `watch.recall.Recall`
    Column("comparison", JSON),  # with other pages, which decides which links are left out
    Column("pace", JSON),  # a `watch.revisit.pace.Pace`
    required("is_left", Boolean),  # its last look did not ask for it; `detail` says why
    UniqueConstraint("watch", "page_key", name="watch_pages_by_key"),
    Index("watch_pages_by_url", "watch", "url_hash"),
    Index("watch_pages_by_state", "watch", "state", "page_key"),
    Index("watch_pages_by_depth", "watch", "depth", "page_key"),
)

# Under `--revisit adaptive`: what each sitemap said when it was last read.
lastmods = table(
    "watch_lastmods",
    metadata,
    id_column(),
    required("watch", name_type(255)),
    required("page_key", BigInteger),  # of the sitemap
    required("url_hash", BigInteger),
    required("lastmod", TEXT),
    Index("watch_lastmods_by_page", "watch", "page_key"),
    Index("watch_lastmods_by_url", "watch", "url_hash"),
)

# The items that each page gave when it was last read.
sightings = table(
    "watch_sightings",
    metadata,
    id_column(),
    required("watch", name_type(255)),
    required("page_key", BigInteger),
    required("position", BigInteger),
    required("identity", BigInteger),  # a hash of its stage and key
    required("digest", BigInteger),  # of what is compared
    required("stage", TEXT),
    required("item_key", TEXT),
    required("known_by", name_type(16)),  # a `state.KnownBy`
    Column("lacks", TEXT),  # a field of its key that it does not have
    required("url", TEXT),
    required("comparing", JSON),  # what was left out of its digest
    required("meta", JSON),
    Column("fields", BYTES),  # compressed JSON, until the change with this serial has them
    Column("earlier", BYTES),  # likewise: as it was stored before the watch knew it
    Column("serial", BigInteger),
    UniqueConstraint("watch", "page_key", "position", name="watch_sightings_by_page"),
    Index("watch_sightings_by_identity", "watch", "identity"),
)
