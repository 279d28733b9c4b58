"""One lease, worked through: each entry is checked, fetched and parsed in turn.

A visit is a generator. It yields whatever it must wait for (see steps.py), so that one thread can
keep hundreds of visits open.
"""

from __future__ import annotations

from functools import partial

from streamspider.errors import InputError, UnavailableError, describe
from streamspider.frontier import Batch, Lease
from streamspider.model import Outcome, Seed
from streamspider.parse.urls import origin_of, seed_url
from streamspider.policy.decisions import before_request
from streamspider.worker import admission
from streamspider.worker.attempt import Attempt
from streamspider.worker.context import TaskContext
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.fetchers import Session
from streamspider.worker.origin_checks import ask_home_page, claim_robots, fetch_robots
from streamspider.worker.outcomes import Outcomes
from streamspider.worker.routing import Found
from streamspider.worker.sending import EndOfVisit
from streamspider.worker.shared import Shared
from streamspider.worker.steps import Steps, in_spider
from streamspider.worker.wrong_pages import WrongPages

_ROBOTS_POLL_S = 0.5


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
        session = self.session
        assert session
        for number in range(1, len(self.lease.texts) + 1):
            if self.lease.by_hand:
                outcome = yield from self._admit_pushed_url(number)
            elif session.ended or not self.domain.takes_more:
                return
            else:
                try:
                    outcome = yield from self._crawl(number, session)
                except EndOfVisit as end:
                    self.outcomes += filter(None, [end.outcome])
                    return
            self.outcomes.append(outcome)

    def _crawl(self, number: int, session: Session) -> Steps[Outcome]:
        try:
            entry = self.lease.entry(number)
        except (ValueError, IndexError):
            return self._rejected(number, "not an entry that this version can read")
        outcomes, domain = Outcomes(self.task, number, entry), self.domain
        try:
            if self.task.handler.chooses_requests:
                target = WrongPages(domain, session, self._shared).before_fetch(entry, outcomes)
                if isinstance(target, Outcome):
                    return target
                entry, outcomes = target, outcomes.of(target)
            attempt = Attempt(entry, outcomes, domain, session, self._shared, self.found)
            domain.turn_to(entry.robots_for or origin_of(entry.request.url))
            domain.is_foreign = attempt.is_foreign()
            action, reason, seconds = before_request(
                entry, domain.robots, domain.health, domain.now
            )
            if action in ("fail", "skip"):
                outcome = outcomes.failed(reason) if action == "fail" else outcomes.skipped(reason)
                return (yield from attempt.show_failure(outcome, None))
            if action == "wait":
                return outcomes.later(seconds)
            if action == "read robots.txt":
                if not entry.robots_for and not claim_robots(domain, self._shared):
                    return outcomes.later(_ROBOTS_POLL_S)  # another lease is reading it
                raise EndOfVisit((yield from fetch_robots(domain, entry, outcomes, self._shared)))
            assert domain.robots
            if domain.must_wait:
                raise EndOfVisit
            domain.keep_crawl_delay(domain.robots.crawl_delay)
            if action == "ask home page":
                yield from ask_home_page(domain, domain.robots)
                raise EndOfVisit
            return (yield from attempt.fetch())
        except (UnavailableError, EndOfVisit):
            raise
        except Exception as error:  # escaping, it would restart the whole job
            raise EndOfVisit(outcomes.failed(describe(error))) from None

    def _admit_pushed_url(self, number: int) -> Steps[Outcome]:
        """Whoever pushes a URL asks for it to be fetched, even if it is seen."""
        try:
            seed = Seed(seed_url(self.lease.texts[number - 1].decode("utf-8-sig"), routes=True))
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
