"""One lease, worked through: each entry is checked, fetched and parsed in turn.

A visit is a generator. It yields whatever it must wait for (see steps.py), so that one thread can
keep hundreds of visits open.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError, UnavailableError, describe
from streamspider.frontier import Batch, Frontier, Lease, OriginUpdate
from streamspider.model import (
    DEFAULT_TASK,
    Entry,
    Failure,
    Fault,
    HttpRequest,
    HttpResponse,
    NewEntry,
    Outcome,
    Parsed,
    Seed,
)
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of, origin_of, seed_url
from streamspider.policy import files, redirects, scope
from streamspider.policy.decisions import after_problem, before_request
from streamspider.policy.health import HEALTHY, after_home_page_answered
from streamspider.policy.links import Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.problems import NOTICE, Problem, is_free_to_repeat, problem_of
from streamspider.policy.robots import (
    crawl_delay_to_keep,
    read_robots,
    robots_entry,
    robots_refusal,
)
from streamspider.spiders.handler import parse_response
from streamspider.worker import admission
from streamspider.worker.context import TaskContext
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.outcomes import Outcomes
from streamspider.worker.robots_cache import RobotsCache
from streamspider.worker.routing import Found
from streamspider.worker.scopes import ScopeCache
from streamspider.worker.steps import Result, Steps, in_spider, outlasting
from streamspider.worker.watchdog import Watchdog

_ROBOTS_POLL_S = 0.5


@dataclass(frozen=True)
class Shared:
    """What all of a worker's visits use."""

    options: WorkerOptions
    frontier: Frontier
    robots: RobotsCache
    scopes: ScopeCache
    watchdog: Watchdog


class _EndOfVisit(Exception):
    """The entry in hand has this outcome or else goes back, and so do all after it."""

    def __init__(self, outcome: Outcome | None = None) -> None:
        self.outcome = outcome


class Visit:
    """Its caller takes what gathers in `outcomes` and `found`, and in the end `domain.release`."""

    def __init__(self, lease: Lease, batch: Batch, task: TaskContext, shared: Shared) -> None:
        self.lease, self.task, self._shared = lease, task, shared
        self.domain = LeasedDomain(lease, batch, task, shared.robots, shared.options.patience)
        self.outcomes: list[Outcome] = []
        self.found: list[Found] = []

    def steps(self) -> Steps[None]:
        """An outage that comes before an entry's request is raised, and ends the visit."""
        for number in range(1, len(self.lease.texts) + 1):
            if self.lease.by_hand:
                outcome = yield from self._admit_pushed_url(number)
            elif not self.domain.takes_more:
                return
            else:
                try:
                    outcome = yield from self._crawl(number)
                except _EndOfVisit as end:
                    self.outcomes += filter(None, [end.outcome])
                    return
            self.outcomes.append(outcome)

    def _crawl(self, number: int) -> Steps[Outcome]:
        try:
            entry = self.lease.entry(number)
        except (ValueError, IndexError):
            return self._rejected(number, "not an entry that this version can read")
        outcomes, domain = Outcomes(self.task, number, entry), self.domain
        try:
            domain.turn_to(entry.robots_for or origin_of(entry.request.url))
            action, reason, seconds = before_request(
                entry, domain.robots, domain.health, domain.now
            )
            if action == "fail":
                return outcomes.failed(reason)
            if action == "skip":
                return outcomes.skipped(reason)
            if action == "wait":
                return outcomes.later(seconds)
            if action == "read robots.txt":
                if not entry.robots_for and not self._claim_robots():
                    return outcomes.later(_ROBOTS_POLL_S)  # another lease is reading it
                raise _EndOfVisit((yield from self._read_robots(entry, outcomes)))
            assert domain.robots
            if domain.must_wait:
                raise _EndOfVisit
            domain.keep_crawl_delay(domain.robots.crawl_delay)
            if action == "ask home page":
                yield from self._ask_home_page(domain.robots)
                raise _EndOfVisit
            return (yield from self._fetch_page(number, entry, outcomes))
        except (UnavailableError, _EndOfVisit):
            raise
        except Exception as error:  # escaping, it would restart the whole job
            raise _EndOfVisit(outcomes.failed(describe(error))) from None

    def _fetch_page(self, number: int, entry: Entry, outcomes: Outcomes) -> Steps[Outcome]:
        task, domain = self.task, self.domain
        home = scope.home_mark(self.lease.domain)
        trusted = not task.requests.has_credentials or bool(self._in_scope(home))
        extra = task.handler.extra_headers(entry)
        read_as = files.as_link(entry) if self._is_link_too(entry) else entry
        request = task.requests.page(entry.request, domain.jar, extra, trusted=trusted)
        result = yield from self._send(request)

        if isinstance(result, HttpResponse) and redirects.is_redirect(result):
            target = redirects.follow_response(entry, result)
            return (yield from self._redirect(target, result, outcomes))
        parsed = yield from self._parse(number, read_as, result)
        if isinstance(parsed, Problem):
            outcome = self._retry_or_fail(entry, parsed, result, outcomes)
            if parsed.leads:
                self._follow(entry, parsed.leads, outcome)
            return outcome
        assert isinstance(result, HttpResponse)
        if parsed.refresh_to not in (None, entry.request.url):
            target = redirects.follow_refresh(entry, parsed.refresh_to)
            return (yield from self._redirect(target, result, outcomes))

        domain.answered()
        outcome = outcomes.fetched(result, parsed)
        if parsed.likeness and parsed.likeness.notice:
            retries, patience = task.options.retries, self._shared.options.patience
            decision = after_problem(NOTICE, entry.attempts, retries, patience)
            outcome = outcomes.unless_notice(outcome, result, decision)
        self._follow(entry, parsed, outcome)
        return outcome

    def _is_link_too(self, entry: Entry) -> bool:
        """Whether a plain link to this file would be followed, so that a page there is crawled."""
        if not files.may_be_page(entry):
            return False
        url, links = entry.request.url, self.task.links
        in_scope = self._in_scope(*scope.marks_of(url, links.scope))
        return not links.refusal(url, in_scope, Referrer.at(url, entry.depth - 1, None))

    def _follow(self, entry: Entry, parsed: Parsed, outcome: Outcome) -> None:
        if not (goes_on := self.task.links.goes_on_from(entry.depth)):
            parsed = Parsed(requests=[*filter(files.is_file_request, parsed.requests)])
        if goes_on or parsed.requests:
            page = self.lease, self.task, entry, self.domain.robots
            links = parsed.high_links, parsed.low_links, parsed.requests
            self.found.append(Found(*page, *links, key=outcome.key, is_stub=bool(parsed.verdict)))

    def _send(self, request: HttpRequest) -> Steps[Result]:
        result = yield request
        assert result
        self.domain.received(request.url, result)
        if isinstance(result, Failure) and is_free_to_repeat(request, result):
            if result.fault == Fault.OURS:
                self.domain.own_fault(result.message)
            raise _EndOfVisit  # costs the entry no attempt
        return result

    def _parse(self, number: int, entry: Entry, result: Result) -> Steps[Parsed | Problem]:
        """If a worker has died holding this entry, Redis is told while it is being parsed."""
        task, watchdog = self.task, self._shared.watchdog

        def parse() -> Parsed | Problem:
            try:
                watchdog.begin_parsing((self.lease, number) if entry.crashes else None)
                return parse_response(task.handler, entry, result, task.options.max_body)
            finally:
                watchdog.end_parsing()

        size = len(result.raw) if isinstance(result, HttpResponse) else 0
        return in_spider(task, parse, f'stage "{task.stage_of(entry.request)}"', size)

    def _redirect(
        self, target: Entry | str, response: HttpResponse, outcomes: Outcomes
    ) -> Steps[Outcome]:
        """The target is queued, not fetched here, so that its own domain's delay holds."""
        self.domain.answered()
        if isinstance(target, str):
            return outcomes.failed(target, response)
        task, url = self.task, target.request.url
        if task.options.download and not task.handler.chooses_requests:
            target = files.vouched_if_file(target, task.options.download)
        if not target.seed:
            marks = scope.marks_of(url, task.options.scope)
            ask = self._shared.frontier.tasks.in_scope  # the scope may have grown since the lease
            in_scope = yield from outlasting(lambda: self._in_scope(*marks) or ask(task.id, marks))
            if task.links.refusal(url, in_scope, None, voucher=voucher_of(target.request)):
                return outcomes.redirected(response, url, [])
        # A bounce, as for a cookie, and a push by hand go on even to a URL that is seen.
        again = redirects.is_return(target) or (target.seed and task.id == DEFAULT_TASK)
        return outcomes.redirected(response, url, [admission.new_entry(target, task, again)])

    def _retry_or_fail(
        self, entry: Entry, problem: Problem, result: Result, outcomes: Outcomes
    ) -> Outcome:
        if problem.cause:
            self.domain.failed(problem, new_url=not entry.attempts)
        elif isinstance(result, HttpResponse) and (problem.verdict or not problem.may_pass):
            self.domain.answered()
        retries, patience = self.task.options.retries, self._shared.options.patience
        decision = after_problem(problem, entry.attempts, retries, patience, entry.request)
        if decision.action == "retry":
            return outcomes.later(decision.seconds, attempted=True)
        return outcomes.failed(decision.reason, result, problem.verdict)

    def _claim_robots(self) -> bool:
        return self._shared.frontier.origins.claim_robots(self.domain.origin, self.lease.token)

    def _read_robots(self, entry: Entry, outcomes: Outcomes) -> Steps[Outcome | None]:
        """The entry is a redirect of robots.txt, or a page that then goes back to its list."""
        domain, origin, task = self.domain, self.domain.origin, self.task
        is_page = not entry.robots_for
        asked = robots_entry(origin) if is_page else entry
        result = yield from self._send(task.requests.robots(asked.request.url, domain.jar))
        if is_page and isinstance(result, Failure) and result.fault == Fault.PRIVATE_ADDRESS:
            # Another task may be allowed there, so this says nothing of the origin.
            domain.update_origin(OriginUpdate(origin))
            return outcomes.failed(result.message, result)

        found = read_robots(asked, result)
        if isinstance(found, Entry):
            domain.update_origin(OriginUpdate(origin, robots_redirected=True))
            queued = [found, entry] if is_page else [found]
            return outcomes.replaced_by(
                *(NewEntry(one, task.stage_of(one.request), even_if_seen=True) for one in queued)
            )
        if isinstance(found, Problem):
            domain.failed(found, whole_origin=True)
        else:
            domain.update_origin(OriginUpdate(origin, HEALTHY, robots=found))
            domain.answered()
            if self.lease.domain == domain_of(origin):
                robots = Robots.parse(found, self._shared.options.user_agent)
                domain.keep_crawl_delay(crawl_delay_to_keep(robots))
        return None if is_page else outcomes.replaced_by()

    def _ask_home_page(self, robots: Robots) -> Steps[None]:
        domain, url = self.domain, self.domain.origin + "/"
        if robots_refusal(robots, url):
            url += "robots.txt"
        problem = problem_of((yield from self._send(self.task.requests.plain(url, domain.jar, {}))))
        if problem and problem.cause:
            domain.failed(problem, whole_origin=True)
        else:
            health = after_home_page_answered(domain.health, domain.now)
            domain.update_origin(OriginUpdate(domain.origin, health))

    def _in_scope(self, *marks: str) -> set[str]:
        lease = self.lease
        version = lease.version, lease.restarted_at, lease.scope_version
        return self._shared.scopes.present(lease.task, version, marks)

    def _admit_pushed_url(self, number: int) -> Steps[Outcome]:
        """Whoever pushes a URL asks for it to be fetched, even if it is seen."""
        try:
            seed = Seed(seed_url(self.lease.texts[number - 1].decode("utf-8-sig")))
            high = number <= self.lease.high
            start = partial(admission.seed_entries, seed, self.task, high=high, even_if_seen=True)
            entries = yield from in_spider(self.task, start, "@spider.start")
        except UnicodeDecodeError:
            return self._rejected(number, "not UTF-8 text")
        except Exception as error:
            known = isinstance(error, InputError)
            return self._rejected(number, str(error) if known else describe(error))
        return Outcome(number, self.task.first_stage, follow_ups=entries)

    def _rejected(self, number: int, reason: str) -> Outcome:
        return Outcome(number, self.task.first_stage, rejected=reason)
