"""Writes a batch of records in one transaction. This is the hot path."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete
from sqlalchemy.exc import StatementError

from streamspider.errors import InputError, StoreUnavailableError
from streamspider.model import Attachment, Page, Record
from streamspider.store.copies import Comparer, Comparison
from streamspider.store.database import Database, RefusedError
from streamspider.store.page_lookup import PageId, rows_of_pages
from streamspider.store.rows import body_rows, item_row, page_row
from streamspider.store.statements import BulkInsert, Values
from streamspider.store.storage import storages
from streamspider.store.tables import bodies, items, pages
from streamspider.store.values import clean

# Raised by the database, or on the way to it by a value that cannot be encoded.
_REFUSALS = (RefusedError, StatementError, TypeError, ValueError, OverflowError, RecursionError)

# A plain insert, so that a page which another writer has just added makes this one look again.
_add_pages = BulkInsert(pages)
_add_bodies = BulkInsert(bodies)
# Rows keep their ids, so that an export under way meets each of them once.
_replace_pages = BulkInsert(pages, key=("task", "page_key"))
_put_items = BulkInsert(items, key=("task", "page_key", "position"))
_SUCCEEDED = "task, page_key, NOT failed AND redirect_to IS NULL"
_DROP_BODY = delete(bodies).where(
    bodies.c.task == bindparam("task"), bodies.c.page_key == bindparam("key")
)
_DROP_PAGE = delete(pages).where(
    pages.c.task == bindparam("task"), pages.c.page_key == bindparam("key")
)
_DROP_FURTHER_ITEMS = delete(items).where(
    items.c.task == bindparam("task"),
    items.c.page_key == bindparam("key"),
    items.c.position >= bindparam("kept"),
)


class Written(NamedTuple):
    refused: dict[PageId, str]  # the errors of pages that are stored as failures instead
    compared: dict[PageId, Comparison]


def write(database: Database, records: Sequence[Record]) -> Written:
    refused, compared = written = Written({}, {})
    if not records or _try_write(database, records, compared) is None:
        return written
    hopeless = None
    for record in records:
        if (reason := _try_write(database, [record], compared)) is None:
            continue
        page = record.page
        error = refused[page.task, page.key] = f"the store refused this page: {reason}"
        bare = Page(page.task, page.key, page.url[:65536], page.fetched_at, error=error)
        fuller = replace(page, error=error, title=None, headers=(), body=None)
        if _try_write(database, [Record(fuller)], compared) is not None:
            hopeless = _try_write(database, [Record(bare)], compared) or hopeless
    if hopeless:
        raise StoreUnavailableError(
            f"the store refuses even the record of a failure ({hopeless}):"
            " check the constraints and triggers on its pages table"
        )
    return written


def _try_write(
    database: Database, records: Sequence[Record], compared: dict[PageId, Comparison]
) -> str | None:
    """None if they are stored, else why their content is refused."""
    try:
        compared |= database.transact(_Batch(records).write)
    except InputError:
        raise
    except _REFUSALS as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return None


def _is_success(page: Page) -> bool:
    return page.error is None and page.redirect_to is None


class _Batch:
    """Bodies are compressed before the transaction starts, to keep its locks short."""

    def __init__(self, records: Iterable[Record]) -> None:
        latest: dict[PageId, Record] = {}
        for record in records:
            page = record.page
            earlier = latest.get((page.task, page.key))
            if earlier and earlier.is_stored and _is_success(earlier.page) and not record.is_stored:
                continue
            if earlier is None or page.error is None or not _is_success(earlier.page):
                latest[page.task, page.key] = record
        self._prepared = [
            (page_id, record, page_row(record.page), body_rows(record.page))
            for page_id, record in latest.items()
            if record.is_stored
        ]
        self._unchanged = [record for record in latest.values() if not record.is_stored]
        self._ids = list(latest)

    def write(self, connection: Connection) -> dict[PageId, Comparison]:
        stored = rows_of_pages(connection, _SUCCEEDED, "pages", self._ids, lock=True)
        succeeded = {(task, key): success for task, key, success in stored}
        comparer = Comparer(connection, [record for _, record, _, _ in self._prepared])
        compared = comparer.compare()
        new: list[Values] = []
        replaced: list[Values] = []
        stale: list[Values] = []
        parts: list[Values] = []
        kept: list[tuple[Record, Values]] = []
        noted = list(self._unchanged)
        for page_id, record, row, body in self._prepared:
            if comparison := compared.get(page_id):
                record = _as_compared(record, comparison)
                row = page_row(record.page)
            if page_id not in succeeded:
                new.append(row)
            elif row["failed"] and succeeded[page_id]:
                continue
            else:
                replaced.append(row)
                stale.append({"task": page_id[0], "key": page_id[1], "kept": len(record.items)})
            parts += body
            if record.items or record.attachments:
                kept.append((record, row))
            if record.note:
                noted.append(record)
        _add_pages(connection, new)
        if replaced:
            _replace_pages(connection, replaced)
            connection.execute(_DROP_BODY, stale)
            connection.execute(_DROP_FURTHER_ITEMS, stale)
        _add_bodies(connection, parts)
        _write_kept(connection, kept)
        comparer.withdraw_notices()
        if noted:
            from streamspider.store.watches.noting import write_notes

            write_notes(connection, noted, compared)
            _drop_outdated(connection, self._unchanged, succeeded)
        return compared


def _drop_outdated(
    connection: Connection, unchanged: Sequence[Record], succeeded: Mapping[PageId, bool]
) -> None:
    """The failure or redirect that this task had stored for a page, before it proved unchanged."""
    ids = ((one.page.task, one.page.key) for one in unchanged if _is_success(one.page))
    if stale := [
        {"task": task, "key": key} for task, key in ids if not succeeded.get((task, key), 1)
    ]:
        connection.execute(_DROP_PAGE, stale)
        connection.execute(_DROP_BODY, stale)


def _as_compared(record: Record, comparison: Comparison) -> Record:
    likeness, original = record.likeness, comparison.duplicate_of
    assert likeness
    if comparison.is_notice and likeness.as_notice:
        return Record(likeness.as_notice)
    found = record.items
    if likeness.sentences:  # a built-in spider's, so the field is not a user's own
        found = [{**item, "duplicate_of": original} for item in found]
    return replace(record, page=replace(record.page, duplicate_of=original), items=found)


def _write_kept(connection: Connection, kept: Sequence[tuple[Record, Values]]) -> None:
    pointers = _write_attachments(connection, kept)
    rows: list[Values] = []
    for record, page in kept:
        for position, ids in pointers.items():
            if (id := ids.get((page["task"], page["page_key"]))) is not None:
                rows.append(item_row(page, position, {}, id))
        source = {**page, "url": clean(record.items_from)} if record.items_from else page
        rows += (item_row(source, at, fields) for at, fields in enumerate(record.items))
    _put_items(connection, rows)


def _write_attachments(
    connection: Connection, kept: Sequence[tuple[Record, Values]]
) -> dict[int, Mapping[PageId, int]]:
    """Returns, by the position of each item table, the id of each page's row in it."""
    by_type: dict[type[Attachment], list[tuple[Values, Attachment]]] = {}
    for record, page in kept:
        for one in record.attachments:
            by_type.setdefault(type(one), []).append((page, one))
    pointers = {}
    for storage in storages() if by_type else ():
        for table in storage.item_tables:
            if attached := by_type.pop(table.attachment, None):
                pointers[table.position] = table.write(connection, attached)
        for kind, writer in storage.writers.items():
            if attached := by_type.pop(kind, None):
                writer(connection, attached)
    if by_type:
        raise TypeError(f"no plug-in's storage takes a {next(iter(by_type)).__name__}")
    return pointers
