"""One picture of a whole crawl: tasks, queues, sites, domains and workers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from streamspider.control.backend import Backend
from streamspider.control.health import with_health
from streamspider.control.machine import check_store, full_disks
from streamspider.control.task_list import TaskList, TaskPage, is_in_use
from streamspider.control.waiting import missing_spiders
from streamspider.errors import InputError, StoreLostError, StoreUnavailableError
from streamspider.model import (
    ROUND_MARK,
    DomainStatus,
    Rejected,
    SiteStatus,
    TaskStatus,
    WorkerStatus,
)
from streamspider.plugins import hooks

if TYPE_CHECKING:
    from streamspider.frontier import RepeatingTask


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
    to_go: int = 0  # pages, of all tasks
    # How many were left out. `queues` then lacks those tasks too.
    more_unfinished: int = 0
    more_finished: int = 0  # counted up to 10,000
    more_domains: int = 0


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
    overview, paused = backend.frontier.overview, TaskList(backend).paused
    return overview.domains([name] if name else overview.domain_names(paused, most, offset), paused)


def domains_after(backend: Backend, shown: int) -> int:
    """How many domains with work follow the first `shown`."""
    return max(backend.frontier.overview.count_domains(TaskList(backend).paused) - shown, 0)


def schedule_status(task: RepeatingTask) -> ScheduleStatus:
    return ScheduleStatus(task.id, task.every, task.paused, task.next_at, task.round)


def read_status(
    backend: Backend, finished: int = 50, domains: int = 50, unfinished: int | None = None
) -> Status:
    backend.check_folder()
    frontier, overview, listed = backend.frontier, backend.frontier.overview, TaskList(backend)
    under_way = listed.unfinished(unfinished)
    ended, warnings = _finished(backend, listed, finished)
    by_id = {task.id: task for task in (*under_way.tasks, *ended.tasks)}
    # Whether or not there is room for them among the tasks, their sites show them.
    of_sites = [one.id for one in listed.briefs if one.site and ROUND_MARK not in one.id]
    repeats, site_tasks = frontier.schedules.listing(), listed.read(of_sites)
    sites = [site for statuses in hooks("site_statuses") for site in statuses(repeats, site_tasks)]
    workers, totals = overview.workers(), overview.totals()
    names = overview.domain_names(listed.paused, domains)
    counted = overview.count_domains(listed.paused) if len(names) == domains else 0
    return Status(
        tasks=_in_order(by_id.values(), listed),
        queues={
            name: ids if unfinished is None else [one for one in ids if one in by_id]
            for name, ids in listed.queues.items()
        },
        schedules=[schedule_status(one) for one in repeats if not one.site],
        sites=sites,
        domains=overview.domains(names, listed.paused),
        workers=workers,
        totals=totals,
        rejected=overview.rejected(5),
        warnings=[
            *warnings,
            *_warnings(backend, listed, repeats, workers, totals, warnings),
            *(f"site {site.name}: {site.warning}" for site in sites if site.warning),
        ],
        to_go=sum(one.to_go for one in listed.briefs),
        more_unfinished=under_way.more,
        more_finished=ended.more,
        more_domains=max(counted - domains, 0),
    )


def _in_order(tasks: Iterable[TaskStatus], listed: TaskList) -> list[TaskStatus]:
    """Of their submission, also within one millisecond."""
    places = {one.id: place for place, one in enumerate(listed.briefs)}
    return sorted(tasks, key=lambda task: (task.submitted_at, places.get(task.id, -1)))


def _finished(backend: Backend, listed: TaskList, most: int) -> tuple[TaskPage, list[str]]:
    """With the warnings on the store."""
    warnings = []
    try:
        warnings += full_disks(backend)
        check_store(backend)
        return listed.finished(most), warnings
    except StoreLostError as error:
        warnings.append(str(error))
    except (StoreUnavailableError, InputError) as error:
        warnings.append(f"finished tasks are not shown: {error}")
    return listed.unarchived(most), warnings


def _warnings(
    backend: Backend,
    listed: TaskList,
    repeats: Sequence[RepeatingTask],
    workers: Sequence[WorkerStatus],
    totals: Mapping[str, int],
    said: Sequence[str],
) -> list[str]:
    frontier, overview, warnings = backend.frontier, backend.frontier.overview, []
    has_work = any(task.state == "running" and task.to_go for task in listed.briefs)
    pushed = totals["new_seeds"] + totals["new_domains"] + totals["inbox"]
    if not workers and (has_work or pushed or any(not one.paused for one in repeats)):
        warnings.append(
            "work is waiting, but no worker is running: unless a job is starting, "
            "start `streamspider run` or repeat the `crawl` command"
        )
    waiting = [(one.id, one.spider) for one in listed.briefs if one.state in ("queued", "running")]
    waiting += [(one.id, one.spider) for one in repeats if not one.paused]
    warnings += missing_spiders(frontier, waiting)
    limit = frontier.notes.limit({worker.job for worker in workers})
    warnings += filter(None, [overview.full_message(), limit])
    warnings += dict.fromkeys(
        f"workers wait: {one.waiting}"
        for one in workers
        if one.waiting and one.waiting not in (*said, *warnings)
    )
    return warnings + overview.hold_ups()


def _live_tasks(backend: Backend, queue: str | None = None) -> list[TaskStatus]:
    live = backend.frontier.tasks.live()
    shown = [task for task in live if queue in (None, task.queue) and is_in_use(task)]
    return with_health(backend.frontier, shown)
