"""One picture of a whole crawl: tasks, queues, sites, domains and workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from streamspider.control.backend import Backend
from streamspider.control.health import with_health
from streamspider.control.machine import check_store, full_disks
from streamspider.control.waiting import missing_spiders
from streamspider.errors import InputError, StoreLostError, StoreUnavailableError
from streamspider.model import (
    DEFAULT_TASK,
    DomainStatus,
    Rejected,
    SiteStatus,
    TaskStatus,
    WorkerStatus,
)
from streamspider.plugins import hooks


@dataclass(frozen=True)
class QueueStatus:
    name: str
    tasks: Sequence[TaskStatus]  # in the order in which they run
    pending: int  # of all its tasks


@dataclass(frozen=True)
class ScheduleStatus:
    id: str
    every: str
    paused: bool
    next_round_at: datetime | None
    last_round: str | None


@dataclass(frozen=True)
class Status:
    tasks: Sequence[TaskStatus]  # the unfinished and the newest finished, oldest first
    queues: Mapping[str, Sequence[str]]
    schedules: Sequence[ScheduleStatus]
    sites: Sequence[SiteStatus]
    domains: Sequence[DomainStatus]
    workers: Sequence[WorkerStatus]
    totals: Mapping[str, int]
    rejected: Sequence[Rejected]  # the newest
    warnings: Sequence[str]


def queue_status(backend: Backend, name: str) -> QueueStatus:
    frontier = backend.frontier
    members = with_health(frontier, frontier.tasks.many(frontier.queues.task_ids(name)))
    return QueueStatus(name, members, sum(task.pending for task in members))


def task_history(backend: Backend, finished: int, queue: str | None = None) -> list[TaskStatus]:
    """All unfinished tasks and the newest finished ones, in the order of their submission."""
    live = _live_tasks(backend, queue)  # first, so that one finishing meanwhile is not missed
    found = {task.id: task for task in (*backend.store.tasks(finished, queue=queue), *live)}
    return sorted(found.values(), key=lambda task: task.submitted_at)


def domain_statuses(
    backend: Backend, most: int, offset: int = 0, name: str = ""
) -> list[DomainStatus]:
    overview = backend.frontier.overview
    briefs = backend.frontier.tasks.briefs()
    paused = [task.id for task in briefs if task.state == "paused" and task.has_started]
    return overview.domains([name] if name else overview.domain_names(paused, most, offset), paused)


def read_status(backend: Backend, finished: int = 50, domains: int = 50) -> Status:
    backend.check_folder()
    frontier, warnings = backend.frontier, []
    overview, queues = frontier.overview, frontier.queues
    try:
        warnings += full_disks(backend)
        check_store(backend)
        tasks = task_history(backend, finished)
    except StoreLostError as error:
        tasks = _live_tasks(backend)
        warnings.append(str(error))
    except (StoreUnavailableError, InputError) as error:
        tasks = _live_tasks(backend)
        warnings.append(f"finished tasks are not shown: {error}")
    repeats = frontier.schedules.listing()
    sites = [site for statuses in hooks("site_statuses") for site in statuses(repeats, tasks)]
    workers, totals = overview.workers(), overview.totals()
    has_work = any(task.state == "running" and task.pending for task in tasks)
    pushed = totals["new_seeds"] + totals["new_domains"] + totals["inbox"]
    if not workers and (has_work or pushed or any(not one.paused for one in repeats)):
        warnings.append(
            "work is waiting, but no worker is running: unless a job is starting, "
            "start `streamspider run` or repeat the `crawl` command"
        )
    waiting = [(one.id, one.spider) for one in tasks if one.state in ("queued", "running")]
    waiting += [(one.id, one.spider) for one in repeats if not one.paused]
    warnings += missing_spiders(frontier, waiting)
    limit = frontier.notes.limit({worker.job for worker in workers})
    warnings += filter(None, [overview.full_message(), limit])
    warnings += dict.fromkeys(
        f"workers wait: {one.waiting}"
        for one in workers
        if one.waiting and one.waiting not in warnings
    )
    warnings += overview.hold_ups()
    warnings += (f"site {site.name}: {site.warning}" for site in sites if site.warning)
    return Status(
        tasks=tasks,
        queues={name: queues.task_ids(name) for name in queues.names()},
        schedules=[
            ScheduleStatus(one.id, one.every, one.paused, one.next_at, one.round)
            for one in repeats
            if not one.site
        ],
        sites=sites,
        domains=domain_statuses(backend, domains),
        workers=workers,
        totals=totals,
        rejected=overview.rejected(5),
        warnings=warnings,
    )


def _live_tasks(backend: Backend, queue: str | None = None) -> list[TaskStatus]:
    """The task `default` is left out until something has been pushed to it."""
    shown = [
        task
        for task in backend.frontier.tasks.live()
        if queue in (None, task.queue)
        and (task.id != DEFAULT_TASK or task.fetched + task.failed + task.skipped + task.pending)
    ]
    return with_health(backend.frontier, shown)
