"""One lease, worked through: its entries in turn, each after the checks that politeness needs."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError, UnavailableError
from streamspider.fetch.cookies import CookieJar
from streamspider.frontier.domains import entries
from streamspider.frontier.domains.leases import Leases
from streamspider.frontier.messages import Batch, Lease
from streamspider.model import Entry, Failure, Fault, HttpRequest, HttpResponse, Request, Seed
from streamspider.parse.robots import MAX_CRAWL_DELAY, MAX_ROBOTS_BYTES, Robots
from streamspider.parse.urls import host_of, origin_of, redirect_target, seed_url
from streamspider.policy import health as health_rules
from streamspider.policy import scope
from streamspider.policy.health import WELL, Health
from streamspider.policy.redirects import is_redirect
from streamspider.policy.retries import Setback, setback_of
from streamspider.worker import admission
from streamspider.worker.answers import page_answer, robots_answer
from streamspider.worker.conduct import Conduct, unreachable
from streamspider.worker.context import TaskContext
from streamspider.worker.origins import Origins
from streamspider.worker.outcome import Outcome, describe
from streamspider.worker.report import Report

# No request starts later than this after its lease was asked for. That bounds how long a pause
# takes, how long one task keeps a domain, and what a worker can do after it was frozen.
START_WINDOW_S = 1.5
MAX_KILLS = 2  # after a first crash that blames nobody
MAX_CRASHES = 50  # for a page that kills its worker before parsing begins
_ROBOTS_POLL_S = 0.5


@dataclass(frozen=True)
class Tools:
    """What all of a worker's visits share."""

    options: WorkerOptions
    leases: Leases
    origins: Origins


@dataclass(slots=True)
class _Site:
    origin: str
    robots: Robots | None
    health: Health


class Visit:
    """Call `next_call`, fetch it, pass the result to `finish`, and so on until there is no call.

    Both raise `UnavailableError` during an outage, and can then be called again.
    """

    def __init__(self, lease: Lease, batch: Batch, task: TaskContext, tools: Tools) -> None:
        self.lease, self.task, self._batch, self._tools = lease, task, batch, tools
        self.report = Report(lease.token)
        self._conduct = Conduct(lease, tools.options.patience, task.options.delay)
        self._jar = CookieJar(lease.cookies)
        self._index = 0  # entries that are settled
        self._ended: float | None = None
        self._may_request = True
        self._purpose: Literal["page", "robots", "check"] = "page"
        self._site = _Site("", None, WELL)
        self._entry: Entry
        self._call: HttpRequest

    @property
    def suspect(self) -> str:
        """Names the entry being fetched, if a worker has died while holding it."""
        return f"{self.lease.token} {self._index + 1}" if self._entry.crashes else ""

    def next_call(self) -> HttpRequest | None:
        lease = self.lease
        while self._index < len(lease.entries):
            text, high = lease.entries[self._index], self._index < lease.high
            if lease.raw:
                self._admit_by_hand(text, high)
            elif not self._may_request or time.monotonic() > self._batch.asked + START_WINDOW_S:
                break
            elif call := self._contained(self._prepare, text, high):
                self._call = call
                return call
        return None

    def finish(self, result: HttpResponse | Failure) -> None:
        self._ended = result.ended
        self._contained(self._read, result)

    def take_report(self, last: bool = False) -> Report:
        report, self.report = self.report, Report(self.lease.token)
        if last:
            report.release, report.ended = self._conduct.release, self._ended
        return report

    def _contained(
        self, step: Callable[..., HttpRequest | None], *arguments: object
    ) -> HttpRequest | None:
        """An unforeseen error fails the entry. Escaping, it would restart the whole job."""
        index, settled = self._index, len(self.report.settled)
        try:
            return step(*arguments)
        except UnavailableError:
            raise
        except Exception as error:
            self._may_request = False
            if len(self.report.settled) == settled:
                self._index = index
                self._settle().failed(describe(error))
            return None

    def _read(self, result: HttpResponse | Failure) -> None:
        if isinstance(result, Failure) and result.fault == Fault.OURS:
            self._conduct.our_fault(result.message)
            self._may_request = False
            return
        if isinstance(result, HttpResponse) and (cookies := result.header_values("set-cookie")):
            self._jar.update(self._call.url, cookies)
            self._conduct.release["cookies"] = self._jar.dump()
        if self._purpose == "page":
            self._finish_page(result)
        elif self._purpose == "robots":
            self._finish_robots(result)
        else:
            self._finish_check(result)
        delayed = self.lease.gap or self._conduct.release.get("crawl_delay")
        if delayed or self._purpose != "page":
            self._may_request = False

    def _now(self) -> float:
        return self._batch.clock + time.monotonic() - self._batch.asked

    def _settle(self) -> Outcome:
        self._index += 1
        return Outcome(self.report, self.lease, self.task, self._index, self._entry)

    def _set_aside(self, reason: str) -> None:
        self._index += 1
        stage = self.task.first_stage
        self.report.settled.append(
            {"index": self._index, "stage": stage, "counts": {}, "junk": reason}
        )

    def _admit_by_hand(self, text: bytes, high: bool) -> None:
        try:
            seed = Seed(seed_url(text.decode("utf-8-sig")))
            pushes = admission.seed_pushes(seed, self.task, "higher" if high else "lower")
        except UnavailableError:
            raise
        except UnicodeDecodeError:
            self._set_aside("not UTF-8 text")
        except Exception as error:
            self._set_aside(str(error) if isinstance(error, InputError) else describe(error))
        else:
            self._entry = Entry(Request(seed.url))
            self._settle().done(pushes)

    def _prepare(self, text: bytes, high: bool) -> HttpRequest | None:
        """The call that the next entry needs; None after settling it without one."""
        try:
            self._entry = entry = entries.decode(text, high)
            origin = entry.robots_for or origin_of(entry.request.url)
        except (ValueError, IndexError):
            self._set_aside("not an entry that this version can read")
            return None
        if entry.kills >= MAX_KILLS or entry.crashes >= MAX_CRASHES:
            self._settle().failed("this page crashed or hung its worker each time it was tried")
            return None
        now = self._now()
        if origin != self._site.origin:
            robots, health = self._tools.origins.look_up(origin, now, self.lease.troubled)
            self._site = _Site(origin, robots, health_rules.load(health, now, self.task.started))
        if entry.robots_for:
            return self._robots_call(entry.request.url)
        return self._prepare_page(entry, self._site, now)

    def _prepare_page(self, entry: Entry, site: _Site, now: float) -> HttpRequest | None:
        robots, gate = site.robots, health_rules.gate(site.health, now)
        if robots and not robots.allows(entry.request.url):
            self._settle().disallowed()
        elif robots and robots.crawl_delay > MAX_CRAWL_DELAY:
            asked = f"robots.txt asks for a Crawl-delay of {robots.crawl_delay:g} s"
            self._settle().failed(f"{asked}, above the limit of {MAX_CRAWL_DELAY} s")
        elif gate == "fail":
            self._settle().failed(unreachable(site.health))
        elif gate == "wait":
            self._settle().later(site.health.retry_at - now)
        elif robots is None:
            if self._tools.origins.claim(site.origin, self.lease.token):
                return self._robots_call(site.origin + "/robots.txt")
            self._settle().later(_ROBOTS_POLL_S)
        elif robots.crawl_delay and self._ended is not None:
            self._may_request = False  # another origin of the domain has just been asked
        else:
            self._conduct.crawl_delay(site.origin, robots.crawl_delay)
            if gate == "go":
                return self._page_call(entry)
            self._purpose, home = "check", site.origin + "/"
            return self._make_call(home if robots.allows(home) else home + "robots.txt", {})
        return None

    def _make_call(self, url: str, headers: Mapping[str, str]) -> HttpRequest:
        task, worker = self.task, self._tools.options
        if cookies := self._jar.header(url):
            given = headers.get("Cookie")
            headers = {**headers, "Cookie": f"{given}; {cookies}" if given else cookies}
        private = worker.allow_private or host_of(url) in task.private_hosts
        limit, types = task.options.max_body, task.options.download
        return HttpRequest(
            url, worker.timeout, limit, headers=headers, extra_types=types, allow_private=private
        )

    def _robots_call(self, url: str) -> HttpRequest:
        self._purpose = "robots"
        call = self._make_call(url, {})
        return replace(call, max_bytes=MAX_ROBOTS_BYTES, truncate=True, extra_types=("*/*",))

    def _page_call(self, entry: Entry) -> HttpRequest | None:
        task, request = self.task, entry.request
        headers: Mapping[str, str] = task.options.header_map
        home = [scope.home_mark(self.lease.domain)]
        if task.has_credentials and not self._tools.leases.in_scope(task.id, home):
            headers = task.headers_abroad
        try:
            own = {**task.handler.extra_headers(entry), **request.headers}
        except UnavailableError:
            raise
        except Exception as error:
            self._settle().failed(describe(error))
            return None
        if own:
            headers = {**headers, **{name.title(): value for name, value in own.items()}}
        self._purpose, call = "page", self._make_call(request.url, headers)
        if request.method == "GET" and not request.body:
            return call
        return replace(call, method=request.method, body=request.body)

    def _finish_page(self, result: HttpResponse | Failure) -> None:
        if isinstance(result, HttpResponse) and is_redirect(result):
            target = redirect_target(result.header("location"), self._call.url)
            self._answered()
            if target:
                self._settle().redirected(result, target, result.status)
            else:
                self._settle().failed("redirect to an address that cannot be crawled", result)
            return
        outcome = page_answer(result, self._entry, self.task)
        if isinstance(outcome, Setback):
            self._suffer(outcome, result)
            return
        assert isinstance(result, HttpResponse)
        self._answered()
        if outcome.refresh_to and outcome.refresh_to != self._call.url:
            self._settle().redirected(result, outcome.refresh_to, 303)
        else:
            self._settle().fetched(result, outcome, self._site.robots)

    def _answered(self) -> None:
        self._conduct.answered(self._site.origin, self._site.health)
        self._site.health = WELL

    def _suffer(self, setback: Setback, result: HttpResponse | Failure) -> None:
        attempts, site = self._entry.attempts, self._site
        if setback.ailment:
            self._conduct.struck(
                site.origin, site.health, self._now(), setback, new_url=not attempts
            )
            self._may_request = False
        elif isinstance(result, HttpResponse) and not setback.retry:
            self._answered()
        if attempts < setback.retries(self.task.options.retries):
            patience = self._tools.options.patience
            self._settle().later(min(patience / 30 * 2**attempts, patience), attempt=True)
        else:
            self._settle().failed(setback.error, result)

    def _finish_check(self, result: HttpResponse | Failure) -> None:
        site, setback = self._site, setback_of(result)
        if setback and setback.ailment:
            now = self._now()
            self._conduct.struck(
                site.origin, site.health, now, setback, new_url=False, whole_origin=True
            )
        else:
            health = health_rules.reprieved(site.health, self._now())
            self._conduct.update({"name": site.origin, "health": health.dump()})

    def _finish_robots(self, result: HttpResponse | Failure) -> None:
        """Unless it is a hop of robots.txt itself, the entry goes back to wait for the rules."""
        entry, site, conduct = self._entry, self._site, self._conduct
        is_hop = bool(entry.robots_for)
        if isinstance(result, Failure) and result.fault == Fault.PRIVATE_ADDRESS and not is_hop:
            # Another task may be allowed there, so this says nothing of the origin.
            conduct.update({"name": site.origin})
            self._settle().failed(result.message, result)
            return
        found = robots_answer(result, self._call.url, site.origin, entry.chain if is_hop else ())
        pushes = []
        if isinstance(found, Entry):
            conduct.robots_moved(site.origin)
            pushes.append(admission.push(found, self.task))
        elif isinstance(found, Setback):
            now = self._now()
            conduct.struck(site.origin, site.health, now, found, new_url=False, whole_origin=True)
        else:
            conduct.robots_read(site.origin, found)
            if self.lease.domain == admission.domain_of(site.origin):
                delay = Robots.parse(found, self._tools.options.user_agent).crawl_delay
                conduct.crawl_delay(site.origin, delay if delay <= MAX_CRAWL_DELAY else 0)
        if is_hop:
            self._settle().done(pushes)
        elif pushes:
            self._settle().done([*pushes, admission.push(entry, self.task)])
