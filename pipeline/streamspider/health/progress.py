"""Whether an unfinished task is progressing, waiting or stuck."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from streamspider.health.results import warnings_of
from streamspider.model import DEFAULT_TASK, DomainStatus, TaskHealth, TaskStatus, WorkerStatus

QUIET_S = 5.0  # a task that has fetched a page within this time is progressing
STUCK_S = 30.0  # and one that trouble keeps from fetching for this long is stuck
_DELAYS = 3  # with so many of its domain's delays on top, so that a slow crawl may have a bad page
_START_S = 90.0  # for a job to come up, or for a spider to make its first requests
_CLOSING_S = 900.0  # for a large look to be compared
_TROUBLED = ("blocked", "unreachable", "backing off", "retrying", "slow")

_PROGRESSING = TaskHealth("progressing")


@dataclass(frozen=True)
class Activity:
    """What Redis knows of a started task beside its status."""

    active_at: datetime  # when it last fetched a page, or was started or resumed
    settled_at: datetime  # as `active_at`, but a page that failed counts too
    is_seeding: bool = False
    is_solo: bool = False  # only its own `crawl` command works on it
    is_closing: bool = False  # a look whose changes are being recorded
    domains: Sequence[DomainStatus] = ()  # some on which it has work, if it is quiet


@dataclass(frozen=True)
class Surroundings:
    now: datetime
    workers: Sequence[WorkerStatus] = ()
    job_state: str = "stopped"  # of the long-lived job
    heard_at: datetime | None = None  # when any worker last called
    hold_ups: Sequence[str] = ()
    heads: Mapping[str, TaskStatus] = field(default_factory=dict)  # of each queue, with health


def health_of(task: TaskStatus, activity: Activity | None, around: Surroundings) -> TaskHealth:
    """`activity` is None for a task that has not started."""
    if activity is None:
        return _before_start(task, around)
    return replace(_after_start(task, activity, around), warnings=warnings_of(task))


def before_round(is_paused: bool, next_at: datetime | None) -> TaskHealth:
    """Of a repeating task that has no round to show."""
    if is_paused:
        return TaskHealth("waiting", "it is paused")
    return TaskHealth("waiting", "its next round has not begun", until=next_at)


def _before_start(task: TaskStatus, around: Surroundings) -> TaskHealth:
    if task.state == "paused":
        return TaskHealth("waiting", "it is paused")
    head = around.heads.get(task.queue or "")
    if head is None or head.id == task.id:
        return TaskHealth("waiting", "it is next in its queue")
    is_stuck = head.health and head.health.state == "stuck"
    how = ", which is paused" if head.state == "paused" else ", which is stuck" if is_stuck else ""
    return TaskHealth("waiting", f"its queue is taken by task {head.id}{how}")


def _after_start(task: TaskStatus, activity: Activity, around: Surroundings) -> TaskHealth:
    if task.state == "paused":
        if task.note:  # not by its user
            return TaskHealth("stuck", f"it was paused: {task.note}", activity.active_at)
        return TaskHealth("waiting", "it is paused")
    if task.id == DEFAULT_TASK and not task.pending:
        idle = "no URL of it is pending" if around.workers else "no job is running"
        return TaskHealth("waiting", idle)
    if not around.workers:
        return _without_job(task, activity, around)
    quiet = _Quiet.of(activity.active_at, around)
    if quiet.seconds < QUIET_S:
        return _PROGRESSING
    if waiting := next((one.waiting for one in around.workers if one.waiting), None):
        return quiet.verdict(f"workers wait: {waiting}", STUCK_S)
    if activity.is_seeding or activity.is_closing:
        return _with_director(task, activity, around, quiet)
    if task.state == "cancelled":
        return quiet.verdict("its open requests are yet to end", _CLOSING_S)
    return _at_domains(activity, around, quiet)


@dataclass(frozen=True)
class _Quiet:
    """The time in which a task has fetched nothing."""

    since: datetime
    seconds: float

    @classmethod
    def of(cls, since: datetime, around: Surroundings) -> _Quiet:
        """Time without a job is not held against a task once one is there."""
        arrived = min((one.since for one in around.workers if one.since), default=since)
        return cls(since, (around.now - max(since, arrived)).total_seconds())

    def verdict(self, reason: str, patience: float, until: datetime | None = None) -> TaskHealth:
        if self.seconds < patience:
            return TaskHealth("waiting", reason, until=until)
        return TaskHealth("stuck", reason, self.since, until)


def _without_job(task: TaskStatus, activity: Activity, around: Surroundings) -> TaskHealth:
    if around.job_state == "starting" and not activity.is_solo:
        return TaskHealth("waiting", "the job is starting")
    # A worker stores its last pages after it has last asked for work.
    margin = timedelta(seconds=QUIET_S if task.fetched else 0)
    if around.heard_at and around.heard_at + margin > activity.active_at:
        since = max(around.heard_at, activity.active_at)
        return TaskHealth("stuck", "its job has stopped, died or frozen", since)
    return _Quiet.of(activity.active_at, around).verdict("no job is running", _START_S)


def _with_director(
    task: TaskStatus, activity: Activity, around: Surroundings, quiet: _Quiet
) -> TaskHealth:
    if around.job_state == "stopped" and not activity.is_solo:
        return quiet.verdict("the job that starts and ends tasks does not answer", STUCK_S)
    if activity.is_closing:
        return quiet.verdict("its changes are being recorded", _CLOSING_S)
    if own := next((text for text in around.hold_ups if f" {task.id} " in f" {text} "), None):
        return TaskHealth("waiting", own)
    return quiet.verdict("its spider is making its first requests", _START_S)


def _at_domains(activity: Activity, around: Surroundings, quiet: _Quiet) -> TaskHealth:
    """One domain that works is enough to go on."""
    domains = sorted(activity.domains, key=lambda one: one.next_request_at or around.now)
    working = [one for one in domains if not (one.error or one.state in _TROUBLED)]
    idle = _Quiet.of(activity.settled_at, around)
    is_settling = idle.seconds < QUIET_S and (working or not domains)
    if is_settling or any(one.state == "fetching" for one in working):
        return _PROGRESSING
    if not domains or (working and working[0].state == "ready"):
        # Between two delays a domain is due for a moment, and a busy job may be behind.
        is_busy = any(one.leases for one in around.workers)
        delay = working[0].delay if working else 0.0
        patience = (_CLOSING_S if is_busy else _START_S) + _DELAYS * delay
        reason = next(iter(around.hold_ups), "its requests are due, and no worker takes them")
        return idle.verdict(reason, patience)
    first = (working or domains)[0]
    cause, until = first.reason.partition("; next request")[0], first.next_request_at
    reason = f"{first.name}: {cause}"
    if working:
        return TaskHealth("waiting", reason, until=until)
    if len(domains) > 1:
        reason += ", and its other domains are in trouble too"
    # A long wait that is known to come need not pass first.
    coming = max((until - around.now).total_seconds(), 0) if until else 0
    slack = 0 if first.state in ("blocked", "unreachable") else _DELAYS * first.base_delay
    return quiet.verdict(reason, STUCK_S + slack - coming, until)
