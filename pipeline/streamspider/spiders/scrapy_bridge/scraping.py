"""A worker's instance of a spider: gives each response to its callback or errback."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import aclosing
from datetime import UTC, datetime
from functools import partial
from typing import Any

import scrapy
from scrapy import signals
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import SitemapSpider
from twisted.python.failure import Failure

from streamspider.config.settings import TaskOptions
from streamspider.errors import Blocked, PageError, Retry
from streamspider.model import DROPPED, LEFT_OUT, Entry, HttpResponse, Parsed
from streamspider.parse.html import MAX_TITLE_LENGTH
from streamspider.parse.urls import without_credentials
from streamspider.policy.links import LinkPolicy
from streamspider.spiders.handler import Failed
from streamspider.spiders.scrapy_bridge import incoming
from streamspider.spiders.scrapy_bridge.attributes import adopt
from streamspider.spiders.scrapy_bridge.code import namespaces_of
from streamspider.spiders.scrapy_bridge.following import Follower
from streamspider.spiders.scrapy_bridge.items import WAITING, Items
from streamspider.spiders.scrapy_bridge.link_cache import cache_links
from streamspider.spiders.scrapy_bridge.outgoing import OFFSITE, Outgoing, handled_statuses
from streamspider.spiders.scrapy_bridge.pipelines import Pipeline, close_pipelines, open_pipelines
from streamspider.spiders.scrapy_bridge.rendering import as_drawn
from streamspider.spiders.scrapy_bridge.review import late_warnings
from streamspider.spiders.scrapy_bridge.running import Running, outputs_of
from streamspider.spiders.scrapy_bridge.sharing import SharedValues
from streamspider.spiders.state import State

_LIMITS = ("ITEMCOUNT", "ERRORCOUNT", "TIMEOUT", "PAGECOUNT_NO_ITEM")

_WITH_ITS_FILE = "its item needs a file, and is stored with that file's page"


class Scraper:
    def __init__(
        self, running: Running, options: TaskOptions, headers: Mapping[str, str], in_job: bool
    ) -> None:
        self._running, self._spider, self._settings = running, running.spider, running.settings
        self._headers, self._in_job = headers, in_job
        self._outgoing, self._links = (
            Outgoing(running, options.render != "never"),
            LinkPolicy(options),
        )
        self._follower = Follower(self._outgoing, options, self._settings.getint("DEPTH_LIMIT"))
        self._shared = SharedValues(running)
        if in_job:
            cache_links()
        self._pipelines: list[Pipeline] | None = None  # until they are open
        self._has_attributes = False
        self._is_watched = bool(options.watch)
        self._state: State | None = None
        limits = {name: self._settings.getfloat(f"CLOSESPIDER_{name}") for name in _LIMITS}
        self._limits = {name: limit for name, limit in limits.items() if limit}
        self._tally: Counter[str] = Counter()
        self._opened_at = time.monotonic()

    async def page(self, entry: Entry, result: HttpResponse | Failed, body: bytes) -> Parsed:
        running, carried = self._running, incoming.carried_by(entry)
        pipelines = await self._open()
        request = self._request(entry)
        if self._is_watched and not self._state:
            self._state = State(namespaces_of(self._spider, *(one.instance for one in pipelines)))
        running.engine.requests = []
        answer = result.result if isinstance(result, Failed) else result
        response: Response | None = None
        if isinstance(answer, HttpResponse):
            response = incoming.response_of(request, answer, body)
            if answer.rendered and answer is result:
                as_drawn(response, carried, answer.rendered)
        items = Items(running, pipelines, self._outgoing, self._links, entry, response)
        outcome = response or incoming.error_of(result)  # type: ignore[arg-type]
        is_offsite = bool(entry.chain) and self._outgoing.is_offsite(request, entry.request.url)
        if is_offsite:
            outcome = IgnoreRequest("it redirects outside allowed_domains")
            items.counts[f"{LEFT_OUT}{outcome}"] += 1
        elif response and answer is result and "waiting" not in carried:
            target = incoming.refresh_target(response, self._settings)
            if target not in (None, entry.request.url):
                return Parsed(refresh_to=target)

        depth, requests = request.meta["depth"], running.engine.requests
        try:
            for item in running.travel.unpack(carried.get("items", [])):
                await items.add(item)
            if "waiting" in carried:
                await items.resume(carried["waiting"], outcome)
            elif not is_offsite:
                call = await self._call_for(request, outcome, isinstance(result, Failed))
                if call:
                    with self._shared.watching(request, carried):
                        await self._gather(call, request, response, items)
        except CloseSpider as error:
            running.engine.close_spider(reason=error.reason)
        found, left_out = self._follower.follow(requests, entry, response, depth, items.counts)
        if is_offsite:
            left_out.setdefault("offsite", []).append(entry.request.url)
        self._count(len(items.kept))
        return Parsed(
            _title_of(response),
            requests=[*items.file_requests, *found],
            items=items.kept,
            items_from=items.source,
            counts=items.counts,
            stop=running.engine.stop_reason,
            lost=items.lost,
            left_out=left_out or None,
            no_item=_WITH_ITS_FILE if items.counts[WAITING] > 0 else "",
            has_state=bool(self._state and self._state.has_changed()),
        )

    async def refuse_redirect(self, target: Entry) -> Parsed | None:
        await self._open()
        if self._outgoing.is_offsite(self._request(target), target.request.url):
            return await self.page(target, Failed(OFFSITE), b"")
        return None

    async def close(self, reason: str) -> None:
        if self._pipelines is None:
            return
        running, reason = self._running, self._running.engine.stop_reason or reason
        await close_pipelines(running, self._pipelines)
        running.stats.set_value("finish_time", datetime.now(UTC))
        running.stats.set_value("finish_reason", reason)
        await running.send(signals.spider_closed, reason=reason)

    async def _open(self) -> list[Pipeline]:
        if self._pipelines is None:
            running = self._running
            self._pipelines = await open_pipelines(running) if self._in_job else []
            if not self._in_job and running.definition.pipelines(self._settings):
                running.log.warning(
                    "item pipelines run only in a crawl, so items are shown as yielded"
                )
            await running.open()
            for text in late_warnings(running):
                running.log.warning("%s", text)
        return self._pipelines

    def _request(self, entry: Entry) -> scrapy.Request:
        carried = incoming.carried_by(entry)
        if "attributes" in carried and not self._has_attributes:
            self._has_attributes = True
            adopt(self._running, carried["attributes"])
        request = incoming.request_of(entry, self._running.travel, self._headers)
        if not carried:  # as under `try`
            context = entry.request.context.items()
            request.cb_kwargs.update(pair for pair in context if pair[0].isidentifier())
            if entry.request.stage:
                request.callback = getattr(self._spider, entry.request.stage)
            elif isinstance(self._spider, SitemapSpider):
                request.callback = self._spider._parse_sitemap
            request.dont_filter = True
        return request

    async def _call_for(
        self, request: scrapy.Request, outcome: Response | Exception, has_failed: bool
    ) -> Callable[[], Any] | None:
        if isinstance(outcome, Response):
            response, status = outcome, outcome.status
            self._running.stats.inc_value("response_received_count")
            await self._running.send(signals.response_received, response=response, request=request)
            if (200 <= status < 300 and not has_failed) or status in handled_statuses(
                request.meta, self._spider, self._settings
            ):
                callback = request.callback or self._spider._parse
                return partial(callback, response, **request.cb_kwargs)
            if not request.errback and not has_failed:
                raise PageError(f"HTTP {status}")
            outcome = HttpError(response, "Ignoring non-200 response")
        return request.errback and partial(request.errback, incoming.failure_of(outcome, request))

    async def _gather(
        self,
        call: Callable[[], Any],
        request: scrapy.Request,
        response: Response | None,
        items: Items,
    ) -> None:
        """As in Scrapy, what a callback has yielded before it raises is kept."""
        requests, has_yielded = self._running.engine.requests, False
        try:
            async with aclosing(outputs_of(call(), "a callback")) as outputs:
                async for output in outputs:
                    if isinstance(output, scrapy.Request):
                        requests.append(output)
                    elif output is None or isinstance(output, Failure):  # as an errback may return
                        continue
                    else:
                        await items.add(output)
                    has_yielded = True
        except (PageError, CloseSpider, Retry, Blocked):
            raise
        except Exception as error:
            self._tally["ERRORCOUNT"] += 1
            failure = incoming.failure_of(error, request)
            await self._running.send(signals.spider_error, failure=failure, response=response)
            is_last = self._tally["ERRORCOUNT"] == self._limits.get("ERRORCOUNT")
            if not has_yielded and not is_last:  # a page that fails cannot end the task
                raise
            url = without_credentials(request.url)
            self._running.log.exception("a callback failed on %s; what it gave before is kept", url)
            lost = f"whatever a callback would have given after its {type(error).__name__}"
            items.counts[DROPPED + lost] += 1
            items.lost = f"its callback raised {type(error).__name__}"

    def _count(self, items: int) -> None:
        """Towards the CLOSESPIDER settings."""
        tally = self._tally
        tally["ITEMCOUNT"] += items
        tally["PAGECOUNT_NO_ITEM"] = 0 if items else tally["PAGECOUNT_NO_ITEM"] + 1
        for name, limit in self._limits.items():
            if (time.monotonic() - self._opened_at if name == "TIMEOUT" else tally[name]) >= limit:
                self._running.engine.close_spider(reason=f"closespider_{name.lower()}")


def _title_of(response: Response | None) -> str | None:
    if not isinstance(response, HtmlResponse) or response.selector.type != "html":
        return None
    title = response.selector.root.findtext("head/title") or ""
    return " ".join(title.split())[:MAX_TITLE_LENGTH] or None
