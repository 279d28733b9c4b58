"""An origin's health: when a failing one is tried again, and when its URLs fail unrequested.

After a run of failures the origin's URLs wait while single probes go out, further and further
apart. Once patience is spent, its home page decides between a dead site and a patch of bad pages.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

RUN = 5  # different URLs that must fail in a row
BLOCK_PATIENCE = 5  # a ban or rate limit gets this many times the patience
# A site whose pages fail although its home page answers is given up the third time.
_HOME_PAGE_ANSWERS = 2
# Pages that are forbidden although the home page answers are a members' area, which may be large.
_EXCUSED_WHEN_FORBIDDEN = 500
_MEMORY_S = 3600

Cause = Literal["down", "limited", "forbidden"]


@dataclass(frozen=True, slots=True)
class Health:
    failures: int = 0  # in a row
    excused: int = 0  # so many more may fail before any counts
    probes: int = 0
    home_page_answers: int = 0
    since: float = 0.0  # when the run was recognised
    last: float = 0.0
    retry_at: float = 0.0
    cause: Cause = "down"
    reason: str = ""
    ask_home_page: bool = False
    given_up: bool = False
    binds_new_tasks: bool = False  # the site itself named `retry_at`

    @property
    def failing(self) -> bool:
        return self.failures >= RUN


HEALTHY = Health()


def as_of(health: Health, now: float, task_started: float) -> Health:
    """Old trouble is forgotten, and a task that began after a site was given up tries it anew."""
    if health is HEALTHY or (health.binds_new_tasks and now < health.retry_at):
        return health
    outdated = now > max(health.last, health.retry_at) + _MEMORY_S
    return HEALTHY if outdated or (health.given_up and health.last < task_started) else health


def after_failure(
    health: Health,
    now: float,
    patience: float,
    cause: Cause,
    reason: str,
    *,
    new_url: bool,
    whole_origin: bool,
) -> Health:
    """`whole_origin`: the failure was that of robots.txt or of the home page."""
    if whole_origin:
        health = replace(health, failures=max(health.failures, RUN), excused=0)
    elif health.excused:
        health = replace(health, excused=health.excused - new_url)
    else:
        health = replace(health, failures=health.failures + new_url)
    health = replace(health, last=now, cause=cause, reason=reason, binds_new_tasks=False)
    if not health.failing:
        return health
    since = health.since or now
    spent = now - since >= patience * (1 if cause == "down" else BLOCK_PATIENCE)
    decided = whole_origin or health.home_page_answers >= _HOME_PAGE_ANSWERS
    if health.given_up or (spent and decided):
        return give_up(health, now, 2 * patience)
    longest = patience / (4 if cause == "down" else 2)
    pause = min(patience / 60 * 2 ** min(health.probes, 10), longest)
    return replace(
        health, since=since, probes=health.probes + 1, retry_at=now + pause, ask_home_page=spent
    )


def give_up(health: Health, now: float, seconds: float, binds_new_tasks: bool = False) -> Health:
    return replace(
        health,
        failures=max(health.failures, RUN),
        excused=0,
        last=now,
        retry_at=now + seconds,
        ask_home_page=False,
        given_up=True,
        binds_new_tasks=binds_new_tasks,
    )


def after_home_page_answered(health: Health, now: float) -> Health:
    answers = health.home_page_answers + 1
    if health.cause != "forbidden":
        return Health(home_page_answers=answers, last=now)
    answers = min(answers, _HOME_PAGE_ANSWERS - 1)
    return Health(excused=_EXCUSED_WHEN_FORBIDDEN, home_page_answers=answers, last=now)
