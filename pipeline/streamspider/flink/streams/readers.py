"""Reads each logged page, or what was stored with it, once. No JVM is needed here.

A reader keeps all it knows in a `Bookmark`, which Flink saves in the same checkpoint as what was
read. Each step changes the bookmark only after its last request, so an outage just repeats it.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

import orjson

from streamspider.errors import InputError
from streamspider.frontier import Frontier, Logged, Place
from streamspider.model import Page
from streamspider.outage import Outage
from streamspider.store.page_items import PageItems
from streamspider.store.page_lookup import PageId
from streamspider.store.results import Item, Results
from streamspider.store.store import Store
from streamspider.store.task_names import stands_for

T = TypeVar("T")

MOST_OWED = 30_000
BATCH, _BATCH_OF_BODIES, _BATCH_OF_ITEMS = 200, 10, 50
_SURELY_UNPRUNED_MS = 600_000

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What to read. It is pickled into the job graph, and holds passwords."""

    redis_url: str = field(repr=False)
    store_url: str = field(repr=False)
    task: str | None = None
    bodies: bool = False
    stage: str | None = None
    watch: str = ""


@dataclass
class Bookmark:
    place: Place
    clock: int = 0  # event time: nothing comes out with an earlier one
    # For pages. Log entries up to this number were there before the start, and never came out.
    unread_up_to: int = 0
    owed: list[tuple[str, int]] = field(default_factory=list)  # came out, then Redis lost them
    # For a plug-in's table. Ids up to `floor` are dealt with, and so are those in `taken`.
    floor: int = 0
    taken: set[int] = field(default_factory=set)
    since: int = 0  # rows fetched before this time are not looked for
    next_floor: int = 0  # what `floor` rises to, once `clock` has reached `next_floor_at`
    next_floor_at: int = 0
    # For a watch, whose cursor is `floor`. Up to this one, only what was present then comes out.
    present_up_to: int = 0
    seal: str = ""  # of the change at the higher of the two

    def dump(self) -> str:
        """As JSON, which a later release can read from a savepoint."""
        return orjson.dumps(self, default=list).decode()

    @classmethod
    def load(cls, text: str) -> Self:
        fields = orjson.loads(text)
        fields["place"]["recent"] = list(map(Logged._make, fields["place"]["recent"]))
        fields["place"] = Place(**fields["place"])
        fields["owed"] = list(map(tuple, fields["owed"]))
        fields["taken"] = set(fields["taken"])
        return cls(**fields)


@dataclass(frozen=True)
class Step(Generic[T]):
    found: Sequence[tuple[int, T]] = ()  # each with its event time
    changed: bool = False  # the bookmark must be saved
    more: bool = False  # another step can follow at once


def first_bookmark(reader: type[Reader[Any]], reading: Reading, from_now: bool) -> Bookmark:
    """Made on submission, so that a failure before the first checkpoint does not move "now"."""
    frontier = Frontier(reading.redis_url)
    try:
        with Store(reading.store_url) as store:
            floor = reader.newest_id(store)
            extent = frontier.page_log.open()
            last = extent.newest.recent[-1:]
            fresh = [one.page for one in last if one.time > extent.now - _SURELY_UNPRUNED_MS]
            if fresh and not Results(store).pages_by_id(fresh):
                raise InputError(
                    "the store lacks the page that Redis logged last: give the crawl's own store"
                )
    finally:
        frontier.close()
    if from_now:
        return Bookmark(extent.newest, unread_up_to=last[0].number if last else 0, floor=floor)
    return Bookmark(extent.oldest, since=extent.since)


class Reader(Generic[T]):
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._frontier, self._store = Frontier(reading.redis_url), Store(reading.store_url)
        self._log, self._outage = self._frontier.page_log, Outage(pause=0)

    @staticmethod
    def newest_id(store: Store) -> int:
        """Of the table that it reads by id, if any: where a reader that starts "now" begins."""
        return 0

    def step(self, mark: Bookmark) -> Step[T]:
        """Finds nothing during an outage. Raises LogGapError if pages would be missed."""
        with self._outage:
            return self._step(mark)
        return Step()

    def close(self) -> None:
        self._store.close()
        self._frontier.close()

    def _step(self, mark: Bookmark) -> Step[T]:
        stretch = self._log.after(mark.place, self._batch())
        if stretch.entries:
            self._check_store()
        if stretch.lost:
            log.warning("Redis has lost the last %d entries of its page log", len(stretch.lost))
            self._note_loss(mark, stretch.lost)
        found = []
        for entry, content in self._take(mark, list(filter(self._wants, stretch.entries))):
            mark.clock = max(mark.clock, entry.time)  # Redis's clock may be set back
            found.append((mark.clock, content))
        mark.place.move(stretch)
        if stretch.is_end:
            mark.clock = max(mark.clock, stretch.now)
        elif stretch.entries:
            mark.clock = max(mark.clock, stretch.entries[-1].time)
        return Step(found, bool(stretch.entries or stretch.lost), not stretch.is_end)

    def _batch(self) -> int:
        return _BATCH_OF_BODIES if self._reading.bodies else BATCH

    def _check_store(self) -> None:
        """Or the pages of a lost store would be passed over as pruned."""
        self._store.compare(self._frontier.notes, by_age=False)

    def _wants(self, entry: Logged) -> bool:
        task = self._reading.task
        return task is None or stands_for(task, entry.task)

    def _note_loss(self, mark: Bookmark, lost: list[Logged]) -> None:
        pass

    def _take(self, mark: Bookmark, entries: list[Logged]) -> list[tuple[Logged, T]]:
        raise NotImplementedError


class _PerPage(Reader[T]):
    """A page may rightly be logged twice, when a user pushes its URL again.

    So only the pages that came out and were then lost are passed over, once for each loss.
    """

    def _note_loss(self, mark: Bookmark, lost: list[Logged]) -> None:
        mark.owed += (
            entry.page for entry in lost if entry.number > mark.unread_up_to and self._wants(entry)
        )
        del mark.owed[:-MOST_OWED]
        mark.unread_up_to = min(mark.unread_up_to, lost[0].number - 1)

    def _take(self, mark: Bookmark, entries: list[Logged]) -> list[tuple[Logged, T]]:
        if not entries:
            return []
        ids = [entry.page for entry in entries]
        pages = Results(self._store).pages_by_id(ids, self._reading.bodies)
        if missing := len(set(ids) - pages.keys()):
            log.warning("passing over %d logged pages that were pruned from the store", missing)
        contents = self._contents(pages)
        owed = set(ids).intersection(mark.owed)
        taken: list[tuple[Logged, T]] = []
        for entry in entries:
            if entry.page in owed and entry.page in mark.owed:
                mark.owed.remove(entry.page)
            else:
                taken += ((entry, content) for content in contents.get(entry.page, ()))
        return taken

    def _contents(self, pages: Mapping[PageId, Page]) -> Mapping[PageId, Sequence[T]]:
        raise NotImplementedError


class PageReader(_PerPage[Page]):
    def _contents(self, pages: Mapping[PageId, Page]) -> Mapping[PageId, Sequence[Page]]:
        return {id: [page] for id, page in pages.items()}


class ItemReader(_PerPage[Item]):
    def _batch(self) -> int:
        return _BATCH_OF_ITEMS

    def _contents(self, pages: Mapping[PageId, Page]) -> Mapping[PageId, Sequence[Item]]:
        wanted = [id for id, page in pages.items() if self._reading.stage in (None, page.stage)]
        return PageItems(self._store).of_pages(wanted, self._reading.task)
