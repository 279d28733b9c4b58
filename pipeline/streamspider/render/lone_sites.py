"""`Sites` without Redis, for `try`, `shell` and the previews. They draw one page at a time."""

from __future__ import annotations

import time
from collections import defaultdict

from streamspider.parse.robots import Robots
from streamspider.parse.urls import domain_of
from streamspider.policy.subrequests import Slowing
from streamspider.render.job import Turn

_BUSY_S = 0.05


class LoneSites:
    """`robots`, by origin, and `ended`, by top domain, are shared with the fetcher of pages."""

    def __init__(self, user_agent: str, robots: dict[str, Robots], ended: dict[str, float]) -> None:
        self._user_agent, self._robots, self._ended = user_agent, robots, ended
        self._open: dict[str, set[int]] = defaultdict(set)
        self._backoff: dict[str, float] = defaultdict(float)
        self._held_until: dict[str, float] = defaultdict(float)

    def begin(self) -> None:
        pass

    def robots(self, origin: str) -> Robots | None:
        return self._robots.get(origin)

    def claim_robots(self, origin: str) -> bool:
        return True

    def save_robots(self, origin: str, text: bytes) -> Robots:
        robots = self._robots[origin] = Robots.parse(text, self._user_agent)
        return robots

    def open(self, number: int, origin: str, crawl_delay: float) -> Turn:
        domain, now = domain_of(origin), time.monotonic()
        backoff = self._backoff[domain]
        if now < self._held_until[domain]:
            return Turn(self._held_until[domain] - now, held=True)
        if gap := max(crawl_delay, backoff):
            if self._open[domain]:
                return Turn(_BUSY_S)
            if domain in self._ended and (wait := self._ended[domain] + gap - now) > 0:
                return Turn(wait, held=backoff > crawl_delay)
        self._open[domain].add(number)
        return Turn(gap=gap, backoff=backoff)

    def close(self, number: int, origin: str, crawl_delay: float, slowing: Slowing) -> None:
        domain, now = domain_of(origin), time.monotonic()
        if number in self._open[domain]:
            self._open[domain].remove(number)
            self._ended[domain] = now
            self._held_until[domain] = max(self._held_until[domain], now + slowing.pause)
            if slowing.backoff is not None:
                self._backoff[domain] = slowing.backoff
