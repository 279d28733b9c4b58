"""A worker's view of the robots.txt files that Redis keeps for the whole cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from streamspider.frontier.domains.leases import ROBOTS_FRESH_S, Leases
from streamspider.parse.robots import Robots
from streamspider.parse.urls import origin_of

_KEPT_ORIGINS = 20_000
_KEPT_BYTES = 4 * 2**20  # of robots.txt text; parsed rules take some tens of times as much


@dataclass(frozen=True, slots=True)
class _Parsed:
    robots: Robots
    read_at: float
    size: int


class Origins:
    def __init__(self, leases: Leases, user_agent: str) -> None:
        self._leases, self._user_agent = leases, user_agent
        self._parsed: dict[str, _Parsed] = {}
        self._bytes = 0

    def look_up(self, origin: str, now: float, troubled: bool) -> tuple[Robots | None, str]:
        """The origin's rules, or None if they must be fetched, and its health."""
        known = self._parsed.get(origin)
        if known and not troubled and now - known.read_at < ROBOTS_FRESH_S:
            return known.robots, ""
        shared = self._leases.origin(origin, known.read_at if known else None)
        if now - shared.read_at >= ROBOTS_FRESH_S:
            return None, shared.health
        if shared.robots is not None:
            robots = Robots.parse(shared.robots, self._user_agent)
            known = self._keep(origin, _Parsed(robots, shared.read_at, len(shared.robots)))
        return known.robots if known else None, shared.health

    def claim(self, origin: str, token: str) -> bool:
        """Whether this lease is the one to fetch the origin's robots.txt."""
        return self._leases.claim_robots(origin, token)

    def sitemaps_of(self, url: str) -> Sequence[str]:
        origin = origin_of(url)
        if origin not in self._parsed:
            self.look_up(origin, 0.0, True)
        known = self._parsed.get(origin)
        return known.robots.sitemaps if known else ()

    def _keep(self, origin: str, parsed: _Parsed) -> _Parsed:
        self._drop(origin)
        while self._parsed and (len(self._parsed) >= _KEPT_ORIGINS or self._bytes > _KEPT_BYTES):
            self._drop(next(iter(self._parsed)))
        self._parsed[origin] = parsed
        self._bytes += parsed.size
        return parsed

    def _drop(self, origin: str) -> None:
        if dropped := self._parsed.pop(origin, None):
            self._bytes -= dropped.size
