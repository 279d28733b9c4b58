"""What becomes of a request that has led a user's spider to the wrong page, such as a login."""

from __future__ import annotations

from dataclasses import replace

from streamspider.frontier import request_key
from streamspider.model import DEFAULT_TASK, Entry, Failure, HttpResponse, Outcome, Page
from streamspider.policy import logins, redirects
from streamspider.policy.decisions import after_problem, with_error
from streamspider.policy.problems import Problem
from streamspider.store.results import Results
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.fetchers import Session
from streamspider.worker.outcomes import Outcomes
from streamspider.worker.shared import Shared


class WrongPages:
    def __init__(self, domain: LeasedDomain, session: Session, shared: Shared) -> None:
        self._domain, self._task = domain, domain.task
        self._session, self._shared = session, shared

    def before_fetch(self, entry: Entry, outcomes: Outcomes) -> Entry | Outcome:
        """The entry as it is to be fetched, or its outcome if it need not be."""
        if (login := self._session.login) and logins.is_outdated(entry, login):
            return outcomes.begun_again(redirects.begun_again(entry), wait=0)
        task = self._task
        if not entry.was_seen:
            # While it waited for its retry, a redirect to it may have been followed.
            may_be_done = entry.attempts and not entry.crashes and task.id != DEFAULT_TASK
            own = self._stored([task.id], entry).get(task.id) if may_be_done else None
            return outcomes.replaced_by() if redirects.is_settled(own) else entry
        stored = self._stored([*task.options.retry_of, task.id], entry)
        if any(map(redirects.is_settled, stored.values())):
            return outcomes.replaced_by()
        own = stored.get(task.id)
        return replace(entry, was_redirect=bool(own and not own.error))

    def _stored(self, tasks: list[str], entry: Entry) -> dict[str, Page]:
        key = request_key(entry.request)
        pages = Results(self._shared.store).pages_by_id([(task, key) for task in tasks])
        found = list(pages.values())
        if look := self._task.look:  # an unchanged page has no row of its own
            from streamspider.store.watches.known import KnownPages

            found[:0] = KnownPages(self._shared.store.database).answered(look.name, key)
        return {page.task: page for page in found if page.task in tasks}

    def after_redirect(
        self, entry: Entry, response: HttpResponse, outcomes: Outcomes
    ) -> Outcome | None:
        """None if the redirect can be believed."""
        if (login := self._session.login) and logins.may_mislead(entry, login, response):
            first = replace(redirects.begun_again(entry), handovers=entry.handovers + 1)
            return outcomes.begun_again(first, wait=None)
        return None

    def retried(
        self, entry: Entry, problem: Problem, result: HttpResponse | Failure, outcomes: Outcomes
    ) -> Outcome:
        """After `Retry` or `Blocked`."""
        attempts, first = entry.earlier_attempts + entry.attempts, redirects.begun_again(entry)
        retries, patience = self._task.options.retries, self._shared.options.patience
        decision = after_problem(problem, attempts, retries, patience)
        if decision.action != "retry":
            return outcomes.of(first).failed(decision.reason, result)
        again = replace(first, attempts=0, earlier_attempts=attempts + 1)
        return outcomes.begun_again(with_error(again, decision.reason), decision.seconds)

    def logged_out(
        self, entry: Entry, problem: Problem, result: HttpResponse | Failure, outcomes: Outcomes
    ) -> Outcome:
        session, first = self._session, redirects.begun_again(entry, logged_out=True)
        if session.login is None:
            error = f"{problem.error}; to log in, the spider needs @spider.session"
            return outcomes.of(first).failed(error, result)
        action = "repeat" if session.ended else logins.after_logout(entry, session.login)
        if action == "repeat":
            return outcomes.begun_again(first, wait=0)
        session.ended = True
        if session.login.fruitless and not session.login.is_first:
            self._domain.forget_cookies()  # one that has expired may outweigh the login
        if action == "fail":
            error = f"{problem.error}, though the spider logged in again for this request"
            return outcomes.of(first).failed(error, result)
        first = replace(first, logouts=first.logouts + logins.is_own(entry, session.login))
        if action == "pause":
            session.login = session.login._replace(fruitless=0)
            note = (
                f"{logins.MAX_LOGINS} logins in a row gave no page ({problem.error[:200]}): "
                "check the password, and what @spider.session does with it"
            )
            self._shared.frontier.tasks.control("pause", self._task.id, note=note)
        return outcomes.begun_again(first, wait=None)
