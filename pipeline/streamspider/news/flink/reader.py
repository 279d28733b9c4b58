"""Reads each article once. No JVM is needed here."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime

from streamspider.flink.streams.readers import BATCH, Bookmark, Reader, Step
from streamspider.frontier import Logged
from streamspider.news.store.feed import ArticleFeed, StoredArticle
from streamspider.store.store import Store

# Ids commit out of order, but no transaction of the store lasts this long.
SETTLE_MS = 60_000
_IDS_PER_SWEEP = 5000


class ArticleReader(Reader[StoredArticle]):
    """An article comes out once by its id, however often its page is logged.

    Its page may also never be logged: Redis lost the link to it, and the news spider does not
    fetch a stored article again. So the store is swept for such articles, a minute behind the
    log. All ids up to there are then dealt with, and need not be remembered.
    """

    @staticmethod
    def newest_id(store: Store) -> int:
        return ArticleFeed(store).newest_id()

    def _step(self, mark: Bookmark) -> Step[StoredArticle]:
        if mark.clock >= mark.next_floor_at:
            return self._sweep(mark)
        step = super()._step(mark)
        return replace(step, more=step.more or mark.clock >= mark.next_floor_at)

    def _take(self, mark: Bookmark, entries: list[Logged]) -> list[tuple[Logged, StoredArticle]]:
        articles = ArticleFeed(self._store).by_page([entry.page for entry in entries])
        taken = []
        for entry in entries:
            stored = articles.get(entry.page)
            if stored and stored.id > mark.floor and stored.id not in mark.taken:
                mark.taken.add(stored.id)
                taken.append((entry, stored))
        return taken

    def _sweep(self, mark: Bookmark) -> Step[StoredArticle]:
        self._check_store()
        feed = ArticleFeed(self._store)
        if mark.floor >= mark.next_floor:
            newest, now = feed.newest_id(), round(self._frontier.now() * 1000)
            mark.next_floor, mark.next_floor_at = newest, max(now, mark.clock) + SETTLE_MS
            return Step(changed=True, more=True)
        floor = min(mark.next_floor, mark.floor + _IDS_PER_SWEEP)
        since = datetime.fromtimestamp(mark.since / 1000, UTC)
        stored = feed.ids(mark.floor, floor, self._reading.task, since)
        missed = [one for one in stored if one not in mark.taken]
        if len(missed) > BATCH:
            missed, floor = missed[:BATCH], missed[BATCH - 1]
        found = [(mark.clock, article) for article in feed.by_id(missed)]
        mark.floor, mark.taken = floor, {one for one in mark.taken if one > floor}
        return Step(found, changed=True, more=True)
