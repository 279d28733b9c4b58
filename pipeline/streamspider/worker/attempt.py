"""One attempt at a page: from its request to its outcome."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from streamspider.model import Entry, HttpResponse, Outcome, Parsed
from streamspider.policy import files, redirects, scope
from streamspider.policy.chosen import redirect_left_out, without_refused
from streamspider.policy.decisions import after_problem, is_deadly
from streamspider.policy.given_cookies import cookies_of
from streamspider.policy.links import Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.problems import NOTICE, Problem
from streamspider.policy.rendering import mode_of
from streamspider.spiders.handler import (
    parse_failure,
    parse_redirect,
    parse_response,
)
from streamspider.worker import admission
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.fetchers import Session
from streamspider.worker.outcomes import Outcomes, with_items, with_raise_counted
from streamspider.worker.routing import Found
from streamspider.worker.sending import send
from streamspider.worker.shared import Shared
from streamspider.worker.steps import Result, Steps, in_spider, outlasting
from streamspider.worker.wrong_pages import WrongPages

if TYPE_CHECKING:
    from streamspider.worker.looking import PageLook

T = TypeVar("T")

_SITEMAP_POLL_S = 0.5


class Attempt:
    """What the page leads to is added to `found`."""

    def __init__(
        self,
        entry: Entry,
        outcomes: Outcomes,
        domain: LeasedDomain,
        session: Session,
        shared: Shared,
        found: list[Found],
    ) -> None:
        self._entry, self._outcomes, self._found = entry, outcomes, found
        self._domain, self._task = domain, domain.task
        self._session, self._shared = session, shared
        self._look: PageLook | None = None

    def fetch(self) -> Steps[Outcome]:
        entry, outcomes, task, domain = self._entry, self._outcomes, self._task, self._domain
        if recalled := task.handler.recalled(entry):
            self._follow(recalled, outcome := outcomes.replaced_by())
            return outcome
        home = scope.home_mark(self._domain.lease.domain)
        trusted = not task.requests.has_credentials or bool(self._in_scope(home))
        extra = task.handler.extra_headers(entry)
        if task.look:
            from streamspider.worker.looking import PageLook

            look = self._look = PageLook(task, entry, domain.robots, self._shared.store)
            if look.awaits_sitemap(domain.now):
                return outcomes.later(_SITEMAP_POLL_S)
            if reason := look.why_left():
                parsed_before = yield from self._as_chosen(look.recalled())
                self._follow(parsed_before, outcome := outcomes.fetched(None, parsed_before))
                return look.left(outcome, reason)
            extra = {**extra, **look.conditions}
        read_as = files.as_link(entry) if self._is_link_too() else entry
        request = task.requests.page(entry.request, domain.jar, extra, trusted=trusted)
        if cookies_of(entry.request) and not task.options.no_cookies:
            domain.save_cookies()
        sent_at, drawing = domain.now, None
        if (mode := mode_of(entry.request, task.options)) != "never":
            from streamspider.worker.drawing import PageDrawing

            drawing = PageDrawing(entry, mode, domain, self._session, self._shared, trusted)
        result = yield from drawing.send(request) if drawing else send(domain, request)

        if (
            isinstance(result, HttpResponse)
            and redirects.is_redirect(result)
            and not task.handler.takes_redirect(entry, result.status)
        ):
            target = redirects.follow_response(self._with_beginning(sent_at), result, bool(drawing))
            return (yield from self._redirect(target, result))
        if self._look and self._look.is_not_modified(result):
            assert isinstance(result, HttpResponse)
            return (yield from self._as_before(self._look, result))
        if drawing and isinstance(result, HttpResponse):
            result, parsed = yield from drawing.read(result, partial(self._read, read_as))
            if not isinstance(parsed, Parsed | Problem):  # a script has left the page
                target = parsed.follow(self._with_beginning(sent_at))
                return (yield from self._redirect(target, result))
        else:
            parsed = yield from self._read(read_as, result)
        if isinstance(parsed, Problem):
            outcome = yield from self._after_problem(parsed, result)
            is_spiders = parsed.raised and task.handler.chooses_requests
            return with_raise_counted(outcome) if is_spiders else outcome
        assert isinstance(result, HttpResponse)
        if parsed.refresh_to not in (None, entry.request.url):
            target = redirects.follow_refresh(entry, parsed.refresh_to)
            return (yield from self._redirect(target, result))

        domain.answered()
        self._session.gave_page()
        whole, parsed = parsed, (yield from self._as_chosen(parsed))
        outcome = outcomes.fetched(result, parsed)
        if parsed.likeness and parsed.likeness.notice:
            retries, patience = task.options.retries, self._shared.options.patience
            decision = after_problem(NOTICE, entry.attempts, retries, patience)
            outcome = outcomes.unless_notice(outcome, result, decision)
        if self._look:
            outcome = yield from self._parse(
                result, partial(self._look.read, outcome, result, whole)
            )
        self._follow(parsed, outcome)
        return outcome

    def _as_before(self, look: PageLook, response: HttpResponse) -> Steps[Outcome]:
        """A page that is not read leads where it did, and its items count as present."""
        self._domain.answered()
        self._session.gave_page()
        parsed = yield from self._as_chosen(look.recalled())
        self._follow(parsed, outcome := self._outcomes.fetched(response, parsed))
        return look.as_before(outcome)

    def is_foreign(self) -> bool:
        """Whether a spider with a session has left both the scope and its seeds' top domains."""
        task = self._task
        if not task.handler.has_session or task.options.scope == "any":
            return False
        marks = scope.marks_of(self._entry.request.url, task.options.scope)
        return not self._in_scope(scope.home_mark(self._domain.lease.domain), *marks)

    def _is_link_too(self) -> bool:
        """Whether a plain link to this file would be followed, so that a page there is crawled."""
        if not files.may_be_page(entry := self._entry):
            return False
        url, links = entry.request.url, self._task.links
        in_scope = self._in_scope(*scope.marks_of(url, links.scope))
        return not links.refusal(url, in_scope, Referrer.at(url, entry.depth - 1, None))

    def _with_beginning(self, sent_at: float) -> Entry:
        if not self._task.handler.chooses_requests:
            return self._entry
        login = self._session.login
        return redirects.noting_beginning(self._entry, login.id if login else "", sent_at)

    def _as_chosen(self, parsed: Parsed) -> Steps[Parsed]:
        """A user's spider may end its task, and is told how many of its requests are left out."""
        task = self._task
        if parsed.stop:
            stop = self._shared.frontier.tasks.control
            yield from outlasting(lambda: stop("stop", task.id, note=parsed.stop[:500]))
        if not (task.handler.chooses_requests and parsed.requests):
            return parsed
        marks = {m for one in parsed.requests for m in scope.marks_of(one.url, task.options.scope)}
        in_scope = yield from outlasting(lambda: self._in_scope(*marks))
        referrer = Referrer.at(self._entry.request.url, self._entry.depth, None)
        return without_refused(parsed, task.links, task.options.download, in_scope, referrer)

    def _follow(self, parsed: Parsed, outcome: Outcome) -> None:
        entry, task = self._entry, self._task
        if task.options.max_depth == 0:  # only a user's spider then asks for what is left out
            refused = parsed.left_out if task.handler.chooses_requests else None
            requests = [*filter(files.is_file_request, parsed.requests)]
            parsed = Parsed(requests=requests, left_out=refused)
            if not (requests or refused):
                return
        elif not task.links.goes_on_from(entry.depth) and (parsed.high_links or parsed.low_links):
            too_deep = {**(parsed.left_out or {}), "depth": [*parsed.high_links, *parsed.low_links]}
            parsed = Parsed(requests=parsed.requests, left_out=too_deep)
        page = self._domain.lease, task, entry, self._domain.robots
        links = parsed.high_links, parsed.low_links, parsed.requests
        self._found.append(Found(*page, *links, outcome.key, bool(parsed.verdict), parsed.left_out))

    def _read(self, entry: Entry, result: Result) -> Steps[Parsed | Problem]:
        handler, max_body = self._task.handler, self._task.options.max_body
        return self._parse(result, partial(parse_response, handler, entry, result, max_body))

    def _parse(self, result: Result | None, read: Callable[[], T]) -> Steps[T]:
        """If a worker has died holding this entry, Redis is told while it is being parsed."""
        entry, task, watchdog = self._entry, self._task, self._shared.watchdog
        suspect = (self._domain.lease, self._outcomes.number) if entry.crashes else None

        def parse() -> T:
            try:
                watchdog.begin_parsing(suspect)
                return read()
            finally:
                watchdog.end_parsing()

        size = len(result.raw) if isinstance(result, HttpResponse) else 0
        return in_spider(task, parse, f'stage "{task.stage_of(entry.request)}"', size)

    def _redirect(self, target: Entry | str, response: HttpResponse) -> Steps[Outcome]:
        outcome = yield from self._queue_target(target, response)
        return self._look.redirected(outcome) if self._look else outcome

    def _queue_target(self, target: Entry | str, response: HttpResponse) -> Steps[Outcome]:
        """The target is queued, not fetched here, so that its own domain's delay holds."""
        entry, outcomes, task = self._entry, self._outcomes, self._task
        self._domain.answered()
        if isinstance(target, str):
            failure = outcomes.failed(target, response)
            return (yield from self.show_failure(failure, response))
        if again := self._wrong_pages.after_redirect(entry, response, outcomes):
            return again
        if task.options.download and not task.handler.chooses_requests:
            target = files.vouched_if_file(target, task.options.download)
        url, voucher = target.request.url, voucher_of(target.request)
        if task.handler.judges_redirects:
            parsed = yield from self._parse(response, partial(parse_redirect, task.handler, target))
            if isinstance(parsed, Problem):
                return outcomes.failed(parsed.error, response)
            if parsed:
                parsed = yield from self._as_chosen(parsed)
                self._follow(parsed, outcome := outcomes.redirected(response, url, []))
                return with_items(outcome, parsed)
        if not target.seed:
            marks = scope.marks_of(url, task.options.scope)
            ask = self._shared.frontier.tasks.in_scope  # the scope may have grown since the lease
            in_scope = yield from outlasting(lambda: self._in_scope(*marks) or ask(task.id, marks))
            if refusal := task.links.refusal(url, in_scope, None, voucher=voucher):
                counts = redirect_left_out(refusal) if task.handler.chooses_requests else {}
                outcome = outcomes.redirected(response, url, [])._replace(counts=counts)
                self._follow(Parsed(left_out={refusal.rule: [url]}), outcome)
                return outcome
        return outcomes.redirected(response, url, [admission.redirect_entry(target, task)])

    def _after_problem(self, problem: Problem, result: Result) -> Steps[Outcome]:
        entry, outcomes = self._entry, self._outcomes
        if problem.raised == "logged out":
            self._domain.answered()
            return self._wrong_pages.logged_out(entry, problem, result, outcomes)
        retries, patience = self._task.options.retries, self._shared.options.patience
        decision = after_problem(problem, entry.attempts, retries, patience, entry.request)
        if problem.raised == "retry":
            outcome = self._wrong_pages.retried(entry, problem, result, outcomes)
        elif problem.raised and entry.was_seen:  # the target's own row is another request's
            outcome = outcomes.of(redirects.begun_again(entry)).failed(decision.reason, result)
        elif decision.action == "retry":
            # Without a cause, that Retry-After is a subrequest's, and may be another domain's.
            wait = max(decision.seconds, 0.0 if problem.cause else problem.retry_after)
            outcome = outcomes.later(wait, decision.reason)
        else:
            outcome = outcomes.failed(decision.reason, result, problem.verdict)
            if not problem.raised:
                outcome = yield from self.show_failure(outcome, result)
        if outcome.result is None or problem.may_pass:
            self._domain.note_error(problem.error, is_failed_page=outcome.result is not None)
        # A 403 that the spider has put down to its login says nothing of the site.
        if problem.cause and not (self._session.ended and problem.cause == "forbidden"):
            self._domain.failed(problem, new_url=not (entry.attempts or entry.earlier_attempts))
        elif isinstance(result, HttpResponse) and (problem.verdict or not problem.may_pass):
            self._domain.answered()
        if problem.leads:
            self._follow(problem.leads, outcome)
        return outcome

    def show_failure(self, failure: Outcome, result: Result | None) -> Steps[Outcome]:
        """To a spider that has asked to see it, unless that may be what kills the worker."""
        entry, outcomes, task = self._entry, self._outcomes, self._task
        if not (failure.record and task.handler.wants_failure(entry)) or is_deadly(entry):
            return failure
        error, max_body = failure.record.page.error or "", task.options.max_body
        read = partial(parse_failure, task.handler, entry, error, result, max_body)
        parsed = yield from self._parse(result, read)
        if isinstance(parsed, Parsed):
            parsed = yield from self._as_chosen(parsed)
            self._follow(parsed, failure)
            failure = with_items(failure, parsed)
            return self._look.carried(failure, parsed) if self._look else failure
        if result and parsed.raised == "logged out":
            return self._wrong_pages.logged_out(entry, parsed, result, outcomes)
        if result and parsed.raised == "retry":
            return self._wrong_pages.retried(entry, parsed, result, outcomes)
        return outcomes.failed(f"{parsed.error}\nThe spider was handling: {error}", result)

    def _in_scope(self, *marks: str) -> set[str]:
        lease = self._domain.lease
        version = lease.version, lease.restarted_at, lease.scope_version
        return self._shared.scopes.present(lease.task, version, marks)

    @property
    def _wrong_pages(self) -> WrongPages:
        return WrongPages(self._domain, self._session, self._shared)
