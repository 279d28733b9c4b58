"""The network that the browser is lent for one page."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from streamspider.errors import PageError
from streamspider.fetch.cookies import CookieJar
from streamspider.model import Failure, Headers, HttpResponse, Refused, Render
from streamspider.parse.compression import decode_body
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of, origin_of, resolve
from streamspider.policy import subrequests
from streamspider.policy.robots import robots_refusal
from streamspider.policy.subrequests import Lack
from streamspider.render.cache import Cache, Key
from streamspider.render.contract import Answer, Subrequest
from streamspider.render.gate import Gate
from streamspider.render.job import Job, Stopped
from streamspider.render.ledger import Ledger
from streamspider.render.robots import RobotsReader

_OF_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding")


class PageNetwork:
    """`stop` is called if the page is no longer ours."""

    def __init__(
        self,
        job: Job,
        plan: Render,
        gate: Gate,
        robots: RobotsReader,
        cache: Cache,
        stop: Callable[[], object],
    ) -> None:
        self._job, self._plan, self._gate = job, plan, gate
        self._robots, self._cache, self._stop = robots, cache, stop
        self._known: dict[str, Robots] = {}
        self.ledger = Ledger()

    @property
    def waited(self) -> float:
        return self._gate.clock.waited

    async def take_turn(self) -> None:
        await self._gate.take_turn()

    async def fetch(self, request: Subrequest) -> Answer | Refused:
        ledger, kind, url = self.ledger, request.kind, resolve(request.url)
        needed = subrequests.is_needed(kind)
        if url is None:
            return ledger.refuse(request.url, subrequests.NO_ADDRESS, needed=needed)
        if reason := subrequests.left_out(url, kind, self._plan.load, self._gate.domain):
            return Refused(url, reason)
        lack = subrequests.before_subrequest(request.headers, ledger.made, ledger.loaded)
        ledger.made += 1
        began = time.monotonic() - self.waited
        try:
            answer = lack or await self._answer(request._replace(url=url))
        except asyncio.CancelledError:
            lack = subrequests.lack_at_end(
                time.monotonic() - self.waited - began, self._gate.timeout
            )
            ledger.refuse(url, lack, needed=needed and lack.may_pass)
            raise
        except Stopped:
            self._stop()
            return Refused(url, "the page is no longer wanted")
        if isinstance(answer, Lack):
            return ledger.refuse(url, answer, needed=needed)
        ledger.loaded += len(answer.body)
        if answer.status < 400 and request.method != "OPTIONS":
            ledger.answered(url)
        if kind == "data":
            ledger.keep_if_json(url, request.method, answer)
        return answer

    async def _answer(self, request: Subrequest) -> Answer | Lack:
        if request.kind not in ("script", "style") or request.method != "GET":
            return await self._download(request)
        asker = next((v for name, v in request.headers.items() if name.lower() == "origin"), "")
        key = Key(self._job.task, self._job.started, request.url, asker)
        return await self._cache.get(key, self._gate.clock, partial(self._download, request))

    async def _download(self, request: Subrequest) -> Answer | Lack:
        job, url, origin = self._job, request.url, origin_of(request.url)
        robots = self._known.get(origin) or await self._robots.get(origin, job, self._gate)
        if isinstance(robots, Lack):
            return robots
        self._known[origin] = robots
        if refusal := robots_refusal(robots, url):
            return Lack(refusal)

        is_own, has_cookies = domain_of(url) == self._gate.domain, not job.options.no_cookies
        tasks = job.builder.task_headers(trusted=job.trusted and is_own)
        headers = subrequests.headers_to_send(request.headers, tasks, cookies=has_cookies)
        built = job.builder.plain(url, CookieJar(), headers)
        built = replace(built, method=request.method, body=request.body, extra_types=("*/*",))
        result = await self._gate.send(built, robots.crawl_delay)
        if isinstance(result, Lack):
            return result
        lack = subrequests.lack_of(request.kind, result)
        if isinstance(result, Failure):
            assert lack
            return lack
        if lack:  # the page's scripts get to see the error, as in any browser
            self.ledger.refuse(url, lack, needed=subrequests.is_needed(request.kind))
        if is_own and has_cookies:  # they count even if the page then fails
            job.jar.update(url, result.header_values("set-cookie"))
        try:
            body = decode_body(result.raw, result.content_encoding, job.options.max_body)
        except PageError as error:
            return Lack("its body cannot be read", str(error))
        return Answer(result.status, for_browser(result, cookies=has_cookies), body)


def for_browser(response: HttpResponse, *, cookies: bool) -> Headers:
    """Its headers, as they fit the decompressed body."""
    dropped = _OF_THE_TRANSFER if cookies else (*_OF_THE_TRANSFER, "set-cookie")
    return [(name, value) for name, value in response.headers if name not in dropped]
