"""What a round knows of earlier ones: stored articles, unchanged pages and fruitless links."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from cachetools import FIFOCache

from streamspider.model import HttpResponse, Json
from streamspider.news.model import Memo
from streamspider.news.spider.links import Lead, Plan
from streamspider.news.spider.patience import is_lost, is_resting, may_be_lost, was_read
from streamspider.news.spider.stored import response_of
from streamspider.news.store.articles import known_articles
from streamspider.news.store.corrections import is_stored_whole
from streamspider.news.store.memos import read_memo
from streamspider.news.store.sources import sites_holding, source_pages
from streamspider.news.store.visits import visits_of
from streamspider.store.store import Store

_SENDABLE = re.compile("[ -~]{1,1000}")
_CACHED_URLS = 20_000
_MOST_MEMO_LEADS = 10_000
_LEADS_ASKED_ABOUT = 50
# Added to a page's URL to name further memos about it. No URL or route ends like this.
_NO_TEXT, _ASKED_NEXT = "#no-text", "#asked-next"


class Memory:
    def __init__(self, store: Store, site: str) -> None:
        self._store, self._site = store, site
        self._known: FIFOCache[str, bool] = FIFOCache(_CACHED_URLS)
        self._resting: FIFOCache[str, bool] = FIFOCache(_CACHED_URLS)

    def known(self, urls: list[str]) -> set[str]:
        """Those that the store has. "No" may be cached too, as a task fetches a URL only once."""
        return _select(urls, self._known, partial(known_articles, self._store))

    def stored_response(self, url: str) -> HttpResponse | None:
        return response_of(next(source_pages(self._store, url), None))

    def other_holders(self, stored: list[Lead]) -> list[str]:
        """The other sites that have stored some of these articles."""
        some = (lead.url for lead in stored[:_LEADS_ASKED_ABOUT])
        return sorted(sites_holding(self._store, some) - {self._site}) if stored else []

    def has_whole(self, url: str) -> bool:
        return is_stored_whole(self._store, url)

    def resting(self, urls: list[str], version: str) -> set[str]:
        """Those of these links that gave no article in too many recent rounds."""
        return _select(urls, self._resting, partial(self._find_resting, version))

    def _find_resting(self, version: str, urls: list[str]) -> set[str]:
        resting, now = set(), datetime.now(UTC)
        for url, visits in visits_of(self._store.database, urls).items():
            # A page that was read counts only if these very rules found no text in it.
            read = was_read(max(visits, key=lambda some: some.last))
            alike = [some for some in visits if was_read(some) == read]
            if is_resting(alike, now) and (not read or self.had_no_text(url, version)):
                resting.add(url)
        return resting

    def had_no_text(self, url: str, version: str) -> bool:
        return self.recall(url + _NO_TEXT, version) is not None

    def no_text(self, url: str, version: str) -> Memo:
        return Memo(self._site, url + _NO_TEXT, {"rules": version})

    def ask_for_next(self, url: str, next_url: str, version: str) -> Memo | None:
        """Counts one more request for an article's next page. None if that page is given up."""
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
        memo = self._store and read_memo(self._store, self._site, url)  # `try` has no store
        return memo if memo and memo.get("rules") == version else None

    def memo(
        self, url: str, version: str, response: HttpResponse, plan: Plan, counts: Json
    ) -> Memo | None:
        """Keeps each link that may yet be wanted, so a 304 loses nothing that a round missed."""
        validators = {
            "If-None-Match": response.header("etag"),
            "If-Modified-Since": response.header("last-modified"),
        }
        validators = {name: v for name, v in validators.items() if _SENDABLE.fullmatch(v)}
        if not validators:
            return None
        leads: list[Lead] = [*plan.high, *plan.low, *plan.postponed]
        if len(leads) > _MOST_MEMO_LEADS:
            return None
        data = {"rules": version, "validators": validators, "leads": [list(one) for one in leads]}
        return Memo(
            self._site, url, {**data, "article_links": plan.article_links, "counts": counts}
        )


def _select(
    urls: list[str], cache: FIFOCache[str, bool], ask: Callable[[list[str]], set[str]]
) -> set[str]:
    """The URLs for which the answer is yes. Those not in the cache are asked about together."""
    selected = {url for url in urls if cache.get(url)}
    if asked := [url for url in urls if url not in cache]:
        selected |= ask(asked)
        for url in asked:
            cache[url] = url in selected
    return selected
