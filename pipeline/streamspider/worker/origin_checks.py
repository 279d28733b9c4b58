"""A visit's requests that are for no page: robots.txt, and the home page of a failing origin."""

from __future__ import annotations

from streamspider.frontier import OriginUpdate
from streamspider.model import Entry, Failure, Fault, NewEntry, Outcome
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
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.outcomes import Outcomes
from streamspider.worker.sending import send
from streamspider.worker.shared import Shared
from streamspider.worker.steps import Steps


def claim_robots(domain: LeasedDomain, shared: Shared) -> bool:
    return shared.frontier.origins.claim_robots(domain.origin, domain.lease.token)


def fetch_robots(
    domain: LeasedDomain, entry: Entry, outcomes: Outcomes, shared: Shared
) -> Steps[Outcome | None]:
    """The entry is a redirect of robots.txt, or a page that then goes back to its list."""
    origin, task = domain.origin, domain.task
    is_page = not entry.robots_for
    asked = robots_entry(origin) if is_page else entry
    result = yield from send(domain, task.requests.robots(asked.request.url, domain.jar))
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
        if domain.lease.domain == domain_of(origin):
            robots = Robots.parse(found, shared.options.user_agent)
            domain.keep_crawl_delay(crawl_delay_to_keep(robots))
    return None if is_page else outcomes.replaced_by()


def ask_home_page(domain: LeasedDomain, robots: Robots) -> Steps[None]:
    url = domain.origin + "/"
    if robots_refusal(robots, url):
        url += "robots.txt"
    problem = problem_of((yield from send(domain, domain.task.requests.plain(url, domain.jar, {}))))
    if problem and problem.cause:
        domain.failed(problem, whole_origin=True)
    else:
        health = after_home_page_answered(domain.health, domain.now)
        domain.update_origin(OriginUpdate(domain.origin, health))
