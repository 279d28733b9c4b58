"""Notes what a page gave to a look, in the page's own transaction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from streamspider.model import Page, Record
from streamspider.store.copies import Comparison
from streamspider.store.page_lookup import PageId, keys_by_task
from streamspider.store.statements import BulkInsert, Values
from streamspider.store.values import (
    clean,
    clean_optional,
    compress,
    from_json,
    short_hash,
    to_json,
)
from streamspider.store.watches.state import GIVING, PageNote, PageState
from streamspider.store.watches.tables import known_pages, lastmods, sightings, watches

_add_pages, _add_sightings = BulkInsert(known_pages), BulkInsert(sightings)
_add_lastmods = BulkInsert(lastmods)


def write_notes(
    connection: Connection, records: Sequence[Record], compared: dict[PageId, Comparison]
) -> None:
    """An unchanged page is compared with no other, so `compared` gets what it was before."""
    noted = {(one.page.task, one.page.key): one for one in records}
    for task, keys in keys_by_task(noted):
        pairs = [
            (record.page, record.note, record.is_stored)
            for record in (noted[task, key] for key in keys)
            if isinstance(record.note, PageNote)
        ]
        if _takes_notes(connection, pairs[0][1].watch, task):
            put_notes(connection, pairs, compared)


def _takes_notes(connection: Connection, watch: str, task: str) -> bool:
    """A worker that wakes after its lease is over must not touch what is being compared."""
    query = select(watches.c.look, watches.c.progress).where(watches.c.name == watch)
    row = connection.execute(query.with_for_update(read=True)).first()
    return bool(row and row.look == task and from_json(row.progress)["phase"] == "crawl")


def put_notes(
    connection: Connection,
    notes: Sequence[tuple[Page, PageNote, bool]],
    compared: dict[PageId, Comparison],
) -> None:
    """Pages of one watch, each with whether it is in `pages` too."""
    watch, known = notes[0][1].watch, known_pages.c
    query = select(known.page_key, known.id, known.comparison).where(
        known.watch == watch, known.page_key.in_([page.key for page, _, _ in notes])
    )
    before = {row.page_key: row for row in connection.execute(query)}
    new: list[Values] = []
    updates: dict[tuple[str, ...], list[Values]] = {}
    for page, note, is_stored in notes:
        values = _values(page, note, is_stored)
        if is_stored and note.state in GIVING:
            found = compared.get((page.task, page.key))
            values["comparison"] = found and to_json([found.duplicate_of, sorted(found.reordered)])
        if (row := before.get(page.key)) is None:
            new.append(_new_row(page, note) | values)
            continue
        updates.setdefault(tuple(values), []).append({**values, "row": row.id})
        if row.comparison and not is_stored and note.state in GIVING:
            original, reordered = from_json(row.comparison)
            compared[page.task, page.key] = Comparison(original, reordered=set(reordered))
    _add_pages(connection, new)
    for rows in updates.values():
        connection.execute(update(known_pages).where(known.id == bindparam("row")), rows)

    given = [(page, note.sightings) for page, note, _ in notes if note.sightings is not None]
    if stale := [page.key for page, _ in given if page.key in before]:
        connection.execute(
            delete(sightings).where(sightings.c.watch == watch, sightings.c.page_key.in_(stale))
        )
    rows = [
        one._asdict()
        | {"watch": watch, "page_key": page.key, "position": at, "serial": None}
        | {"fields": compress(to_json(one.fields).encode()), "meta": to_json(page.meta)}
        for page, found in given
        for at, one in enumerate(found)
    ]
    _add_sightings(connection, rows)
    for page, note, _ in notes:
        if note.lastmods is not None:
            _put_lastmods(connection, watch, page.key, note.lastmods)


def _put_lastmods(connection: Connection, watch: str, key: int, said: Mapping[int, str]) -> None:
    connection.execute(delete(lastmods).filter_by(watch=watch, page_key=key))
    sitemap = {"watch": watch, "page_key": key}
    _add_lastmods(connection, [sitemap | {"url_hash": url, "lastmod": said[url]} for url in said])


def _values(page: Page, note: PageNote, is_stored: bool) -> Values:
    values: dict[str, Any] = {
        "look": page.task,
        "state": note.state.value,
        "detail": clean_optional(note.detail),
        "is_left": note.is_left,
        "depth": page.depth,
        "is_seed": note.is_seed,
    }
    if not note.is_left:
        values["asked_at"] = page.fetched_at
    if note.pace is not None:
        values["pace"] = note.pace
    if note.entry is not None:
        values["entry"] = clean(note.entry)
    if note.state is PageState.READ:
        values["excused"] = False
    if note.state in GIVING:
        values["misses"] = 0
        if is_stored:
            values["stored_by"] = page.task
    if note.sightings is not None:
        values["changed_at"] = page.fetched_at
    if note.leads_on:
        values["has_led"] = True
    if note.recall is not None:
        values["recall"] = note.recall
    return values


def _new_row(page: Page, note: PageNote) -> Values:
    url = clean(page.url)
    return {
        **dict.fromkeys(("entry", "changed_at", "stored_by", "recall", "comparison", "pace")),
        "asked_at": page.fetched_at,
        "watch": note.watch,
        "page_key": page.key,
        "url": url,
        "url_hash": short_hash(url),
        "stage": clean(page.stage),
        "has_led": False,
        "misses": 0,
        "excused": False,
    }
