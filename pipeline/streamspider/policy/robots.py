"""What the answer to a request for robots.txt means, and what its rules allow."""

from __future__ import annotations

from dataclasses import replace

from streamspider.errors import PageError
from streamspider.model import Entry, Failure, HttpResponse, Request
from streamspider.parse.compression import decode_body
from streamspider.parse.robots import MAX_ROBOTS_BYTES, Robots
from streamspider.parse.urls import redirect_target
from streamspider.policy.problems import Problem, problem_of
from streamspider.policy.redirects import MAX_REDIRECTS, is_redirect

DISALLOWED = "disallowed by robots.txt"
MAX_CRAWL_DELAY = 600


def robots_refusal(robots: Robots, url: str) -> str | None:
    """Why the URL may not be fetched under its origin's rules, if so."""
    if not robots.allows(url):
        return DISALLOWED
    if robots.crawl_delay > MAX_CRAWL_DELAY:
        asked = f"robots.txt asks for a Crawl-delay of {robots.crawl_delay:g} s"
        return f"{asked}, above the limit of {MAX_CRAWL_DELAY} s"
    return None


def crawl_delay_to_keep(robots: Robots) -> float:
    """An origin that asks for too much is not fetched, so it must not slow down its domain."""
    return robots.crawl_delay if robots.crawl_delay <= MAX_CRAWL_DELAY else 0.0


def robots_entry(origin: str) -> Entry:
    return Entry(Request(f"{origin}/robots.txt", high=True), robots_for=origin)


def read_robots(entry: Entry, result: HttpResponse | Failure) -> bytes | Entry | Problem:
    """The text of the rules, the entry for a redirect's target, or why there are no rules yet.

    As in RFC 9309, a missing or refused file allows everything, and an unreachable one nothing.
    """
    url = entry.request.url
    if isinstance(result, HttpResponse) and is_redirect(result):
        target, chain = redirect_target(result.header("location"), url), (*entry.chain, url)
        if not target or len(chain) > MAX_REDIRECTS or chain.count(target) > 1:
            return b""
        return Entry(Request(target, high=True), chain=chain, robots_for=entry.robots_for)
    problem = problem_of(result)
    if isinstance(result, HttpResponse):
        if problem is None:
            try:
                return decode_body(result.raw, result.content_encoding, MAX_ROBOTS_BYTES, True)
            except PageError as error:
                problem = Problem(str(error))
        elif result.status < 500 and result.status not in (408, 429):
            return b""
        problem = replace(problem, may_pass=True)
    assert problem
    return replace(problem, error=f"robots.txt is unreachable: {problem.error}")
