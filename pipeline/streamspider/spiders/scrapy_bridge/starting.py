"""A spider's first requests."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import Any

import scrapy
from scrapy.exceptions import CloseSpider
from scrapy.spiders import SitemapSpider

from streamspider.errors import PageError
from streamspider.model import Json, Request
from streamspider.spiders.scrapy_bridge.attributes import Snapshot
from streamspider.spiders.scrapy_bridge.code import STARTS, own_classes, own_methods, words_of
from streamspider.spiders.scrapy_bridge.outgoing import Outgoing, unique_key
from streamspider.spiders.scrapy_bridge.running import Running, outputs_of


class Starter:
    def __init__(self, running: Running, task_renders: bool) -> None:
        self._running, self._spider = running, running.spider
        self._outgoing = Outgoing(running, task_renders)
        cls = type(running.spider)
        own = (name for base in own_classes(cls) for name in STARTS if name in vars(base))
        self._own_start = next(own, None)  # Scrapy itself no longer calls `start_requests`
        self._list = "sitemap_urls" if issubclass(cls, SitemapSpider) else "start_urls"
        self._readers = {name for name, one in own_methods(cls) if self._list in words_of(one)}
        self._snapshot: Snapshot | None = None

    async def requests(self, url: str) -> list[Request]:
        """A `url` takes the place of `start_urls`."""
        running, name = self._running, self._own_start or "start"
        await running.open()
        if self._own_start:
            self._snapshot = self._snapshot or Snapshot(running)
        try:
            outputs = await (self._from_url(url) if url else self._from_start())
        except CloseSpider as error:
            raise PageError(f"{name}() closed the spider: {error.reason}") from None
        outputs, running.engine.requests = [*running.engine.requests, *outputs], []
        requests = [one for one in outputs if isinstance(one, scrapy.Request)]
        items = [one for one in outputs if not isinstance(one, scrapy.Request | None)]
        changes = self._snapshot and self._snapshot.changes()
        if self._snapshot:
            self._snapshot.warn_of_globals()
        if found := self._converted(
            requests, url, {"attributes": changes} if changes else {}, items
        ):
            return found
        if items:
            raise PageError(f"{name}() gave items but no request; items are kept with a page")
        raise PageError(
            f'spider "{self._spider.name}" has nothing to start from; give it {self._list}, a URL, '
            "or the arguments that it needs with -a"
        )

    async def _from_start(self) -> list[Any]:
        name = self._own_start or "start"
        return [one async for one in outputs_of(getattr(self._spider, name)(), f"{name}()")]

    async def _from_url(self, url: str) -> list[Any]:
        if self._own_start and self._readers.isdisjoint(STARTS):
            if later := sorted(self._readers - {"__init__", "from_crawler"}):
                raise PageError(
                    f"a URL cannot replace {self._list}, which {later[0]}() reads in another "
                    "process; give no URL, and pass it with -a"
                )
            return [scrapy.Request(url, dont_filter=True)]
        before = getattr(self._spider, self._list, [])
        setattr(self._spider, self._list, [url])
        try:
            return await self._from_start()
        finally:
            with suppress(AttributeError):
                setattr(self._spider, self._list, before)

    def _converted(
        self, requests: list[scrapy.Request], seed: str, inherited: Json, items: list[Any]
    ) -> list[Request]:
        found: list[Request] = []
        repeats: Counter[tuple[str, str, bytes]] = Counter()
        refused: Counter[str] = Counter()
        for request in requests:
            url, key, more = self._outgoing.address(request), "", inherited
            if (reason := self._outgoing.refusal(request, url)) or not url:
                if not refused[str(reason)]:
                    self._running.log.warning(
                        "the start request %s is left out: %s", request.url[:200], reason
                    )
                refused[str(reason)] += 1
                continue
            if request.dont_filter or (items and not found):
                repeats[same := (url, request.method, request.body)] += 1
                key = unique_key(seed, same, repeats[same])
            if items and not found:
                more = {**inherited, "items": self._running.travel.pack(items, "start()'s items")}
            request.meta.setdefault("is_start_request", True)
            found.append(self._outgoing.convert(request, url, None, key, more))
        for reason, count in refused.items():
            if not found:
                raise PageError(f"the start request {requests[0].url[:200]} is left out: {reason}")
            if count > 1:
                self._running.log.warning(
                    "%d start requests in all are left out: %s", count, reason
                )
        return found
