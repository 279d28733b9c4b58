"""When a failing origin is tried again, and when its URLs fail without a request.

A run of failures makes the origin's URLs wait while single probes go out, further and further
apart. Once patience is spent, its home page decides between a dead site and a bad patch of pages.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from typing import Literal

RUN = 5  # different URLs that must fail in a row
BLOCK_PATIENCE = 5  # a ban or rate limit gets this many times the patience
_REPRIEVES = 2
_MEMORY_S = 3600

Ailment = Literal["down", "limited", "forbidden"]
Gate = Literal["go", "wait", "check", "fail"]


@dataclass(frozen=True, slots=True)
class Health:
    strikes: int = 0
    probes: int = 0
    reprieves: int = 0
    since: float = 0.0  # when the run was recognised
    last: float = 0.0
    retry_at: float = 0.0
    ailment: Ailment = "down"
    reason: str = ""
    in_doubt: bool = False  # patience is spent: the home page is asked next
    given_up: bool = False
    firm: bool = False  # the site itself named `retry_at`, so it binds new tasks too

    @property
    def ailing(self) -> bool:
        return self.strikes >= RUN

    def dump(self) -> str:
        return "" if self == WELL else json.dumps(asdict(self))


WELL = Health()


def load(text: str, now: float, task_started: float) -> Health:
    """Old trouble is forgotten, and a task newer than a verdict gives the site a new chance."""
    if not text:
        return WELL
    health = Health(**json.loads(text))
    if health.firm and now < health.retry_at:
        return health
    outdated = now > max(health.last, health.retry_at) + _MEMORY_S
    return WELL if outdated or (health.given_up and health.last < task_started) else health


def gate(health: Health, now: float) -> Gate:
    if not health.ailing:
        return "go"
    if now < health.retry_at:
        return "fail" if health.given_up else "wait"
    return "check" if health.in_doubt else "go"


def struck(
    health: Health,
    now: float,
    patience: float,
    ailment: Ailment,
    reason: str,
    *,
    new_url: bool,
    whole_origin: bool = False,
) -> Health:
    """After a failure. `whole_origin`: it was that of robots.txt or of the home page."""
    strikes = max(health.strikes, RUN) if whole_origin else health.strikes + new_url
    health = replace(health, strikes=strikes, last=now, ailment=ailment, reason=reason, firm=False)
    if not health.ailing:
        return health
    since = health.since or now
    spent = now - since >= patience * (1 if ailment == "down" else BLOCK_PATIENCE)
    if health.given_up or (spent and (whole_origin or health.reprieves >= _REPRIEVES)):
        return given_up(health, now, 2 * patience)
    longest = patience / (4 if ailment == "down" else 2)
    pause = min(patience / 60 * 2 ** min(health.probes, 10), longest)
    return replace(
        health, since=since, probes=health.probes + 1, retry_at=now + pause, in_doubt=spent
    )


def given_up(health: Health, now: float, seconds: float, firm: bool = False) -> Health:
    return replace(
        health,
        strikes=max(health.strikes, RUN),
        last=now,
        retry_at=now + seconds,
        in_doubt=False,
        given_up=True,
        firm=firm,
    )


def reprieved(health: Health, now: float) -> Health:
    """The home page answers. Forbidden pages are then a members' area, which may be large."""
    if health.ailment == "forbidden":
        reprieves = min(health.reprieves + 1, _REPRIEVES - 1)
        return Health(strikes=-100 * RUN, reprieves=reprieves, last=now)
    return Health(reprieves=health.reprieves + 1, last=now)
