"""What ended tasks did not fetch, in one row for each top domain, so that a URL finds its rows.

All rounds of a repeating task share their rows, and a round writes only those that it changes.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, LargeBinary, func, literal, select

from streamspider.model import ROUND_MARK, TaskStatus, Unfetched, UnfetchedUrl
from streamspider.policy.scope import domain_of_mark
from streamspider.store.database import Database
from streamspider.store.statements import BulkInsert, Values
from streamspider.store.sweeping import has_none
from streamspider.store.tables import left_out, pages, tasks
from streamspider.store.values import from_json, in_groups, short_hash, to_json

_URL = struct.Struct(">qqI10s")  # its key, its referrer's or 0, the time, and its rule
_MOST_OF_ROUNDS = 5000  # in one row; the oldest go
_ROWS_READ = 100
_ANY_DOMAIN = ""  # the row of a task whose scope is not kept
_column = left_out.c
_put = BulkInsert(left_out, key=("domain_hash", "series"))


class Kept(NamedTuple):
    series: str  # a task, or a repeating task
    rule: str
    referrer: int | None
    at: datetime  # when the task ended, or the first round that left it out for this reason


class Scope(NamedTuple):
    series: str
    marks: frozenset[str]  # those on one top domain
    is_whole: bool


def series_of(task: str) -> str:
    return task.partition(ROUND_MARK)[0]


def is_unneeded() -> ColumnElement[bool]:
    """True of a row whose task is gone. While a round is left, the rows with its scope stay."""
    has_no_round = has_none(tasks.c.id, *rounds_of(_column.series))
    is_gone = has_none(tasks.c.id, tasks.c.id == _column.series)
    return is_gone & (_column.scope.is_(None) | has_no_round)


def rounds_of(series: str | ColumnElement[str]) -> tuple[ColumnElement[bool], ...]:
    return tasks.c.id > series + ROUND_MARK, tasks.c.id < series + chr(ord(ROUND_MARK) + 1)


def keep(connection: Connection, task: TaskStatus, unfetched: Unfetched) -> None:
    series, ended = series_of(task.id), task.finished_at or task.submitted_at
    urls: dict[int, list[UnfetchedUrl]] = {}
    marks: dict[int, list[str]] = {}
    for url in unfetched.urls:
        urls.setdefault(short_hash(url.domain), []).append(url)
    for mark in sorted(unfetched.scope or ()):
        marks.setdefault(short_hash(domain_of_mark(mark)), []).append(mark)
    if unfetched.scope is None or not (marks or unfetched.is_whole):
        marks[short_hash(_ANY_DOMAIN)] = []
    domains = sorted({*urls, *marks})
    earlier = dict(_rows_of(connection, series, domains)) if series != task.id else {}
    rows = []
    for domain in domains:
        old = earlier.get(domain, {})
        row = {
            "scope": to_json(marks[domain]) if domain in marks else old.get("scope"),
            "links": _merged(old.get("links", b""), urls.get(domain, ()), ended),
        }
        if row != old:
            # One round does not meet all links, since it does not read what is unchanged.
            about = {"written_at": ended, "is_whole": unfetched.is_whole and series == task.id}
            rows.append({"domain_hash": domain, "series": series, **about, **row})
    _put(connection, rows)


def _rows_of(
    connection: Connection, series: str, domains: list[int]
) -> Iterator[tuple[int, Values]]:
    query = select(_column.domain_hash, _column.scope, _column.links).where(
        _column.series == series
    )
    for some in in_groups(domains):
        for domain, scope, links in connection.execute(query.where(_column.domain_hash.in_(some))):
            yield domain, {"scope": scope, "links": links}


def _merged(old: bytes, urls: Sequence[UnfetchedUrl], at: datetime) -> bytes:
    known = {fields[0]: fields for fields in _URL.iter_unpack(old)}
    for key, _, name, referrer in urls:
        if key not in known or _name(known[key][-1]) != name:
            known.pop(key, None)
            known[key] = key, referrer or 0, int(at.timestamp()), name.encode()
    newest = list(known.values())[-max(len(urls), _MOST_OF_ROUNDS) :]
    return b"".join(_URL.pack(*fields) for fields in newest)


def _name(rule: bytes) -> str:
    return rule.rstrip(b"\0").decode()


class LeftOutRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_url(self, key: int, domain: str) -> list[Kept]:
        """Newest first."""
        place = func.pg_catalog.position if self._database.kind == "postgresql" else func.instr
        has_it = place(_column.links, literal(key.to_bytes(8, signed=True), LargeBinary)) > 0
        query = select(_column.series, _column.links).where(
            _column.domain_hash == short_hash(domain), has_it
        )
        rows = self._database.rows(query.order_by(_column.written_at.desc()).limit(_ROWS_READ))
        return [
            Kept(series, _name(rule), referrer or None, datetime.fromtimestamp(at, UTC))
            for series, links in rows
            for its_key, referrer, at, rule in _URL.iter_unpack(links)
            if its_key == key
        ]

    def scopes(self, domain: str) -> list[Scope]:
        """Of the newest tasks that had some of this top domain in scope."""
        query = select(_column.series, _column.scope, _column.is_whole).where(
            _column.domain_hash == short_hash(domain), _column.scope.is_not(None)
        )
        rows = self._database.rows(query.order_by(_column.written_at.desc()).limit(_ROWS_READ))
        return [Scope(name, frozenset(from_json(marks)), whole) for name, marks, whole in rows]

    def task_without_scope(self) -> str | None:
        """One that has ended, and may have had any URL in scope."""
        if unkept := self.scopes(_ANY_DOMAIN):
            return unkept[0].series
        oldest = select(tasks.c.id, tasks.c.left_out).order_by(tasks.c.submitted_at).limit(1)
        return next((id for id, kept in self._database.rows(oldest) if kept is None), None)

    def newest_of(self, series: str) -> str:
        """The task itself, or the last of its rounds that has ended."""
        query = select(func.max(tasks.c.id)).where(*rounds_of(series))
        found: str | None = self._database.rows(query)[0][0]
        return found or series

    def has_all_pages(self, task: TaskStatus) -> bool:
        """False if some are pruned, or are from a release that noted no links."""
        is_old = (pages.c.depth > 0) & pages.c.referrer_key.is_(None)
        its = select(pages.c.id).where(pages.c.task == task.id)
        count = self._database.rows(select(func.count()).select_from(its.subquery()))[0][0]
        is_there = count >= task.fetched + task.failed
        return is_there and not self._database.rows(its.where(is_old).limit(1))
