"""The hook by which a plug-in keeps tables of its own in the store."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, MetaData, Table

from streamspider.model import Attachment, Json
from streamspider.plugins import hooks
from streamspider.store import tables
from streamspider.store.watches import tables as watch_tables

if TYPE_CHECKING:
    from streamspider.store.database import AnyRow
    from streamspider.store.page_lookup import PageId
    from streamspider.store.statements import Values

    # Each attachment of one type in a batch, after the row of its page.
    Attached = Sequence[tuple[Values, Any]]


@dataclass(frozen=True, kw_only=True)
class ItemTable:
    """A table whose rows are read, searched and exported as items.

    Several pages may lead to one row. Each gets a row in `items` that points at it, a reader meets
    it once, and it is not pruned while one of them is left.
    """

    table: Table
    position: int  # of the rows in `items` that point here: negative, and no other table's
    attachment: type[Attachment]  # a page has at most one
    write: Callable[[Connection, Attached], Mapping[PageId, int]]  # gives the id of each page's row
    fields: Callable[[AnyRow], Json]
    searched: Sequence[ColumnElement[str]]
    searched_json: Sequence[ColumnElement[str]] = ()  # objects, whose values are searched
    date: ColumnElement[Any] | None = None  # by which a site's items are listed; never null
    # Fields that came with a later release. An export puts them last, so that no column moves.
    added_fields: Callable[[AnyRow], Json] = lambda row: {}
    # Called with the id of a row that is deleted because it should never have been stored.
    forget: Callable[[Connection, int], object] = lambda connection, id: None

    @property
    def is_pointed_at(self) -> ColumnElement[bool]:
        """Joins this table with `items`."""
        item = tables.items.c
        return (item.article_id == self.table.c.id) & (item.position == self.position)


@dataclass(frozen=True, kw_only=True)
class Storage:
    """Its writers run in the page's transaction. That may be repeated, so they are idempotent."""

    metadata: MetaData  # created with a new store; an existing one needs `steps`
    # Its part of each step in `migrations.py`, by the version that the step reaches.
    steps: Mapping[int, Callable[[Connection], None]] = field(default_factory=dict)
    item_tables: Sequence[ItemTable] = ()
    # For the attachments that are not items.
    writers: Mapping[type[Attachment], Callable[[Connection, Attached], None]] = field(
        default_factory=dict
    )
    # By the name under which `prune` counts their rows. Each has `id` and `fetched_at`.
    pruned: Mapping[str, Table] = field(default_factory=dict)


def storages() -> list[Storage]:
    return hooks("storage")


def item_tables() -> list[ItemTable]:
    return [one for storage in storages() for one in storage.item_tables]


def all_tables() -> list[Table]:
    """The core's and the plug-ins'."""
    groups = [tables.metadata, watch_tables.metadata, *(storage.metadata for storage in storages())]
    return sorted(
        (one for group in groups for one in group.tables.values()), key=attrgetter("name")
    )
