"""`Sites` in a job: a page's subrequests take turns with all workers, through Redis."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from streamspider.errors import UnavailableError
from streamspider.frontier import Ticket
from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of
from streamspider.policy.backoff import MAX_RETRY_AFTER_S
from streamspider.policy.health import HEALTHY, give_up
from streamspider.policy.robots import crawl_delay_to_keep
from streamspider.policy.subrequests import OPEN_PER_DOMAIN, Slowing
from streamspider.render.job import Stopped, Turn
from streamspider.worker.domain import LeasedDomain
from streamspider.worker.robots_cache import RobotsCache
from streamspider.worker.shared import Shared

_LOOKUP_S = 15.0  # a request's timeout begins only when its name is resolved


class SharedSites:
    """`robots` is for the renderer's thread alone. The document `ended` at this time."""

    def __init__(
        self, domain: LeasedDomain, shared: Shared, robots: RobotsCache, ended: float
    ) -> None:
        self._domain, self._robots, self._ended = domain, robots, ended
        self._frontier, self._options = shared.frontier, shared.options
        self._token = domain.lease.token
        self._open: dict[int, Turn] = {}

    def begin(self) -> None:
        with _stopping_in_outage():
            if not self._frontier.subrequests.begin(self._token, self._ended):
                raise Stopped

    def robots(self, origin: str) -> Robots | None:
        if origin == self._domain.origin:
            return self._domain.robots
        with _stopping_in_outage():
            return self._robots.look_up(origin, self._domain.now, troubled=False)[0]

    def claim_robots(self, origin: str) -> bool:
        with _stopping_in_outage():
            return self._frontier.origins.claim_robots(origin, self._token)

    def save_robots(self, origin: str, text: bytes) -> Robots:
        robots = Robots.parse(text, self._options.user_agent)
        with _stopping_in_outage():
            delay = crawl_delay_to_keep(robots)
            self._frontier.subrequests.save_robots(origin, domain_of(origin), text, delay)
        return robots

    def open(self, number: int, origin: str, crawl_delay: float) -> Turn:
        ticket = self._ticket(number, origin)
        with _stopping_in_outage():
            answer = self._frontier.subrequests.open(
                ticket,
                crawl_delay,
                own=ticket.domain == self._domain.lease.domain,
                lifetime=self._options.timeout + _LOOKUP_S,
                most=OPEN_PER_DOMAIN,
            )
        if answer is None:
            raise Stopped
        if not (turn := Turn(*answer)).wait:
            self._open[number] = turn
        return turn

    def close(self, number: int, origin: str, crawl_delay: float, slowing: Slowing) -> None:
        if number not in self._open:
            return
        lent, given_up = bool(self._open.pop(number).gap), None
        if slowing.pause > MAX_RETRY_AFTER_S:
            health = replace(
                HEALTHY, cause="limited", reason=f"Retry-After of {slowing.pause / 3600:.1f} hours"
            )
            given_up = give_up(health, self._domain.now, slowing.pause, binds_new_tasks=True)
        ticket = self._ticket(number, origin)
        with _stopping_in_outage():
            self._frontier.subrequests.close(ticket, crawl_delay, *slowing, given_up, lent=lent)

    def _ticket(self, number: int, origin: str) -> Ticket:
        return Ticket(self._token, number, domain_of(origin), origin)


@contextmanager
def _stopping_in_outage() -> Iterator[None]:
    """Without Redis there are no turns, and the lease may be another worker's soon."""
    try:
        yield
    except UnavailableError:
        raise Stopped from None
