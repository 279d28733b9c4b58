"""Finds each page's original, in the transaction that stores the page.

A fingerprint belongs to the first page that shows it, and a page has a fixed number of them. Their
unique key settles a race: the loser's transaction runs again, and finds the winner.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from streamspider.extract.copies import digest, is_near
from streamspider.model import Json, Likeness, Page, Record
from streamspider.store.page_lookup import PageId
from streamspider.store.statements import BulkInsert, Values, rows_among
from streamspider.store.tables import fingerprints, pages
from streamspider.store.values import from_json, in_groups, to_json
from streamspider.store.withdrawal import withdraw

_NOTICE_ADDRESSES = 5  # at so many, a short text is a notice
_add = BulkInsert(fingerprints)
_replace = BulkInsert(fingerprints, key=("id",))
_PRESENT = "SELECT id FROM page_fingerprints WHERE id"
# A page that has been fetched again since, or has failed, no longer vouches for its fingerprint.
_HOLDERS = select(fingerprints, pages.c.url, pages.c.duplicate_of).outerjoin(
    pages,
    (pages.c.task == fingerprints.c.task)
    & (pages.c.page_key == fingerprints.c.page_key)
    & (pages.c.fetched_at == fingerprints.c.fetched_at)
    & pages.c.error.is_(None),
)


@dataclass
class Comparison:
    """What a page turned out to be, beside those before it."""

    duplicate_of: str | None = None
    is_notice: bool = False
    withdrawn: list[Json] = field(default_factory=list)  # its task's earlier pages with the notice
    reordered: set[str] = field(default_factory=set)  # links whose filters another link has


class _Holder(NamedTuple):
    page: PageId
    fetched_at: datetime
    data: str | None
    url: str | None  # None if it no longer vouches
    duplicate_of: str | None


class _Marks(NamedTuple):
    body: int | None
    probes: Sequence[int]
    notice: Sequence[int]
    filters: dict[str, int]


def _marks(page: Page, likeness: Likeness) -> _Marks:
    group, notice = likeness.group or page.task, likeness.notice
    # What a spider makes of a body may depend on its stage and metadata.
    asked = f"{page.task} {page.stage} {to_json(page.meta)}"
    return _Marks(
        None if likeness.body is None else digest(f"body {asked} {likeness.body}"),
        [digest(f"sentence {group} {probe}") for probe in likeness.probes],
        [digest(f"notice {group} {notice} {n}") for n in range(_NOTICE_ADDRESSES)]
        if notice
        else (),
        {link: digest(f"filters {page.task} {one}") for link, one in likeness.filters.items()},
    )


class Comparer:
    """For one run of one transaction."""

    def __init__(self, connection: Connection, records: Sequence[Record]) -> None:
        self._connection = connection
        self._marked = [(one, _marks(one.page, one.likeness)) for one in records if one.likeness]
        self._holders: dict[int, _Holder] = {}
        self._claims: dict[int, Values] = {}
        self._withdrawn: list[tuple[_Holder, Page]] = []
        wanted: list[int] = []
        for _, marks in self._marked:
            wanted += filter(None, (marks.body, *marks.probes, *marks.notice))
            wanted += marks.filters.values()
        for group in in_groups(wanted):
            if ids := [row[0] for row in rows_among(connection, _PRESENT, group)]:
                for row in connection.execute(_HOLDERS.where(fingerprints.c.id.in_(ids))):
                    self._holders[row.id] = _Holder(
                        (row.task, row.page_key),
                        row.fetched_at,
                        row.data,
                        row.url,
                        row.duplicate_of,
                    )
        self._stored = set(self._holders)

    def compare(self) -> dict[PageId, Comparison]:
        """Leaves out the pages of which there is nothing to say."""
        found, nothing = {}, Comparison()
        for record, marks in self._marked:
            has_only_body = not (marks.probes or marks.notice or marks.filters)
            if has_only_body and marks.body is not None and marks.body not in self._holders:
                self._claim(marks.body, record.page, None)  # most pages of a plain crawl
            elif (comparison := self._compare(record, marks)) != nothing:
                found[record.page.task, record.page.key] = comparison
        claims = sorted(self._claims.items())
        _add(self._connection, [row for id, row in claims if id not in self._stored])
        _replace(self._connection, [row for id, row in claims if id in self._stored])
        return found

    def withdraw_notices(self) -> None:
        """Comes last, since some of those pages may be in this very batch."""
        for holder, failure in self._withdrawn:
            entry = from_json(holder.data or "{}")["entry"]
            withdraw(
                self._connection, holder.page, holder.fetched_at, replace(failure, entry=entry)
            )

    def _compare(self, record: Record, marks: _Marks) -> Comparison:
        page, likeness, found = record.page, record.likeness, Comparison()
        assert likeness
        for link, mark in marks.filters.items():
            if (holder := self._holders.get(mark)) is None:
                self._claim(mark, page, link)
            elif holder.data != link:
                found.reordered.add(link)
        same = self._original(marks.body, page)
        # A site that shows its home page at any address has copies, and no wall.
        if marks.notice and not (same and same.rstrip("/").count("/") == 2):
            self._count_notice(record, marks.notice, found)
            if found.is_notice:
                return found
        found.duplicate_of = same or self._near_original(likeness, marks.probes, page)
        if not same and marks.body is not None:
            self._claim(marks.body, page, None, found.duplicate_of)
        if marks.probes and not found.duplicate_of:
            sentences = to_json(likeness.sentences)
            for mark in marks.probes:
                if not self._original(mark, page):
                    self._claim(mark, page, sentences)
        return found

    def _original(self, mark: int | None, page: Page) -> str | None:
        holder = None if mark is None else self._holders.get(mark)
        if holder is None or holder.url is None or page.url in (holder.url, holder.duplicate_of):
            return None
        return holder.duplicate_of or holder.url

    def _near_original(self, likeness: Likeness, probes: Sequence[int], page: Page) -> str | None:
        for mark in probes:
            if original := self._original(mark, page):
                theirs = [(*one,) for one in from_json(self._holders[mark].data or "[]")]
                if is_near(likeness.sentences, theirs):
                    return original
        return None

    def _count_notice(self, record: Record, marks: Sequence[int], found: Comparison) -> None:
        """Each address takes one of the marks. The last one says that the notice is known."""
        page, likeness = record.page, record.likeness
        assert likeness
        if (failure := likeness.as_notice) is None:
            return
        if marks[-1] not in self._holders:
            for mark in marks[:-1]:
                holder = self._holders.get(mark)
                if not holder or from_json(holder.data or "{}")["address"] == likeness.address:
                    data = {"address": likeness.address, "entry": failure.entry, **likeness.counted}
                    self._claim(mark, page, to_json(data))
                    return
            self._claim(marks[-1], page, None)
            for holder in (self._holders[mark] for mark in marks[:-1]):
                if holder.url:
                    self._withdrawn.append((holder, failure))
                    if holder.page[0] == page.task:
                        found.withdrawn.append(from_json(holder.data or "{}"))
        found.is_notice = True

    def _claim(self, mark: int, page: Page, data: str | None, original: str | None = None) -> None:
        self._holders[mark] = _Holder(
            (page.task, page.key), page.fetched_at, data, page.url, original
        )
        self._claims[mark] = {
            "id": mark,
            "task": page.task,
            "page_key": page.key,
            "fetched_at": page.fetched_at,
            "data": data,
        }
