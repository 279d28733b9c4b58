"""One page through a spider, as a crawl would treat it, but without Flink or Redis."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import InputError, PageError
from streamspider.fetch.polite import NotFetched, followed
from streamspider.model import Entry, Failure, HttpResponse, Json, Parsed, Rendered, Request
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of, seed_url
from streamspider.policy import redirects, scope
from streamspider.policy.chosen import vouching_for_files
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.problems import Problem, problem_of
from streamspider.spiders.fetching import PageFetcher
from streamspider.spiders.handler import Handler, parse_failure, parse_response
from streamspider.spiders.outputs import MAX_META_BYTES, checked_fields


@dataclass(frozen=True)
class DroppedLink:
    url: str
    reason: str


@dataclass(frozen=True)
class Trial:
    parsed: Parsed
    error: str | None = None  # of a request that has failed, if the spider asked to see that
    high: list[Request] = field(default_factory=list)
    low: list[Request] = field(default_factory=list)
    dropped: list[DroppedLink] = field(default_factory=list)
    only_as_seed: bool = False  # reached by a link, the page would give no item
    rendered: Rendered | None = None
    auto: str = ""  # what `--render auto` has decided, and why


def request_for(
    url: str, handler: Handler, stage: str, meta: Json | None = None, context: Json | None = None
) -> Request:
    """A request that would lead to this stage; "" is the first."""
    if stage and stage not in handler.stages:
        raise InputError(f'there is no stage "{stage}"; choose from {", ".join(handler.stages)}')
    try:
        meta = checked_fields(meta or {}, "meta", MAX_META_BYTES)
        context = checked_fields(context or {}, "context", MAX_META_BYTES)
    except PageError as error:
        raise InputError(str(error)) from None
    name = "" if stage == next(iter(handler.stages)) else stage
    return Request(seed_url(url, routes=True), name, meta=meta, context=context)


def try_request(
    request: Request,
    handler: Handler,
    worker: WorkerOptions,
    task: TaskOptions,
    seeds: Sequence[str] = (),
    warn: Callable[[str], None] = lambda warning: None,
) -> Trial:
    """Raises PageError where a crawl would fail or retry the page, and the spider not see that.

    `seeds` are the task's start URLs, if they are known.
    """
    entry, home = Entry(request, seed=True), domain_of(request.url)
    parse, session = partial(parse_response, handler, max_body=task.max_body), handler.session()
    with PageFetcher(
        worker, task, session, handler.downloads, parse=parse, aim=handler.aim, warn=warn
    ) as fetcher:
        while True:
            try:
                page = fetcher.fetch(entry, home, handler.extra_headers, handler.takes_redirect)
            except NotFetched as failure:
                if not handler.wants_failure(failure.entry):
                    raise
                trial = _failed(handler, failure.entry, str(failure), failure.result, task)
                return with_links(trial, handler, failure.entry, task, seeds)
            trial = read_page(handler, page.entry, page.response, task, page.parsed)
            trial = replace(trial, rendered=page.response.rendered, auto=fetcher.decision)
            if (target := trial.parsed.refresh_to) in (None, page.url):
                return with_links(trial, handler, page.entry, task, seeds, fetcher.robots(page.url))
            entry = followed(redirects.follow_refresh(page.entry, target))


def read_page(
    handler: Handler,
    entry: Entry,
    response: HttpResponse,
    task: TaskOptions,
    parsed: Parsed | Problem | None = None,
) -> Trial:
    parsed = parsed or parse_response(handler, entry, response, task.max_body)
    if isinstance(parsed, Parsed):
        if handler.chooses_requests or not parsed.all_items:
            return Trial(parsed)
        linked = parse_response(handler, replace(entry, seed=False), response, task.max_body)
        return Trial(parsed, only_as_seed=isinstance(linked, Parsed) and not linked.all_items)
    if not parsed.raised and handler.wants_failure(entry):
        return _failed(handler, entry, parsed.error, response, task)
    if problem_of(response) and not (parsed.verdict or parsed.raised):
        raise PageError(f"the site answered with status {response.status}")
    raise PageError(parsed.error)


def _failed(
    handler: Handler,
    entry: Entry,
    error: str,
    result: HttpResponse | Failure | None,
    task: TaskOptions,
) -> Trial:
    parsed = parse_failure(handler, entry, error, result, task.max_body)
    if isinstance(parsed, Problem):
        raise PageError(f"{parsed.error}\nThe spider was handling: {error}")
    return Trial(parsed, error)


def with_links(
    trial: Trial,
    handler: Handler,
    entry: Entry,
    task: TaskOptions,
    seeds: Sequence[str] = (),
    robots: Robots | None = None,
) -> Trial:
    """Sorts the page's links and requests into high, low and dropped."""
    trial = replace(trial, high=[], low=[], dropped=[])
    for request, reason in judged_links(trial.parsed, handler, entry, task, seeds, robots):
        if reason:
            trial.dropped.append(DroppedLink(request.url, reason))
        else:
            (trial.high if request.high else trial.low).append(request)
    return trial


def judged_links(
    parsed: Parsed,
    handler: Handler,
    entry: Entry,
    task: TaskOptions,
    seeds: Sequence[str] = (),
    robots: Robots | None = None,
) -> Iterator[tuple[Request, str]]:
    """Each link and request, with the reason why a crawl would leave it out, if it would."""
    links = [
        *(Request(one, high=True) for one in parsed.high_links),
        *map(Request, parsed.low_links),
    ]
    own = parsed.requests
    if handler.chooses_requests:
        own = vouching_for_files(own, task.download)
    marks = scope.of_redirected_seed(entry, task.scope)
    marks.update(*(scope.seed_marks(url, task.scope) for url in seeds))
    # The scope comes from the seeds. A later stage's page is none, but a seed is on its domain.
    is_guess = bool(entry.request.stage) and not seeds
    if is_guess:
        home = domain_of(entry.request.url)
        near = (one.url for one in [*links, *own] if domain_of(one.url) == home)
        marks.update(*(scope.marks_of(url, task.scope) for url in near))

    policy, referrer = LinkPolicy(task), Referrer.at(entry.request.url, 0, robots)
    for requests, chosen in (links, False), (own, handler.chooses_requests):
        for one in requests:
            voucher = voucher_of(one)
            refusal = policy.refusal(one.url, marks, referrer, chosen=chosen, voucher=voucher)
            if refusal is None:
                yield replace(one, high=one.high or policy.is_high(one.url)), ""
            elif is_guess and refusal.rule == "scope":
                yield one, f"{refusal.reason}, unless a seed is on its site"
            else:
                yield one, refusal.reason
