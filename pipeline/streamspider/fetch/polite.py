"""Fetches single pages under a crawl's own policy, without Redis or Flink. It retries nothing."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import PageError
from streamspider.fetch.building import RequestBuilder
from streamspider.fetch.choose import fetch_once, open_fetcher
from streamspider.fetch.cookies import CookieJar
from streamspider.model import (
    Downloads,
    Entry,
    Failure,
    Fault,
    HttpRequest,
    HttpResponse,
    Parsed,
    Request,
)
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of, normalize, origin_of, with_route
from streamspider.policy import redirects
from streamspider.policy.decisions import before_request
from streamspider.policy.health import HEALTHY
from streamspider.policy.listings import body_of
from streamspider.policy.problems import Problem, is_free_to_repeat, problem_of
from streamspider.policy.rendering import mode_of
from streamspider.policy.robots import crawl_delay_to_keep, read_robots, robots_entry

if TYPE_CHECKING:
    import requests


@dataclass(frozen=True, slots=True)
class Fetched:
    entry: Entry  # after redirects
    response: HttpResponse
    body: bytes  # decoded
    parsed: Parsed | Problem | None = None  # if it had to be read on the way

    @property
    def url(self) -> str:
        return self.entry.request.url


class NotFetched(PageError):
    """This request, which may be a redirect's target, has given no page."""

    def __init__(self, error: str, entry: Entry, result: HttpResponse | Failure | None) -> None:
        super().__init__(error)
        self.entry, self.result = entry, result


class PoliteFetcher:
    """Obeys robots.txt, the delay, the limits and the address guard on every hop."""

    def __init__(
        self,
        worker: WorkerOptions,
        task: TaskOptions,
        session: requests.Session | None = None,
        downloads: Downloads | None = None,
    ) -> None:
        self._worker, self._task = worker, task
        self._fetcher = open_fetcher(worker, session)
        self._builder = RequestBuilder(worker, task, downloads)
        self._robots: dict[str, Robots] = {}  # by origin; the rest are by top domain
        self._jars: dict[str, CookieJar] = defaultdict(CookieJar)
        self._ended: dict[str, float] = {}
        self._delays: dict[str, float] = defaultdict(lambda: task.delay)
        self._is_foreign = False  # whether the request in hand must go without the session's login

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._fetcher.close()

    def get(self, request: Request) -> Fetched:
        """Raises PageError where a crawl would not hand the page to its spider."""
        if (url := normalize(request.url)) is None:
            raise PageError("the URL is not an http(s) address that can be crawled")
        page = self.fetch(
            Entry(replace(request, url=with_route(url, request.url)), seed=True),
            home=domain_of(url),
        )
        if problem_of(page.response):
            raise PageError(f"{page.url} answered with status {page.response.status}")
        return page

    def fetch(
        self,
        entry: Entry,
        home: str,
        extra_headers: Callable[[Entry], Mapping[str, str]] = lambda entry: {},
        takes_redirect: Callable[[Entry, int], bool] = lambda entry, status: False,
    ) -> Fetched:
        """The last response, whatever its status. `home` is the domain that gets credentials."""
        self._is_foreign = self._task.scope != "any" and domain_of(entry.request.url) != home
        while True:
            url = entry.request.url
            try:
                decision = before_request(entry, self.robots(url), HEALTHY, 0.0)
            except PageError as error:
                raise NotFetched(str(error), entry, None) from None
            if decision.action != "fetch":
                raise NotFetched(decision.reason, entry, None)
            domain = domain_of(url)
            response = self._send(
                self._builder.page(
                    entry.request, self._jars[domain], extra_headers(entry), trusted=domain == home
                )
            )
            if isinstance(response, Failure):
                raise NotFetched(response.message, entry, response)
            if not redirects.is_redirect(response) or takes_redirect(entry, response.status):
                return Fetched(
                    entry, response, body_of(entry.request, response, self._task.max_body)
                )
            try:
                routes = mode_of(entry.request, self._task) != "never"
                entry = followed(redirects.follow_response(entry, response, routes))
            except PageError as error:
                raise NotFetched(str(error), entry, response) from None

    def robots(self, url: str) -> Robots:
        """The rules of this URL's origin. Raises PageError while they cannot be had."""
        origin, domain = origin_of(url), domain_of(url)
        if origin not in self._robots:
            robots = Robots.parse(self._read_robots(origin), self._worker.user_agent)
            self._robots[origin] = robots
            self._delays[domain] = max(self._delays[domain], crawl_delay_to_keep(robots))
        return self._robots[origin]

    def _read_robots(self, origin: str) -> bytes:
        found: bytes | Entry | Problem = robots_entry(origin)
        while isinstance(found, Entry):
            url = found.request.url
            result = self._send(self._builder.robots(url, self._jars[domain_of(url)]))
            if isinstance(result, Failure) and result.fault == Fault.PRIVATE_ADDRESS:
                raise PageError(result.message)
            found = read_robots(found, result)
        if isinstance(found, Problem):
            raise PageError(found.error)
        return found

    def _send(self, request: HttpRequest) -> HttpResponse | Failure:
        domain = domain_of(request.url)
        if domain in self._ended:
            time.sleep(max(self._ended[domain] + self._delays[domain] - time.monotonic(), 0))
        result = fetch_once(self._fetcher, replace(request, foreign=self._is_foreign))
        self._ended[domain] = result.ended
        if isinstance(result, HttpResponse):
            if not self._task.no_cookies:
                self._jars[domain].update(request.url, result.header_values("set-cookie"))
        elif result.fault == Fault.AGAIN and is_free_to_repeat(request, result):
            return self._send(request)
        return result


def followed(target: Entry | str) -> Entry:
    """Raises PageError for a redirect that the policy has refused."""
    if target == redirects.LOOP:
        raise PageError(f"{target}: it would redirect more than {redirects.MAX_REDIRECTS} times")
    if isinstance(target, str):
        raise PageError(target)
    return target
