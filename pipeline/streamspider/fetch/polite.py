"""Single look-ups that keep a crawl's manners, without Redis or Flink."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import PageError
from streamspider.fetch.choose import fetch_once, open_fetcher
from streamspider.fetch.cookies import CookieJar
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse, Request
from streamspider.parse.compression import decode_body
from streamspider.parse.domains import top_domain
from streamspider.parse.robots import MAX_CRAWL_DELAY, MAX_ROBOTS_BYTES, Robots
from streamspider.parse.urls import host_of, normalize, origin_of, redirect_target
from streamspider.policy.redirects import MAX_REDIRECTS, is_redirect, redirected

if TYPE_CHECKING:
    import requests


@dataclass(frozen=True, slots=True)
class Fetched:
    url: str  # after redirects
    reply: HttpResponse
    body: bytes  # decoded


class _GuardError(PageError):
    """The address is refused, whichever of its files was asked for."""


class PoliteFetcher:
    """Obeys robots.txt, the delay, the limits and the address guard on every hop."""

    def __init__(
        self, worker: WorkerOptions, task: TaskOptions, session: requests.Session | None = None
    ) -> None:
        self._worker, self._task = worker, task
        self._fetcher = open_fetcher(worker, session)
        self._robots: dict[str, Robots] = {}
        self._jars: dict[str, CookieJar] = defaultdict(CookieJar)
        self._ended: dict[str, float] = {}
        self._crawl_delays: dict[str, float] = defaultdict(float)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._fetcher.close()

    def get(self, request: Request) -> Fetched:
        """The final answer, whatever its status. Raises PageError if there is none."""
        if (url := normalize(request.url)) is None:
            raise PageError("the URL is not an http(s) address that can be crawled")
        own = {name.title(): value for name, value in request.headers.items()}
        request = replace(request, url=url, headers=self._task.header_map | own)
        for _ in range(MAX_REDIRECTS + 1):
            self._check_robots(request.url)
            call = HttpRequest(
                request.url,
                self._worker.timeout,
                self._task.max_body,
                request.method,
                request.headers,
                request.body,
                extra_types=self._task.download,
            )
            reply = self._send(call)
            if not is_redirect(reply):
                return Fetched(request.url, reply, _body(reply, call))
            if (target := redirect_target(reply.header("location"), request.url)) is None:
                raise PageError("it redirects to an address that cannot be crawled")
            request = redirected(request, reply.status, target)
        raise PageError(f"it redirects more than {MAX_REDIRECTS} times")

    def robots(self, url: str) -> Robots:
        """The rules of this URL's origin. Raises PageError while they cannot be had."""
        origin = origin_of(url)
        if origin not in self._robots:
            try:
                robots = self._robots[origin] = self._fetch_robots(origin)
            except _GuardError:
                raise
            except PageError as error:
                raise PageError(f"robots.txt is unreachable: {error}") from None
            if robots.crawl_delay <= MAX_CRAWL_DELAY:
                domain = top_domain(host_of(url))
                self._crawl_delays[domain] = max(self._crawl_delays[domain], robots.crawl_delay)
        return self._robots[origin]

    def _check_robots(self, url: str) -> None:
        robots = self.robots(url)
        if not robots.allows(url):
            raise PageError("disallowed by robots.txt")
        if robots.crawl_delay > MAX_CRAWL_DELAY:
            raise PageError(f"robots.txt asks for a Crawl-delay above {MAX_CRAWL_DELAY:g} s")

    def _fetch_robots(self, origin: str) -> Robots:
        url = f"{origin}/robots.txt"
        agent = self._task.header_map.get("User-Agent")
        headers = {"User-Agent": agent} if agent else {}
        for _ in range(MAX_REDIRECTS + 1):
            call = HttpRequest(url, self._worker.timeout, MAX_ROBOTS_BYTES, headers=headers)
            call = replace(call, truncate=True, extra_types=("*/*",))
            reply = self._send(call)
            if reply.status == 429 or reply.status >= 500:
                raise PageError(f"HTTP {reply.status}")
            if 200 <= reply.status < 300:
                return Robots.parse(_body(reply, call), self._worker.user_agent)
            target = redirect_target(reply.header("location"), url) if is_redirect(reply) else None
            if target is None:
                break
            url = target
        return Robots.allow_all()  # RFC 9309: a file that is unavailable sets no rules

    def _send(self, call: HttpRequest) -> HttpResponse:
        host = host_of(call.url)
        domain = top_domain(host)
        if domain in self._ended:
            gap = max(self._task.delay, self._crawl_delays[domain])
            time.sleep(max(self._ended[domain] + gap - time.monotonic(), 0))
        jar = self._jars[domain]
        headers = _with_cookies(call.headers, jar.header(call.url))
        allowed = self._worker.allow_private or host in self._task.private_hosts
        result = fetch_once(self._fetcher, replace(call, headers=headers, allow_private=allowed))
        self._ended[domain] = result.ended
        if isinstance(result, Failure):
            refused = result.fault == Fault.PRIVATE_ADDRESS
            raise (_GuardError if refused else PageError)(result.message)
        jar.update(call.url, result.header_values("set-cookie"))
        return result


def _with_cookies(headers: Mapping[str, str], cookies: str) -> Mapping[str, str]:
    if not cookies:
        return headers
    return {**headers, "Cookie": "; ".join(filter(None, [headers.get("Cookie"), cookies]))}


def _body(reply: HttpResponse, call: HttpRequest) -> bytes:
    coding = reply.content_encoding
    return decode_body(reply.raw, coding, call.max_bytes, call.truncate)
