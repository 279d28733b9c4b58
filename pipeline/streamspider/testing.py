"""Runs a spider's stage on a saved page, with no server. The names in `__all__` are public."""

from __future__ import annotations

import inspect
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, PageError, StreamspiderError
from streamspider.model import (
    DROPPED,
    LEFT_OUT,
    Entry,
    HttpResponse,
    Parsed,
    Rendered,
    Reply,
    Request,
)
from streamspider.plugins import with_settled_spider
from streamspider.policy.listings import body_of
from streamspider.policy.problems import problem_of
from streamspider.policy.redirects import is_redirect
from streamspider.policy.rendering import RENDER, mode_of, plan_of, routed
from streamspider.spiders import loading
from streamspider.spiders.api import Spider
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Failed, Handler, Services, is_taken_redirect
from streamspider.spiders.outputs import stage_name
from streamspider.spiders.response import Response
from streamspider.spiders.saved import NO_URL, saved_response
from streamspider.spiders.staged import StagedHandler
from streamspider.spiders.trial import judged_links, request_for

__all__ = ["StageResult", "response_from", "run_stage"]

_FILE_NAME = re.compile(r"[^<{\n:]{1,500}\.(?:x?html?|xml|json|pdf|gz)", re.IGNORECASE)

Replies = Mapping[str, Any] | Sequence[Reply]


@dataclass(frozen=True)
class StageResult:
    items: list[dict[str, Any]]  # as they would be stored
    requests: list[Request]  # as they would be queued, each with its stage's name and all its meta
    left_out: list[str]  # the reason for each request or item that would not be


def run_stage(
    spider: Spider | type[Any] | str | os.PathLike[str],
    page: str | bytes | os.PathLike[str],
    stage: str | Callable[..., Any] = "",
    *,
    url: str | None = None,
    meta: Mapping[str, Any] | None = None,
    context: Mapping[str, Any] | None = None,
    request: Request | None = None,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    replies: Replies | None = None,
) -> StageResult:
    """`spider` is a `Spider`, a Scrapy spider's class, or the file of either.

    `page` is text, bytes or a `Path`. It answers `request`, if that is given, such as one from an
    earlier result. What the stage raises is raised here, and what a crawl would fail the page for
    is a `StreamspiderError`. `replies` makes it a rendered page, which has fetched that JSON: give
    each value under its URL.
    """
    handler, task = _handler_of(spider)
    try:
        earlier = request or Request(NO_URL)
        name = stage_name(stage) or earlier.stage
        given = request_for(url or NO_URL, handler, name, meta, context)
        asked = replace(
            earlier,
            url=given.url if url else earlier.url,
            stage=given.stage,
            meta={**earlier.meta, **given.meta},
            context={**earlier.context, **given.context},
        )
        asked = routed(handler.prepared(asked), task)
        entry = Entry(asked, seed=True)
        if replies is None and mode_of(asked, task) == "always":
            replies = ()
        saved = _saved(page, task.max_body, status, headers, replies)
        parsed = _read(handler, entry, saved, task.max_body)
    except PageError as error:
        raise StreamspiderError(str(error)) from error
    finally:
        handler.close("finished")
    task = task if url or request else replace(task, scope="any")
    first, requests, left_out = next(iter(handler.stages)), [], []
    for one, reason in judged_links(parsed, handler, entry, task):
        if reason:
            left_out.append(f"{one.url}: {reason}")
        else:
            choice = one.context.get(RENDER)
            render = plan_of(one) if isinstance(choice, Mapping) else choice
            meta = {**asked.meta, **one.meta}
            requests.append(replace(one, stage=one.stage or first, meta=meta, render=render))
    for name, count in parsed.counts.items():
        if name.startswith((LEFT_OUT, DROPPED)):
            left_out += [name.partition(":")[2]] * count
    return StageResult(list(map(dict, parsed.items)), requests, left_out)


def response_from(
    page: str | bytes | os.PathLike[str],
    *,
    url: str = NO_URL,
    meta: Mapping[str, Any] | None = None,
    context: Mapping[str, Any] | None = None,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    replies: Replies | None = None,
) -> Response:
    """The page as a stage sees it, to test a selector or a helper function on."""
    request = request_for(url, Handler(), "", meta, context)
    max_body = TaskOptions().max_body
    saved = _saved(page, max_body, status, headers, replies)
    if replies is None:
        request = routed(request, TaskOptions())
    problem = problem_of(saved)
    body = body_of(request, saved, max_body)
    return Response(request, saved, body, problem.error if problem else None)


def _handler_of(spider: object) -> tuple[Handler, TaskOptions]:
    task = TaskOptions()
    if isinstance(spider, Spider):
        if not spider._stages:
            raise InputError(f'"{spider.name}" has no stage; add one with @spider.stage')
        handler: Handler = StagedHandler(spider)
    else:
        if isinstance(spider, str | os.PathLike):
            file = os.fspath(spider)
            name = loading.spider_name(file)
        elif isinstance(spider, type) and isinstance(getattr(spider, "name", None), str):
            file, name = inspect.getfile(spider), getattr(spider, "name", "")
        else:
            raise InputError("give the spider first: run_stage(spider, page, stage)")
        task = TaskOptions(spider=name)
        catalog = Catalog(loading.read_sources(file), Services())
        handler = catalog.handler(with_settled_spider(task, catalog.names()))
    return handler, task.with_declared(handler.options)


def _saved(
    page: str | bytes | os.PathLike[str],
    max_body: int,
    status: int,
    headers: Mapping[str, str] | None,
    replies: Replies | None,
) -> HttpResponse:
    if isinstance(page, str) and _FILE_NAME.fullmatch(page):
        raise InputError(f'a str is taken for the text of a page; for a file, give Path("{page}")')
    saved = saved_response(page, max_body, status, headers)
    if replies is None:
        return saved
    if isinstance(replies, Mapping):
        replies = [Reply(url, "GET", 200, json.dumps(one).encode()) for url, one in replies.items()]
    if not all(isinstance(one, Reply) for one in replies):
        raise InputError('give replies as {"https://example.com/api": value}, or as Reply objects')
    return replace(saved, rendered=Rendered(len(replies), replies=tuple(replies)))


def _read(handler: Handler, entry: Entry, response: HttpResponse, max_body: int) -> Parsed:
    body, problem = body_of(entry.request, response, max_body), problem_of(response)
    if not problem or is_taken_redirect(handler, entry, response):
        return handler.handle(entry, response, body)
    if is_redirect(response) or not handler.wants_failure(entry):
        raise PageError(
            f"a crawl would not give this stage a page with status {response.status}; "
            "it gets errors with @spider.stage(errors=True)"
        )
    return handler.handle_failure(entry, Failed(problem.error, response, body))
