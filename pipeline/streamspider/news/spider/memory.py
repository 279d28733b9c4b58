"""What a round knows of earlier ones: stored articles, unchanged pages and fruitless links."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Protocol

from streamspider.model import HttpResponse, Json, Memo
from streamspider.news.spider.links import Lead, Plan
from streamspider.news.spider.patience import is_lost, is_resting, may_be_lost, was_read
from streamspider.news.store.visits import visits_of
from streamspider.store.database import Database

_SENDABLE = re.compile("[ -~]{1,1000}")
_CACHED_URLS = 20_000
_MOST_MEMO_LEADS = 10_000
# Memos under a URL with one of these, which no normalised URL has, are notes about that page.
_NO_TEXT, _ASKED_NEXT = "#no-text", "#asked-next"


class NewsStore(Protocol):
    database: Database

    def known_articles(self, urls: Iterable[str]) -> set[str]: ...

    def memo(self, site: str, url: str) -> Json | None: ...


class Memory:
    def __init__(self, store: NewsStore, site: str) -> None:
        self._store, self._site = store, site
        self._known: dict[str, bool] = {}
        self._resting: dict[str, bool] = {}

    def known(self, urls: list[str]) -> set[str]:
        """Those that the store has. "No" may be cached too, as a task fetches a URL only once."""
        if len(self._known) > _CACHED_URLS:
            self._known.clear()
        if asked := [url for url in urls if url not in self._known]:
            stored = self._store.known_articles(asked)
            self._known |= dict.fromkeys(asked, False) | dict.fromkeys(stored, True)
        return {url for url in urls if self._known[url]}

    def resting(self, urls: list[str], version: str) -> set[str]:
        """Those of these links, none a stored article, that gave nothing too often of late."""
        if len(self._resting) > _CACHED_URLS:
            self._resting.clear()
        if asked := [url for url in urls if url not in self._resting]:
            history, now = visits_of(self._store.database, asked), datetime.now(UTC)
            verdicts = dict.fromkeys(asked, False)
            for url, visits in history.items():
                # A page that was read counts only if these very rules found no text in it.
                read = was_read(max(visits, key=lambda some: some.last))
                alike = [some for some in visits if was_read(some) == read]
                if is_resting(alike, now):
                    verdicts[url] = not read or self.had_no_text(url, version)
            self._resting.update(verdicts)
        return {url for url in urls if self._resting[url]}

    def had_no_text(self, url: str, version: str) -> bool:
        return self.recall(url + _NO_TEXT, version) is not None

    def no_text(self, url: str, version: str) -> Memo:
        return Memo(self._site, url + _NO_TEXT, {"rules": version})

    def ask_for_next(self, url: str, next_url: str, version: str) -> Memo | None:
        """Counts one more request for an article's next page. None if it is no use."""
        memo = self.recall(url + _ASKED_NEXT, version)
        times = memo["times"] if memo and memo["next"] == next_url else 0
        if may_be_lost(times):
            history = visits_of(self._store.database, [next_url]).get(next_url, [])
            if is_lost(times, history):
                return None
        data = {"rules": version, "next": next_url, "times": times + 1}
        return Memo(self._site, url + _ASKED_NEXT, data)

    def recall(self, url: str, version: str) -> Json | None:
        """The page's memo, unless it was made under other rules."""
        memo = self._store.memo(self._site, url)
        return memo if memo and memo.get("rules") == version else None

    def memo(self, url: str, version: str, reply: HttpResponse, plan: Plan) -> Memo | None:
        """Keeps each link that may yet be wanted, so a 304 loses nothing that a round missed."""
        validators = {
            "If-None-Match": reply.header("etag"),
            "If-Modified-Since": reply.header("last-modified"),
        }
        validators = {name: v for name, v in validators.items() if _SENDABLE.fullmatch(v)}
        if not validators:
            return None
        leads: list[Lead] = [*plan.high, *plan.low, *plan.postponed]
        if len(leads) > _MOST_MEMO_LEADS:
            return None
        data = {"rules": version, "validators": validators, "leads": [list(one) for one in leads]}
        return Memo(self._site, url, {**data, "article_links": plan.article_links})
