"""Deletes what old rounds have stored that found nothing new, a little at a time.

Such a *quiet* round has no item and no change. Its pages tell nothing that later ones do not.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from cachetools import LRUCache
from sqlalchemy import ColumnElement, Table, bindparam, func, select, true

from streamspider.errors import PageError
from streamspider.model import ROUND_MARK
from streamspider.store.database import Database
from streamspider.store.downloads import download_of
from streamspider.store.left_out import rounds_of, series_of
from streamspider.store.paging import oldest_first
from streamspider.store.prune import has_ended, is_unknown_to_watches, task_option
from streamspider.store.rows import read_page
from streamspider.store.sweeping import Remove, delete_group, has_none, remove_bodies, stretches
from streamspider.store.tables import fingerprints, items, pages, tasks
from streamspider.store.values import in_groups

# Of each repeating task, whatever their age: they are retried, and a new round is judged by them.
KEPT_ROUNDS = 20
# Of each URL. `why` shows as many, and a site's patience with a fruitless link counts fewer.
KEPT_VISITS = 20
# Rounds ask for a fruitless link at least each week. After this long, nothing links to it any more.
_GIVEN_UP = timedelta(days=15)
_ROWS_DELETED = 200
_URLS_CACHED = 20_000

_ENDING = pages.c.status, pages.c.failed, pages.c.verdict
_VISITS = (
    select(pages.c.id, pages.c.fetched_at, *_ENDING)
    .where(pages.c.url_hash == bindparam("url_hash"))
    .order_by(pages.c.id.desc())
    .limit(KEPT_VISITS)
)


class _KeptVisits(NamedTuple):
    ids: frozenset[int]
    for_good: bool  # else later visits will take their place


class Retention:
    """One pass over the store, for the rounds that ended before `before`."""

    def __init__(self, database: Database, before: datetime, now: datetime) -> None:
        self._database, self._before, self._now = database, before, now
        self._visits: LRUCache[int, _KeptVisits] = LRUCache(_URLS_CACHED)
        self._first_kept_rounds: dict[str, str] = {}

    def steps(self) -> Iterator[object]:
        """Yields after each query or small transaction."""
        spent = _is_spent_fingerprint(self._before)  # first, since they are judged by their pages
        for stretch in stretches(self._database, fingerprints.c.id):
            found = self._database.rows(select(fingerprints.c.id).where(stretch.holds, spent))
            yield from self._delete(fingerprints, [row.id for row in found])
            yield None
        quiet = _is_quiet(self._database, self._before)
        for stretch in stretches(self._database, tasks.c.submitted_at, self._before):
            query = select(tasks.c.id, tasks.c.site).where(stretch.holds, quiet)
            rounds = []
            for id, site in self._database.rows(query.order_by(tasks.c.submitted_at)):
                if not self._is_recent(id) and (site or not (yield from self._has_file(id))):
                    rounds.append(id)
            for some in in_groups(rounds, _ROWS_DELETED):
                yield from self._delete_rounds(some)
            yield None

    def _is_recent(self, round: str) -> bool:
        series = series_of(round)
        if series not in self._first_kept_rounds:
            id = tasks.c.id
            its = select(id).where(*rounds_of(series))
            newest = self._database.rows(its.order_by(id.desc()).limit(KEPT_ROUNDS))
            self._first_kept_rounds[series] = newest[-1].id if newest else ""
        return round >= self._first_kept_rounds[series]

    def _has_file(self, round: str) -> Generator[None, None, bool]:
        """Downloaded files are results too."""
        is_html = func.coalesce(pages.c.content_type, "").startswith("text/html")
        query = select(pages).where(~is_html)
        for rows in oldest_first(self._database, pages, query, round, _ROWS_DELETED):
            for row in rows:
                with suppress(PageError):
                    if download_of(self._database, read_page(row)):
                        return True
                yield None
        yield None
        return False

    def _delete_rounds(self, rounds: Sequence[str]) -> Iterator[object]:
        """A round stays, for a later pass, while it has a page that a later visit will replace."""
        waiting: set[str] = set()
        for its in self._pages_of(rounds):
            doomed, given_up = [], []
            for id, task, url_hash in its:
                if url_hash not in self._visits:
                    self._visits[url_hash] = self._kept_visits(url_hash)
                    yield None
                kept = self._visits[url_hash]
                if id not in kept.ids:
                    doomed.append(id)
                elif kept.for_good:
                    given_up.append(id)
                else:
                    waiting.add(task)
            yield from self._delete(pages, doomed)
            # A link with a time or a session in it is new in each round, and would keep a body.
            yield from self._delete(pages, given_up, remove_bodies)
        yield from self._delete(tasks, [id for id in rounds if id not in waiting])

    def _pages_of(self, rounds: Sequence[str]) -> Iterator[Sequence[Any]]:
        """All at once, unless some round is large."""
        query = select(pages.c.id, pages.c.task, pages.c.url_hash)
        most = 50 * _ROWS_DELETED
        rows = self._database.rows(query.where(pages.c.task.in_(rounds)).limit(most))
        if len(rows) < most:
            yield rows
            return
        for round in rounds:
            yield from oldest_first(self._database, pages, query, round, most)

    def _kept_visits(self, url_hash: int) -> _KeptVisits:
        """The newest. Once the URL is given up, only the last with each ending."""
        visits = self._database.run(lambda one: one.execute(_VISITS, {"url_hash": url_hash}).all())
        if visits and visits[0].fetched_at > self._now - _GIVEN_UP:
            return _KeptVisits(frozenset(visit.id for visit in visits), for_good=False)
        last = {tuple(ending): id for id, _, *ending in reversed(visits)}
        return _KeptVisits(frozenset(last.values()), for_good=True)

    def _delete(
        self, table: Table, ids: Sequence[Any], remove: Remove | None = None
    ) -> Iterator[object]:
        for some in in_groups(ids, _ROWS_DELETED):
            yield self._database.transact(partial(delete_group, table, true(), some, remove=remove))


def _is_quiet(database: Database, before: datetime) -> ColumnElement[bool]:
    """The pages of the spider `pages` are results too, unless they are watched."""
    is_look = task_option(database, "watch").is_not(None)
    return (
        tasks.c.id.contains(ROUND_MARK)
        & has_ended(before)
        & has_none(items.c.page_key, items.c.task == tasks.c.id)
        & (is_look | (tasks.c.spider != "pages"))
        & is_unknown_to_watches(database)
    )


def _is_spent_fingerprint(before: datetime) -> ColumnElement[bool]:
    """A site's rounds share those of their items and notices. Any other serves only its task."""
    mark = fingerprints.c
    its_items = items.c.task == pages.c.task, items.c.page_key == pages.c.page_key
    is_plain = (func.coalesce(pages.c.verdict, "") != "notice") & has_none(
        items.c.position, *its_items
    )
    its_page = pages.c.task == mark.task, pages.c.page_key == mark.page_key
    its_task = tasks.c.id == mark.task, has_ended(before)
    is_of_site = has_none(tasks.c.id, *its_task, tasks.c.site.is_(None))
    is_shared = is_of_site & has_none(pages.c.page_key, *its_page, is_plain)
    is_of_old_round = (mark.fetched_at < before) & mark.task.contains(ROUND_MARK)
    return is_of_old_round & ~is_shared & ~has_none(tasks.c.id, *its_task)
