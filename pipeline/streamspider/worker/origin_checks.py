"""A visit's requests that are for no page: robots.txt, and the home page of a failing origin."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from streamspider.frontier import Lease, OriginUpdate
from streamspider.model import Entry, Failure, Fault, HttpRequest, NewEntry, Outcome
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of
from streamspider.policy.health import HEALTHY, after_home_page_answered
from streamspider.policy.problems import Problem, problem_of
from streamspider.policy.robots import (
    crawl_delay_to_keep,
    read_robots,
    robots_entry,
    robots_refusal,
)
from streamspider.worker.context import TaskContext
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.outcomes import Outcomes
from streamspider.worker.shared import Shared
from streamspider.worker.steps import Result, Steps


@dataclass(frozen=True)
class OriginChecks:
    _lease: Lease
    _task: TaskContext
    _domain: LeasedDomain
    _shared: Shared
    _send: Callable[[HttpRequest], Steps[Result]]

    def claim_robots(self) -> bool:
        return self._shared.frontier.origins.claim_robots(self._domain.origin, self._lease.token)

    def read_robots(self, entry: Entry, outcomes: Outcomes) -> Steps[Outcome | None]:
        """The entry is a redirect of robots.txt, or a page that then goes back to its list."""
        domain, origin, task = self._domain, self._domain.origin, self._task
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
            if self._lease.domain == domain_of(origin):
                robots = Robots.parse(found, self._shared.options.user_agent)
                domain.keep_crawl_delay(crawl_delay_to_keep(robots))
        return None if is_page else outcomes.replaced_by()

    def ask_home_page(self, robots: Robots) -> Steps[None]:
        domain, url = self._domain, self._domain.origin + "/"
        if robots_refusal(robots, url):
            url += "robots.txt"
        problem = problem_of(
            (yield from self._send(self._task.requests.plain(url, domain.jar, {})))
        )
        if problem and problem.cause:
            domain.failed(problem, whole_origin=True)
        else:
            health = after_home_page_answered(domain.health, domain.now)
            domain.update_origin(OriginUpdate(domain.origin, health))
