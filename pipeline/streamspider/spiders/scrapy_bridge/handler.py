"""Runs a Scrapy spider for one task."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import scrapy

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import PageError
from streamspider.model import Downloads, Entry, HttpResponse, Json, Parsed, Request, Seed
from streamspider.spiders.handler import Failed, Handler, Services
from streamspider.spiders.scrapy_bridge.definition import ScrapyFile
from streamspider.spiders.scrapy_bridge.incoming import carried_by
from streamspider.spiders.scrapy_bridge.items import FILE_STAGE
from streamspider.spiders.scrapy_bridge.outgoing import wishes
from streamspider.spiders.scrapy_bridge.review import hosts_of, warnings_of
from streamspider.spiders.scrapy_bridge.running import Running
from streamspider.spiders.scrapy_bridge.scraping import Scraper
from streamspider.spiders.scrapy_bridge.settings import declared_options, default_headers
from streamspider.spiders.scrapy_bridge.starting import Starter


class _Stages(dict[str, tuple[str, ...]]):
    """All callbacks share a stage, as Scrapy fetches a URL once whichever of them asks for it.

    `try --stage` may still name one.
    """

    def __init__(self, spider: type[scrapy.Spider], has_files: bool) -> None:
        super().__init__({"parse": (), FILE_STAGE: ("parse",)} if has_files else {"parse": ()})
        self._spider = spider

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or callable(getattr(self._spider, str(name), None))


class ScrapyHandler(Handler):
    """The spider's instance is made when it is first needed, and so on the spider's thread."""

    chooses_requests = True
    starts_itself = True
    judges_redirects = True
    downloads = Downloads(("*/*",))
    fails = ()

    def __init__(self, file: ScrapyFile, name: str, task: TaskOptions, services: Services) -> None:
        self.spider, self._task = file, task
        self._definition = definition = file.spiders[name]
        self._in_job = services.store is not None
        self.stages = _Stages(definition.spider, definition.has_files)
        self.options = declared_options(definition.settings)
        given = set(task.header_map)
        if services.user_agent != WorkerOptions.user_agent:
            given.add("User-Agent")
        own = default_headers(definition.settings)
        self._headers = {name: value for name, value in own.items() if name not in given}
        self._all_headers = {"User-Agent": services.user_agent, **task.header_map, **self._headers}

    @cached_property
    def hosts(self) -> Sequence[str]:  # type: ignore[override]
        """Only commands ask, and so they report a missing argument before any crawl."""
        with self._definition.modules.reporting(self._definition.file):
            return hosts_of(self._running)

    @cached_property
    def warnings(self) -> Sequence[str]:  # type: ignore[override]
        found = list(warnings_of(self._definition))
        if self._definition.has_files and (self._task.max_pages or "max_pages" in self.options):
            found.append("files count as pages, and items that wait for one at the limit are lost")
        return found

    def start(self, seed: Seed) -> Iterable[Request]:
        if seed.keyword:
            raise PageError("a Scrapy spider takes no keywords; pass them with -a NAME=VALUE")
        return self._running.run(self._starter.requests(seed.url))

    def extra_headers(self, entry: Entry) -> Mapping[str, str]:
        return self._headers

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        return self._running.run(self._scraper.page(entry, response, body))

    def takes_redirect(self, entry: Entry, status: int) -> bool:
        return status in self._wishes(entry).get("redirects", ())

    def refuse_redirect(self, target: Entry) -> Parsed | None:
        return self._running.run(self._scraper.refuse_redirect(target))

    def wants_failure(self, entry: Entry) -> bool:
        return not self._wishes(entry).keys().isdisjoint(("failure", "items"))

    def handle_failure(self, entry: Entry, failed: Failed) -> Parsed:
        return self._running.run(self._scraper.page(entry, failed, failed.body))

    def close(self, reason: str) -> None:
        """Only an instance that has seen a page is closed: the director's has nothing to say."""
        if "_running" not in vars(self):
            return
        try:
            if "_scraper" in vars(self):
                self._running.run(self._scraper.close(reason))
        finally:
            self._running.end()

    @cached_property
    def _running(self) -> Running:
        arguments = dict(one.split("=", 1) for one in self._task.arguments)
        return Running(self._definition, arguments)

    @cached_property
    def _starter(self) -> Starter:
        return Starter(self._running, self._task.render != "never")

    @cached_property
    def _scraper(self) -> Scraper:
        return Scraper(self._running, self._task, self._all_headers, self._in_job)

    def _wishes(self, entry: Entry) -> Json:
        spider, settings = self._definition.spider, self._definition.settings
        return carried_by(entry) or wishes(scrapy.Request(entry.request.url), spider, settings)
