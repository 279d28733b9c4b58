"""What a round knows of earlier ones: the stored articles, and memos of unchanged pages."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Protocol

from streamspider.model import Json, Memo, Reply
from streamspider.spiders.news_links import Lead, Plan

_SENDABLE = re.compile("[ -~]{1,1000}")
_CACHED_URLS = 20_000
_MOST_MEMO_LEADS = 10_000


class NewsStore(Protocol):
    def known_articles(self, urls: Iterable[str]) -> set[str]: ...

    def memo(self, site: str, url: str) -> Json | None: ...


class Memory:
    def __init__(self, store: NewsStore, site: str) -> None:
        self._store, self._site = store, site
        self._known: dict[str, bool] = {}

    def known(self, urls: list[str]) -> set[str]:
        """Those that the store has. "No" may be cached too, as a task fetches a URL only once."""
        if len(self._known) > _CACHED_URLS:
            self._known.clear()
        if asked := [url for url in urls if url not in self._known]:
            stored = self._store.known_articles(asked)
            self._known.update((url, url in stored) for url in asked)
        return {url for url in urls if self._known[url]}

    def recall(self, url: str, version: str) -> Json | None:
        """The page's memo, unless it was made under other rules."""
        memo = self._store.memo(self._site, url)
        return memo if memo and memo.get("rules") == version else None

    def memo(self, url: str, version: str, reply: Reply, plan: Plan) -> Memo | None:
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
