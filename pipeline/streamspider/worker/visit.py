"""One lease, worked through: each entry is checked, fetched and parsed in turn.

A visit is a generator. It yields whatever it must wait for (see steps.py), so that one thread can
keep hundreds of visits open.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from streamspider.errors import InputError, UnavailableError, describe
from streamspider.frontier import Batch, Lease
from streamspider.model import (
    Entry,
    Failure,
    Fault,
    HttpRequest,
    HttpResponse,
    Outcome,
    Parsed,
    Seed,
)
from streamspider.parse.urls import origin_of, seed_url
from streamspider.policy import files, redirects, scope
from streamspider.policy.chosen import redirect_left_out, without_refused
from streamspider.policy.decisions import after_problem, before_request
from streamspider.policy.given_cookies import cookies_of
from streamspider.policy.links import Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.problems import NOTICE, Problem, is_free_to_repeat
from streamspider.spiders.handler import is_taken_redirect, parse_failure, parse_response
from streamspider.worker import admission
from streamspider.worker.context import TaskContext
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.fetchers import Session
from streamspider.worker.origin_checks import OriginChecks
from streamspider.worker.outcomes import Outcomes, with_items
from streamspider.worker.routing import Found
from streamspider.worker.shared import Shared
from streamspider.worker.steps import Result, Steps, in_spider, outlasting
from streamspider.worker.wrong_pages import WrongPages

_ROBOTS_POLL_S = 0.5


class _EndOfVisit(Exception):
    """The entry in hand has this outcome or else goes back, and so do all after it."""

    def __init__(self, outcome: Outcome | None = None) -> None:
        self.outcome = outcome


class Visit:
    """Its caller takes what gathers in `outcomes` and `found`, and in the end `domain.release`."""

    def __init__(self, lease: Lease, batch: Batch, task: TaskContext, shared: Shared) -> None:
        self.lease, self.task, self._shared = lease, task, shared
        self.domain = LeasedDomain(lease, batch, task, shared.robots, shared.options.patience)
        self.session: Session | None = None  # for the caller to set before the first step
        self.outcomes: list[Outcome] = []
        self.found: list[Found] = []

    def steps(self) -> Steps[None]:
        """An outage that comes before an entry's request is raised, and ends the visit."""
        for number in range(1, len(self.lease.texts) + 1):
            if self.lease.by_hand:
                outcome = yield from self._admit_pushed_url(number)
            elif self._session.ended or not self.domain.takes_more:
                return
            else:
                try:
                    outcome = yield from self._crawl(number)
                except _EndOfVisit as end:
                    self.outcomes += filter(None, [end.outcome])
                    return
            self.outcomes.append(outcome)

    @property
    def _session(self) -> Session:
        assert self.session
        return self.session

    @property
    def _origin(self) -> OriginChecks:
        return OriginChecks(self.lease, self.task, self.domain, self._shared, self._send)

    @property
    def _wrong_pages(self) -> WrongPages:
        return WrongPages(self.task, self._session, self._shared)

    def _crawl(self, number: int) -> Steps[Outcome]:
        try:
            entry = self.lease.entry(number)
        except (ValueError, IndexError):
            return self._rejected(number, "not an entry that this version can read")
        outcomes, domain = Outcomes(self.task, number, entry), self.domain
        try:
            if entry.beginning:
                if isinstance(target := self._wrong_pages.before_target(entry, outcomes), Outcome):
                    return target
                entry, outcomes = target, outcomes.of(target)
            domain.turn_to(entry.robots_for or origin_of(entry.request.url))
            action, reason, seconds = before_request(
                entry, domain.robots, domain.health, domain.now
            )
            if action in ("fail", "skip"):
                outcome = outcomes.failed(reason) if action == "fail" else outcomes.skipped(reason)
                return (yield from self._show_failure(entry, outcome, None, outcomes))
            if action == "wait":
                return outcomes.later(seconds)
            if action == "read robots.txt":
                if not entry.robots_for and not self._origin.claim_robots():
                    return outcomes.later(_ROBOTS_POLL_S)  # another lease is reading it
                raise _EndOfVisit((yield from self._origin.read_robots(entry, outcomes)))
            assert domain.robots
            if domain.must_wait:
                raise _EndOfVisit
            domain.keep_crawl_delay(domain.robots.crawl_delay)
            if action == "ask home page":
                yield from self._origin.ask_home_page(domain.robots)
                raise _EndOfVisit
            return (yield from self._fetch_page(entry, outcomes))
        except (UnavailableError, _EndOfVisit):
            raise
        except Exception as error:  # escaping, it would restart the whole job
            raise _EndOfVisit(outcomes.failed(describe(error))) from None

    def _fetch_page(self, entry: Entry, outcomes: Outcomes) -> Steps[Outcome]:
        task, domain = self.task, self.domain
        home = scope.home_mark(self.lease.domain)
        trusted = not task.requests.has_credentials or bool(self._in_scope(home))
        extra = task.handler.extra_headers(entry)
        read_as = files.as_link(entry) if self._is_link_too(entry) else entry
        request = task.requests.page(entry.request, domain.jar, extra, trusted=trusted)
        if cookies_of(entry.request) and not task.options.no_cookies:
            domain.save_cookies()
        sent_at = domain.now
        result = yield from self._send(request)

        redirect = isinstance(result, HttpResponse) and redirects.is_redirect(result)
        if redirect and not is_taken_redirect(task.handler, entry, result):
            assert isinstance(result, HttpResponse)
            target = redirects.follow_response(self._with_beginning(entry, sent_at), result)
            return (yield from self._redirect(entry, target, result, outcomes))
        read = partial(parse_response, task.handler, read_as, result, task.options.max_body)
        parsed = yield from self._parse(entry, result, read, outcomes)
        if isinstance(parsed, Problem):
            return (yield from self._after_problem(entry, parsed, result, outcomes))
        assert isinstance(result, HttpResponse)
        if parsed.refresh_to not in (None, entry.request.url):
            target = redirects.follow_refresh(entry, parsed.refresh_to)
            return (yield from self._redirect(entry, target, result, outcomes))

        domain.answered()
        self._session.gave_page()
        parsed = yield from self._as_chosen(entry, parsed)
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

    def _with_beginning(self, entry: Entry, sent_at: float) -> Entry:
        if not self.task.handler.chooses_requests:
            return entry
        login = self._session.login
        return redirects.noting_beginning(entry, login.id if login else "", sent_at)

    def _as_chosen(self, entry: Entry, parsed: Parsed) -> Steps[Parsed]:
        """A user's spider may end its task, and is told how many of its requests are left out."""
        task = self.task
        if parsed.stop:
            stop = self._shared.frontier.tasks.control
            yield from outlasting(lambda: stop("stop", task.id, note=parsed.stop[:500]))
        if not (task.handler.chooses_requests and parsed.requests):
            return parsed
        marks = {m for one in parsed.requests for m in scope.marks_of(one.url, task.options.scope)}
        in_scope = yield from outlasting(lambda: self._in_scope(*marks))
        referrer = Referrer.at(entry.request.url, entry.depth, None)
        return without_refused(parsed, task.links, task.options.download, in_scope, referrer)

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

    def _parse(
        self,
        entry: Entry,
        result: Result | None,
        read: Callable[[], Parsed | Problem],
        outcomes: Outcomes,
    ) -> Steps[Parsed | Problem]:
        """If a worker has died holding this entry, Redis is told while it is being parsed."""
        task, watchdog = self.task, self._shared.watchdog

        def parse() -> Parsed | Problem:
            try:
                watchdog.begin_parsing((self.lease, outcomes.number) if entry.crashes else None)
                return read()
            finally:
                watchdog.end_parsing()

        size = len(result.raw) if isinstance(result, HttpResponse) else 0
        return in_spider(task, parse, f'stage "{task.stage_of(entry.request)}"', size)

    def _redirect(
        self, entry: Entry, target: Entry | str, response: HttpResponse, outcomes: Outcomes
    ) -> Steps[Outcome]:
        """The target is queued, not fetched here, so that its own domain's delay holds."""
        self.domain.answered()
        if isinstance(target, str):
            failure = outcomes.failed(target, response)
            return (yield from self._show_failure(entry, failure, response, outcomes))
        if entry.beginning and (
            again := self._wrong_pages.after_redirect(entry, response, outcomes)
        ):
            return again
        task, url = self.task, target.request.url
        if task.options.download and not task.handler.chooses_requests:
            target = files.vouched_if_file(target, task.options.download)
        if not target.seed:
            marks = scope.marks_of(url, task.options.scope)
            ask = self._shared.frontier.tasks.in_scope  # the scope may have grown since the lease
            in_scope = yield from outlasting(lambda: self._in_scope(*marks) or ask(task.id, marks))
            if refusal := task.links.refusal(
                url, in_scope, None, voucher=voucher_of(target.request)
            ):
                counts = redirect_left_out(refusal) if task.handler.chooses_requests else {}
                return outcomes.redirected(response, url, [])._replace(counts=counts)
        return outcomes.redirected(response, url, [admission.redirect_entry(target, task)])

    def _after_problem(
        self, entry: Entry, problem: Problem, result: Result, outcomes: Outcomes
    ) -> Steps[Outcome]:
        if problem.raised == "logged out":
            self.domain.answered()
            return self._wrong_pages.logged_out(entry, problem, result, outcomes)
        retries, patience = self.task.options.retries, self._shared.options.patience
        decision = after_problem(problem, entry.attempts, retries, patience, entry.request)
        if problem.raised == "retry":
            outcome = self._wrong_pages.retried(entry, problem, result, outcomes)
        elif decision.action == "retry":
            outcome = outcomes.later(decision.seconds, attempted=True)
        else:
            outcome = outcomes.failed(decision.reason, result, problem.verdict)
            if not problem.raised:
                outcome = yield from self._show_failure(entry, outcome, result, outcomes)
        # A 403 that the spider has put down to its login says nothing of the site.
        if problem.cause and not (self._session.ended and problem.cause == "forbidden"):
            self.domain.failed(problem, new_url=not (entry.attempts or entry.earlier_attempts))
        elif isinstance(result, HttpResponse) and (problem.verdict or not problem.may_pass):
            self.domain.answered()
        if problem.leads:
            self._follow(entry, problem.leads, outcome)
        return outcome

    def _show_failure(
        self, entry: Entry, failure: Outcome, result: Result | None, outcomes: Outcomes
    ) -> Steps[Outcome]:
        """To a spider that has asked to see it."""
        task = self.task
        if not (failure.record and task.handler.wants_failure(entry)):
            return failure
        error, max_body = failure.record.page.error or "", task.options.max_body
        read = partial(parse_failure, task.handler, entry, error, result, max_body)
        parsed = yield from self._parse(entry, result, read, outcomes)
        if isinstance(parsed, Parsed):
            parsed = yield from self._as_chosen(entry, parsed)
            self._follow(entry, parsed, failure)
            return with_items(failure, parsed)
        if result and parsed.raised == "logged out":
            return self._wrong_pages.logged_out(entry, parsed, result, outcomes)
        if result and parsed.raised == "retry":
            return self._wrong_pages.retried(entry, parsed, result, outcomes)
        return outcomes.failed(f"{parsed.error}\nThe spider was handling: {error}", result)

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
