"""Runs a user's spider for a worker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from inspect import unwrap
from typing import Any

import orjson
import requests

from streamspider.config.settings import TaskOptions
from streamspider.errors import LoggedOut, PageError
from streamspider.model import (
    CHECKED,
    DROPPED,
    LEFT_OUT,
    Downloads,
    Entry,
    HttpResponse,
    Json,
    Parsed,
    Request,
    Seed,
)
from streamspider.parse.html import is_html, title_of
from streamspider.parse.media_types import type_of_url
from streamspider.parse.urls import normalize, with_route
from streamspider.policy.rendering import RENDER, mode_of, routed
from streamspider.spiders.api import Spider
from streamspider.spiders.extras import errback_of, is_file
from streamspider.spiders.handler import Failed, Handler
from streamspider.spiders.outputs import (
    MAX_ITEM_BYTES,
    checked_fields,
    checked_request,
    is_item,
    stage_name,
)
from streamspider.spiders.plans import checked_choice, with_choice
from streamspider.spiders.response import NotRendered, Response
from streamspider.spiders.state import State

MAX_OUTPUTS = 200_000  # for one page or seed; it also stops an endless generator
MAX_OUTPUT_BYTES = 64 * 2**20
_JUNK = f"{LEFT_OUT}its URL is no http(s) address that can be crawled"
_NEEDS_REPLIES = f"{DROPPED}its stage reads response.replies of a plain page; use render=True"


class StagedHandler(Handler):
    chooses_requests = True
    fails = ()  # a stage gets every page, and may ask for `response.verdict`
    downloads = Downloads(by_default=("*/*",))

    def __init__(self, spider: Spider, task: TaskOptions | None = None) -> None:
        self.spider = self._spider = spider
        names = list(spider._stages)
        self._first = names[0]
        self._may_request = {
            name: {*names[index:], *spider._back_to[name]} for index, name in enumerate(names)
        }
        self.stages = {name: _feeders(name, self._may_request) for name in names}
        self.options, self.has_session = spider._options, spider._session is not None
        self.watching = spider._watching
        self._task = (task or TaskOptions()).with_declared(self.options)
        self._may_render = self._task.render != "never" or bool(spider._render)
        self._state: State | None = None

    def start(self, seed: Seed) -> Iterable[Request]:
        if self._spider._start is None:
            if not seed.url:
                raise PageError(f'to take keywords, "{self._spider.name}" needs @spider.start')
            outputs: Iterable[Any] = super().start(seed)
        else:
            with _no_exit():
                outputs = list(_each(self._spider._start(seed)))
        found = []
        for output in outputs:
            request = Request(output) if isinstance(output, str) else output
            if not isinstance(request, Request):
                raise PageError(f"@spider.start must give requests, not {type(output).__name__}")
            url = normalize(str(request.url), keep_session=True)
            if url is None:
                raise PageError("@spider.start gave a request without a whole http(s) address")
            url = with_route(url, str(request.url))
            request = self._checked(request, url, self._target(request, self._first))
            if seed.keyword:
                request = replace(request, meta={"keyword": seed.keyword, **request.meta})
            found.append(request)
        return found

    def prepared(self, request: Request) -> Request:
        if RENDER in request.context:
            return request
        of_stage = self._spider._render.get(request.stage or self._first)
        return routed(with_choice(request, None, of_stage, self._task.render), self._task)

    def session(self) -> requests.Session | None:
        if self._spider._session is None:
            return None
        with _no_exit():
            session: object = self._spider._session()
        if not isinstance(session, requests.Session):
            raise PageError("@spider.session must return a requests.Session")
        return session

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        stage = entry.request.stage or self._first
        page = Response(entry.request, response, body, routes=self._may_render)
        is_page = is_html(response.header("content-type"), body)
        if is_file(entry.request):
            asked = entry.beginning.url if entry.beginning else page.url
            if is_page and type_of_url(asked) != "text/html":
                if self.has_session and page.css("input[type=password]"):
                    raise LoggedOut("a login form came in place of the file")
                raise PageError("a web page came in place of the file")
            return Parsed(keeps_body=True)
        try:
            parsed = self._run(stage, stage, page)
        except NotRendered:
            if mode_of(entry.request, self._task) != "auto":
                raise
            parsed = Parsed(counts={_NEEDS_REPLIES: 1})  # a page that gives nothing is rendered
        return replace(parsed, title=title_of(page._document)) if is_page else parsed

    def wants_failure(self, entry: Entry) -> bool:
        request = entry.request
        sees_errors = (request.stage or self._first) in self._spider._sees_errors
        return bool(errback_of(request)) or (sees_errors and not is_file(request))

    def handle_failure(self, entry: Entry, failed: Failed) -> Parsed:
        request, stage = entry.request, entry.request.stage or self._first
        response = failed.result if isinstance(failed.result, HttpResponse) else None
        page = Response(request, response, failed.body, failed.error, routes=self._may_render)
        return self._run(errback_of(request) or stage, stage, page)

    def _run(self, function: str, stage: str, page: Response) -> Parsed:
        """An errback's `function` runs in the place of `stage`, and may request what that may."""
        for name in function, stage:
            if name not in self.stages:
                raise self._unknown(name)
        if self._task.watch and not self._state:
            stages = self._spider._stages.values()
            self._state = State(getattr(unwrap(one), "__globals__", {}) for one in stages)
        items: list[Json] = []
        found: list[Request] = []
        size = junk = 0
        with _no_exit():
            for output in _each(self._spider._stages[function](page)):
                if isinstance(output, Request):
                    target = self._target(output, stage)
                    if url := _address(output, page):
                        found.append(request := self._checked(output, url, target))
                        size += _size(request)
                    else:
                        junk += 1
                elif is_item(output):
                    items.append(checked_fields(output, "an item", MAX_ITEM_BYTES))
                    size += len(orjson.dumps(items[-1]))
                else:
                    raise _not_an_output(stage, output)
                if size > MAX_OUTPUT_BYTES:
                    raise PageError(f"one page gave more than {MAX_OUTPUT_BYTES:,} bytes")
        junk += page._junk_links
        counts = {_JUNK: junk} if junk else {}
        if self._spider._is_checker:
            counts[CHECKED] = 1
        has_state = bool(self._state and self._state.has_changed())
        return Parsed(requests=found, items=items, counts=counts, has_state=has_state)

    def _checked(self, given: Request, url: str, stage: str) -> Request:
        request = checked_request(given, url, stage)
        if given.render is not None or self._may_render:
            of_stage = None if is_file(request) else self._spider._render.get(stage or self._first)
            request = with_choice(
                request, checked_choice(given.render), of_stage, self._task.render
            )
        return routed(request, self._task)

    def _target(self, request: Request, source: str) -> str:
        name = stage_name(request.stage) or self._first
        if name not in self.stages:
            raise self._unknown(name)
        if (errback := errback_of(request)) and errback not in self.stages:
            raise PageError(f'the errback "{errback}" is no stage; write @spider.stage above it')
        if name not in self._may_request[source]:
            raise PageError(
                f'stage "{source}" requests the earlier stage "{name}"; name another stage, '
                f'or allow it with @spider.stage(back_to="{name}")'
            )
        return "" if name == self._first else name

    def _unknown(self, stage: str) -> PageError:
        return PageError(
            f'spider "{self._spider.name}" has no stage "{stage}"; it has {", ".join(self.stages)}'
        )


def _feeders(stage: str, may_request: Mapping[str, set[str]]) -> tuple[str, ...]:
    """The other stages whose requests can lead to this one, directly or not."""
    reached = {stage}
    while more := {name for name, to in may_request.items() if to & reached} - reached:
        reached |= more
    return tuple(name for name in may_request if name in reached and name != stage)


def _each(result: Any) -> Iterator[Any]:
    single = is_item(result) or isinstance(result, str | bytes) or not isinstance(result, Iterable)
    for count, output in enumerate([result] if single else result):
        if count == MAX_OUTPUTS:
            raise PageError(f"the spider gave more than {MAX_OUTPUTS:,} items and requests at once")
        if output is not None:
            yield output


def _address(request: Request, response: Response) -> str | None:
    """The normalised URL. One that the spider wrote out in full keeps its session id."""
    if not isinstance(request.url, str):
        return None
    if (url := normalize(request.url, keep_session=True)) is None:
        return response._absolute(request.url, routes=True)
    return with_route(url, request.url)


def _size(request: Request) -> int:
    extras = orjson.dumps([request.meta, request.context, request.headers, request.key])
    return len(request.url) + len(request.body) + len(extras)


def _not_an_output(stage: str, output: object) -> PageError:
    several = isinstance(output, Iterable) and not isinstance(output, str | bytes)
    hint = 'use "yield from" for several' if several else "yield dicts, dataclasses or requests"
    return PageError(f'stage "{stage}" gave a value of type {type(output).__name__}; {hint}')


@contextmanager
def _no_exit() -> Iterator[None]:
    """Turns sys.exit() and its kin into an ordinary failure, with the spider's traceback."""
    try:
        yield
    except (Exception, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise RuntimeError(f"the spider raised {error!r}") from error
