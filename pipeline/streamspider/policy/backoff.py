"""How a failure that may concern a whole origin slows down its domain."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from streamspider.policy.health import Health, after_failure, give_up
from streamspider.policy.problems import Problem

# Up to this long a domain simply waits. Past it, its URLs fail, and it is still left alone.
MAX_RETRY_AFTER_S = 3600.0
_SHORTEST_BACKOFF_S = 0.05


class Pace(NamedTuple):
    """Seconds, all three."""

    patience: float
    task_delay: float
    delay: float  # in force for the domain, with any Crawl-delay and back-off


class Slowdown(NamedTuple):
    health: Health  # of the origin
    backoff: float | None  # of the domain; None leaves it as it is
    pause: float  # before the domain's next request
    reason: str  # empty until the failures make a run


def faded(backoff: float) -> float:
    """The back-off after a success."""
    return _worth_keeping(int(backoff * 800) / 1000)


def doubled(pace: Pace) -> float:
    """The back-off after a 429 or 503."""
    longest = max(pace.patience / 2, 4 * pace.task_delay)
    return _worth_keeping(min(max(2 * pace.delay, pace.patience / 60), longest))


def slow_down(
    origin: str,
    health: Health,
    problem: Problem,
    pace: Pace,
    now: float,
    *,
    new_url: bool = False,
    whole_origin: bool = False,
) -> Slowdown:
    """`whole_origin`: the problem was that of robots.txt or of the home page."""
    cause, error, pause = problem.cause or "down", problem.error, problem.retry_after
    health = after_failure(
        health, now, pace.patience, cause, error, new_url=new_url, whole_origin=whole_origin
    )
    if pause > MAX_RETRY_AFTER_S:
        health = replace(health, reason=f"{error} with Retry-After of {pause / 3600:.1f} hours")
        health, pause = give_up(health, now, pause, binds_new_tasks=True), 0.0
    elif health.given_up or (whole_origin and not problem.may_pass and not problem.cause):
        # Long enough for the next lease to come, and to fail what waits.
        health = give_up(health, now, 2 * (pace.patience + pace.delay) + pause)
    elif health.failing:
        # Or the run would be forgotten during each long wait, and never end.
        health = replace(health, retry_at=max(health.retry_at, now + pause))
        if cause != "down":
            pause = health.retry_at - now  # a block cools the whole domain down
    backoff = 0.0 if health.given_up else doubled(pace) if problem.too_fast else None
    return Slowdown(health, backoff, pause, _reason(origin, health) if health.failing else "")


def _worth_keeping(backoff: float) -> float:
    return backoff if backoff >= _SHORTEST_BACKOFF_S else 0.0


def _reason(origin: str, health: Health) -> str:
    what = "keeps failing" if health.cause == "down" else "refuses us"
    if health.given_up:
        return f"{origin} {what} ({health.reason}); its URLs fail without a request"
    return f"{origin} {what} ({health.reason})"
