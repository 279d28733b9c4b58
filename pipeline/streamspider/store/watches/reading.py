"""Reads watches and their changes, in flat memory, also while a look writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, select

from streamspider.errors import UnknownNameError
from streamspider.model import Change, ChangeKind
from streamspider.store.database import AnyRow
from streamspider.store.results import MAX_SEARCH_LIMIT, Found
from streamspider.store.store import Store
from streamspider.store.values import clean, from_json, short_hash
from streamspider.store.watches.fields import SIZE, fields_of
from streamspider.store.watches.tables import changes, present, watches

_ROWS = 500
_CHARACTERS = 4 * 2**20  # of items in one query, unless a single change has more
_CHANGE = changes.c


@dataclass(frozen=True, slots=True)
class Watch:
    name: str
    cursor: int  # of its last change
    looks: int
    last_look: str | None
    looked_at: datetime | None
    warning: str | None


class Changes:
    """`look` is the id of one task or round. An unknown watch raises UnknownNameError."""

    def __init__(self, store: Store) -> None:
        self._database = store.database

    def watches(self) -> list[Watch]:
        return [_watch(row) for row in self._database.rows(select(watches).order_by("name"))]

    def find(self, name: str) -> Watch | None:
        rows = self._database.rows(select(watches).where(watches.c.name == clean(name)))
        return _watch(rows[0]) if rows else None

    def watch(self, name: str) -> Watch:
        if found := self.find(name):
            return found
        names = ", ".join(one.name for one in self.watches()[:20])
        advice = f"there are: {names}" if names else "start one with `crawl --watch NAME`"
        raise UnknownNameError(f'no watch is named "{name}"; {advice}')

    def oldest_first(
        self,
        watch: str,
        *,
        after: int = 0,
        since: datetime | None = None,
        stage: str | None = None,
        look: str | None = None,
        key: str | None = None,
    ) -> Iterator[Change]:
        """Past the cursor `after`, and from `since` on. Those added meanwhile are left out."""
        last = self.watch(watch).cursor
        wanted = _wanted(watch, stage=stage, look=look, key=key)
        if since is not None:
            wanted.append(_CHANGE.changed_at >= since)
        return self._walk(watch, wanted, min(max(after, 0), last), last)

    def newest_first(
        self,
        watch: str,
        *,
        before: int | None = None,
        limit: int = 50,
        kind: ChangeKind | None = None,
        look: str | None = None,
        key: str | None = None,
    ) -> Found[Change]:
        """Large changes come fewer than `limit` at a time."""
        last = self.watch(watch).cursor
        last = last if before is None else min(max(before - 1, 0), last)
        limit = min(max(limit, 1), MAX_SEARCH_LIMIT)
        wanted = _wanted(watch, kind=kind, look=look, key=key)
        query = _sizes(*wanted, _CHANGE.serial <= last)
        sizes = self._database.rows(query.order_by(_CHANGE.serial.desc()).limit(limit + 1))
        found = self._read(watch, next(_in_portions(sizes[:limit]), []))[::-1]
        return Found(found, found[-1].cursor if len(sizes) > len(found) > 0 else None)

    def latest(self, watch: str, *, stage: str | None = None) -> Iterator[Change]:
        """The last change of each item that was present at the call, oldest first."""
        return self._latest(watch, stage, self.watch(watch).cursor)

    def count_present(self, watch: str) -> int:
        query = select(func.count()).where(present.c.watch == clean(watch))
        return int(self._database.rows(query)[0][0])

    def _latest(self, watch: str, stage: str | None, last: int) -> Iterator[Change]:
        item, after = present.c, 0
        query = select(item.serial, item.url).where(item.watch == clean(watch))
        query = query.order_by(item.serial).limit(_ROWS)
        while True:
            urls = {
                row.serial: row.url for row in self._database.rows(query.where(item.serial > after))
            }
            if self.watch(watch).cursor != last:
                break
            if not urls:
                return
            wanted = [*_wanted(watch, stage=stage), _CHANGE.serial.in_(urls)]
            for change in self._walk(watch, wanted, after, max(urls)):
                yield replace(change, url=urls[change.cursor])  # an item may move unchanged
            after = max(urls)
        # A look has changed the present since the call, so the rest comes from the history.
        yield from self.present_at(watch, last, after=after, stage=stage)

    def present_at(
        self, watch: str, last: int, *, after: int = 0, stage: str | None = None
    ) -> Iterator[Change]:
        """As `latest` was at the cursor `last`, from the cursor `after` on."""
        later = changes.alias("later").c
        is_outdated = exists().where(
            later.watch == _CHANGE.watch,
            later.key_hash == _CHANGE.key_hash,
            later.serial > _CHANGE.serial,
            later.serial <= last,
        )
        wanted = [*_wanted(watch, stage=stage), _CHANGE.kind != "gone", ~is_outdated]
        return self._walk(watch, wanted, after, last)

    def _walk(
        self, watch: str, wanted: Sequence[ColumnElement[bool]], after: int, last: int
    ) -> Iterator[Change]:
        query = _sizes(*wanted, _CHANGE.serial <= last).order_by(_CHANGE.serial).limit(_ROWS)
        while after < last:
            sizes = self._database.rows(query.where(_CHANGE.serial > after))
            for serials in _in_portions(sizes):
                yield from self._read(watch, serials)
            after = sizes[-1].serial if len(sizes) == _ROWS else last

    def _read(self, watch: str, serials: Sequence[int]) -> list[Change]:
        query = select(changes).where(*_wanted(watch), _CHANGE.serial.in_(serials))
        return [_change(row) for row in self._database.rows(query.order_by(_CHANGE.serial))]


def _wanted(
    watch: str,
    *,
    stage: str | None = None,
    kind: str | None = None,
    look: str | None = None,
    key: str | None = None,
) -> list[ColumnElement[bool]]:
    given = {"watch": watch, "stage": stage, "kind": kind, "task": look, "item_key": key}
    wanted = [_CHANGE[name] == clean(value) for name, value in given.items() if value is not None]
    return wanted if key is None else [*wanted, _CHANGE.key_hash == short_hash(clean(key))]


def _sizes(*wanted: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return select(_CHANGE.serial, SIZE).where(*wanted)


def _in_portions(sizes: Sequence[AnyRow]) -> Iterator[list[int]]:
    serials: list[int] = []
    total = 0
    for serial, size in sizes:
        if serials and total + size > _CHARACTERS:
            yield serials
            serials, total = [], 0
        serials.append(serial)
        total += size
    if serials:
        yield serials


def _watch(row: AnyRow) -> Watch:
    return Watch(row.name, row.changes, row.looks, row.last_look, row.looked_at, row.warning)


def _change(row: AnyRow) -> Change:
    before, after = (None if one is None else from_json(one) for one in fields_of(row))
    return Change(
        watch=row.watch,
        cursor=row.serial,
        change=row.kind,
        url=row.url,
        key=row.item_key,
        at=row.changed_at,
        before=before,
        after=after,
        stage=row.stage,
        task=row.task,
        reason=row.reason or "",
        meta=from_json(row.meta) if row.meta else {},
    )
