"""A worker's parsed copies of the robots.txt files that Redis keeps for the whole cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cachetools import FIFOCache

from streamspider.frontier import ROBOTS_FRESH_S, Frontier
from streamspider.parse.robots import Robots
from streamspider.parse.urls import origin_of
from streamspider.policy.health import HEALTHY, Health

_KEPT_BYTES = 4 * 2**20  # of robots.txt text; parsed rules take some tens of times as much
_SMALLEST_BYTES = 200  # so that at most some 20,000 are kept


class _Copy(NamedTuple):
    robots: Robots
    read_at: float
    size: int


class RobotsCache:
    def __init__(self, frontier: Frontier, user_agent: str) -> None:
        self._origins, self._user_agent = frontier.origins, user_agent
        self._copies: FIFOCache[str, _Copy] = FIFOCache(_KEPT_BYTES, lambda copy: copy.size)

    def look_up(self, origin: str, now: float, troubled: bool) -> tuple[Robots | None, Health]:
        """The origin's rules, or None if they must be fetched, and its health.

        Redis is asked for the health only if the origin's domain is `troubled`.
        """
        copy = self._copies.get(origin)
        if copy and not troubled and now - copy.read_at < ROBOTS_FRESH_S:
            return copy.robots, HEALTHY
        shared = self._origins.get(origin, copy.read_at if copy else None)
        if now - shared.read_at >= ROBOTS_FRESH_S:
            return None, shared.health
        if shared.robots is not None:
            robots = Robots.parse(shared.robots, self._user_agent)
            size = max(len(shared.robots), _SMALLEST_BYTES)
            copy = self._copies[origin] = _Copy(robots, shared.read_at, size)
        return copy.robots if copy else None, shared.health

    def sitemaps(self, url: str) -> Sequence[str]:
        """Those that the robots.txt of this URL's origin names, however old it is."""
        robots, _ = self.look_up(origin_of(url), now=0.0, troubled=False)
        return robots.sitemaps if robots else ()
