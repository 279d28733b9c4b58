"""One instance of a spider, with the `crawler` that it and its pipelines see."""

from __future__ import annotations

import asyncio
import inspect
import logging
import re
import sys
from collections.abc import AsyncGenerator, AsyncIterable, Coroutine, Mapping
from datetime import UTC, datetime
from typing import Any, NoReturn, TypeVar

import scrapy
from pydispatch import dispatcher  # type: ignore[import-untyped]
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils.misc import arg_to_iter
from scrapy.utils.request import RequestFingerprinter
from twisted.internet.defer import Deferred

from streamspider.errors import PageError
from streamspider.spiders.scrapy_bridge.definition import Definition
from streamspider.spiders.scrapy_bridge.names import Names
from streamspider.spiders.scrapy_bridge.settings import with_attributes
from streamspider.spiders.scrapy_bridge.travel import Travel
from streamspider.spiders.staged import MAX_OUTPUT_BYTES, MAX_OUTPUTS

T = TypeVar("T")

_WAIT_FOR_TASKS_S = 3.0
_WAIT_FOR_DEFERRED_S = 30.0
NEEDS_REACTOR = "needs Twisted's reactor, which does not run here; use plain calls or asyncio"
_SENT_SIGNALS = (
    *("spider_opened", "spider_closed", "spider_error", "response_received"),
    *("item_scraped", "item_dropped", "item_error"),
)
UNSENT_SIGNALS = [
    name for name, one in vars(signals).items() if type(one) is object and name not in _SENT_SIGNALS
]


class Engine:
    """Stands in for `crawler.engine`, and notes what is asked of it."""

    running = True

    def __init__(self) -> None:
        self.requests: list[scrapy.Request] = []
        self.stop_reason = ""

    def crawl(self, request: scrapy.Request, spider: object = None) -> None:
        self.requests.append(request)

    def close_spider(self, spider: object = None, reason: str = "cancelled") -> None:
        self.stop_reason = self.stop_reason or str(reason or "cancelled")

    async def close_spider_async(self, *, reason: str = "cancelled") -> None:
        self.close_spider(reason=reason)

    async def stop_async(self) -> None:
        self.close_spider(reason="shutdown")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise PageError(
            f"crawler.engine.{name} is not available, as Scrapy's engine does not run here; "
            "to fetch something, yield a request"
        )


class Running:
    """Making it runs the user's code."""

    def __init__(self, definition: Definition, arguments: Mapping[str, Any]) -> None:
        self.definition, self.engine = definition, Engine()
        self.crawler = crawler = Crawler(definition.spider, definition.project_settings)
        self.stats = crawler.stats = MemoryStatsCollector(crawler)
        crawler.request_fingerprinter = RequestFingerprinter(crawler)
        crawler.engine = self.engine  # type: ignore[assignment]
        crawler.crawling = True
        try:
            self.spider = crawler.spider = definition.spider.from_crawler(crawler, **arguments)
        except TypeError as error:
            if not re.search(r"missing \d+ required|unexpected keyword argument", str(error)):
                raise
            raise PageError(
                f"{error}; a spider's arguments are given with -a NAME=VALUE"
            ) from error
        self.log = logging.getLogger(self.spider.name)  # shown with the spider's own messages
        self.settings = with_attributes(crawler.settings, self.spider)
        self.travel = Travel(self.spider, Names(definition))
        self._loop: asyncio.AbstractEventLoop | None = None
        self._is_open = False
        self._spent = 0

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        self._loop, self._spent = self._loop or asyncio.new_event_loop(), 0
        return self._loop.run_until_complete(work)

    def spend(self, size: int) -> None:
        """Counts the bytes of an item or request towards the limit for one `run`."""
        self._spent += size
        if self._spent > MAX_OUTPUT_BYTES:
            raise PageError(f"the spider gave more than {MAX_OUTPUT_BYTES:,} bytes at once")

    async def open(self) -> None:
        if not self._is_open:
            self._is_open = True
            self._show_logs()
            self.stats.set_value("start_time", datetime.now(UTC))
            await self.send(signals.spider_opened)

    async def send(self, signal: object, **values: Any) -> None:
        if self._has_receivers(signal):
            await self.crawler.signals.send_catch_log_async(signal, spider=self.spider, **values)

    def unsent_signals(self) -> list[str]:
        """Those that something waits for in vain."""
        return [name for name in UNSENT_SIGNALS if self._has_receivers(getattr(signals, name))]

    def end(self) -> None:
        if self._loop:
            self._loop.run_until_complete(_other_tasks())
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()
            self._loop = None

    def _show_logs(self) -> None:
        """Those of the user's own code. Warnings always show, as ours are among them."""
        level = self.settings["LOG_LEVEL"] if self.settings.getbool("LOG_ENABLED") else "WARNING"
        for name in self.log.name, *self.definition.modules.names():
            logger = logging.getLogger(name)
            logger.setLevel(level)
            logger.setLevel(min(logger.level, logging.WARNING))

    def _has_receivers(self, signal: object) -> bool:
        return any(dispatcher.liveReceivers(dispatcher.getAllReceivers(self.crawler, signal)))


async def settled(result: Any, source: str) -> Any:
    """The value of a coroutine or a Deferred; any other as it is."""
    if isinstance(result, Deferred):
        result = result.asFuture(asyncio.get_running_loop())
        if not result.done() and "twisted.internet.reactor" in sys.modules:
            if len(asyncio.all_tasks()) > 1:  # one of which may yet fire it
                await asyncio.wait([result], timeout=_WAIT_FOR_DEFERRED_S)
            if not result.done():
                raise PageError(f"{source} {NEEDS_REACTOR}")
    return await result if inspect.isawaitable(result) else result


async def outputs_of(result: Any, source: str) -> AsyncGenerator[Any, None]:
    """The items and requests of a callback, however it gives them."""
    result = await settled(result, source)
    count = 0
    if isinstance(result, AsyncIterable):
        async for output in result:
            _check_count(count := count + 1, source)
            yield output
    else:
        for output in arg_to_iter(result):
            _check_count(count := count + 1, source)
            yield output


def _check_count(count: int, source: str) -> None:
    if count > MAX_OUTPUTS:
        raise PageError(
            f"{source} gave more than {MAX_OUTPUTS:,} items and requests at once; "
            "give a long list of URLs with --seeds FILE"
        )


async def _other_tasks() -> None:
    """The loop runs only during a call, so what the spider has left to it may be behind."""
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(others, timeout=_WAIT_FOR_TASKS_S)
