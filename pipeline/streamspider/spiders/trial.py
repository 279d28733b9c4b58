"""One page through a spider, as a crawl would treat it, but without Flink or Redis."""

from __future__ import annotations

from dataclasses import dataclass, replace

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import InputError, PageError
from streamspider.fetch.polite import PoliteFetcher, followed
from streamspider.model import Entry, Parsed, Request
from streamspider.parse.urls import domain_of, seed_url
from streamspider.policy import redirects, scope
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.problems import Problem, problem_of
from streamspider.spiders.handler import Handler, parse_response


@dataclass(frozen=True)
class DroppedLink:
    url: str
    reason: str


@dataclass(frozen=True)
class Trial:
    parsed: Parsed
    high: list[Request]
    low: list[Request]
    dropped: list[DroppedLink]


def try_url(
    url: str, handler: Handler, stage: str, worker: WorkerOptions, task: TaskOptions
) -> Trial:
    """Raises PageError where a crawl would fail or retry the page. "" is the first stage."""
    if stage and stage not in handler.stages:
        raise InputError(f'there is no stage "{stage}"; choose from {", ".join(handler.stages)}')
    is_first, url = stage in ("", next(iter(handler.stages))), seed_url(url)
    entry = Entry(Request(url, "" if is_first else stage), seed=True)
    with PoliteFetcher(worker, task, handler.session(), handler.downloads) as fetcher:
        while True:
            page = fetcher.fetch(entry, domain_of(url), handler.extra_headers)
            parsed = parse_response(handler, page.entry, page.response, task.max_body)
            if isinstance(parsed, Problem):
                if problem_of(page.response) and not parsed.verdict:
                    raise PageError(f"the site answered with status {page.response.status}")
                raise PageError(parsed.error)
            if parsed.refresh_to in (None, page.url):
                break
            entry = followed(redirects.follow_refresh(page.entry, parsed.refresh_to))
        referrer = Referrer.at(page.url, 0, fetcher.robots(page.url))

    # The scope comes from the seeds, and the page of a later stage is none.
    policy = LinkPolicy(task if is_first else replace(task, scope="any"))
    trial = Trial(parsed, [], [], [])
    marks = scope.of_redirected_seed(page.entry, task.scope)
    links = [
        *(Request(one, high=True) for one in parsed.high_links),
        *map(Request, parsed.low_links),
    ]
    for requests, chosen in (links, False), (parsed.requests, handler.chooses_requests):
        for request in requests:
            voucher = voucher_of(request)
            if refusal := policy.refusal(
                request.url, marks, referrer, chosen=chosen, voucher=voucher
            ):
                trial.dropped.append(DroppedLink(request.url, refusal.reason))
            else:
                high = request.high or policy.is_high(request.url)
                (trial.high if high else trial.low).append(request)
    return trial
