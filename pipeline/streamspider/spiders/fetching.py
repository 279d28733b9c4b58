"""Single pages as a spider gets them in a crawl: fetched politely, and drawn if they must be."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.fetch.polite import Fetched, NotFetched, PoliteFetcher, followed
from streamspider.model import Downloads, Entry, HttpResponse, Parsed
from streamspider.parse.urls import domain_of
from streamspider.policy.problems import Problem
from streamspider.policy.rendering import mode_of
from streamspider.render.auto import Aim
from streamspider.render.job import Drawn, Job, Stopped
from streamspider.render.lone_sites import LoneSites
from streamspider.render.reading import Read, Reading, ScriptRedirect, Waiting, read_page
from streamspider.spiders.handler import parse_response
from streamspider.spiders.pages import PagesHandler

if TYPE_CHECKING:
    import requests

    from streamspider.render.renderer import Renderer

T = TypeVar("T")
Parse = Callable[[Entry, HttpResponse], Parsed | Problem]


class PageFetcher(PoliteFetcher):
    """`parse` is the spider's reading of a page, by which `auto` decides. Else `pages` reads it.

    `warn` is told, once each, what the user must know of the browser and of a drawn page.
    """

    def __init__(
        self,
        worker: WorkerOptions,
        task: TaskOptions,
        session: requests.Session | None = None,
        downloads: Downloads | None = None,
        *,
        parse: Parse | None = None,
        aim: Aim = "page",
        warn: Callable[[str], None] = lambda warning: None,
    ) -> None:
        super().__init__(worker, task, session, downloads)
        pages = PagesHandler(worker.user_agent)
        self._parse = parse or partial(parse_response, pages, max_body=task.max_body)
        self._session, self._aim, self._warn = session, aim, warn
        self.decision = ""  # what `auto` made of the last page, and why
        self._sites = LoneSites(worker.user_agent, self._robots, self._ended)
        self._renderer: Renderer | None = None
        self._warned: set[str] = set()

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        super().close()

    def fetch(
        self,
        entry: Entry,
        home: str,
        extra_headers: Callable[[Entry], Mapping[str, str]] = lambda entry: {},
        takes_redirect: Callable[[Entry, int], bool] = lambda entry, status: False,
    ) -> Fetched:
        while True:
            self.decision = ""
            page = super().fetch(entry, home, extra_headers, takes_redirect)
            if mode_of(page.entry.request, self._task) == "never":
                return page
            response, parsed = self.read(page, home)
            if isinstance(parsed, ScriptRedirect):
                entry = followed(parsed.follow(page.entry))
                continue
            if response.rendered is None:
                return replace(page, parsed=parsed)
            if isinstance(parsed, Problem) and response.raw is page.response.raw:  # not drawn
                raise NotFetched(parsed.error, page.entry, response)
            if response.rendered.warning:
                self._warn(f"this page may not be whole: {response.rendered.warning}")
            return Fetched(page.entry, response, response.raw, parsed)

    def read(self, page: Fetched, home: str) -> Read:
        request = page.entry.request
        reading = Reading(
            request,
            mode_of(request, self._task),
            self._task.max_body,
            lambda response: _at_once(self._parse(page.entry, response)),
            lambda response, body: _at_once(self._draw(page, body, home)),
            aim=self._aim,
            outlasting=lambda work: _at_once(work()),
            explain=self._note_decision,
        )
        try:
            next(read_page(reading, page.response))
        except StopIteration as end:
            read: Read = end.value
            return read
        raise AssertionError("nothing here waits")

    def _note_decision(self, draws: bool, reason: str) -> None:
        self.decision = f"{'rendered' if draws else 'not rendered'}, since {reason}"

    def _draw(self, page: Fetched, body: bytes, home: str) -> Drawn:
        if self._renderer is None:
            from streamspider.render.renderer import Renderer

            self._renderer = Renderer(self._worker)
        domain = domain_of(page.url)
        job = Job(
            task="trial",
            options=self._task,
            request=page.entry.request,
            response=page.response,
            body=body,
            sites=self._sites,
            builder=self._builder,
            jar=self._jars[domain],
            delay=self._delays[domain],
            trusted=domain == home,
            foreign=self._is_foreign,
            session=self._session,
            attempts=self._task.retries,
        )
        try:
            return self._renderer.draw(job).result.result()
        except Stopped as error:
            raise NotFetched(f"not drawn: {error}", page.entry, page.response) from None
        finally:
            for warning in self._renderer.warnings:
                if warning not in self._warned:
                    self._warned.add(warning)
                    self._warn(warning)


def _at_once(value: T) -> Waiting[T]:
    yield from ()
    return value
