"""Gives unfinished tasks their health. It is read from Redis, so it holds without a job."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from streamspider.health import QUIET_S, Activity, Surroundings, health_of
from streamspider.model import DomainStatus, TaskStatus

if TYPE_CHECKING:
    from streamspider.frontier import Frontier

_DOMAINS_PER_TASK = 20
_BUSY_DOMAINS = 200


def with_health(frontier: Frontier, tasks: Sequence[TaskStatus]) -> list[TaskStatus]:
    """One that has ended has its health already. One in a queue costs no command of its own."""
    unjudged = [task for task in tasks if task.health is None]
    if not unjudged:
        return list(tasks)
    queues = {task.queue for task in unjudged if task.queue and not task.started_at}
    heads = frontier.tasks.many(frontier.activities.queue_heads(list(queues))) if queues else []
    around = _surroundings(frontier)
    started = {task.id: task for task in (*heads, *unjudged) if task.started_at}
    activities = _activities(frontier, started, around)

    def judged(task: TaskStatus) -> TaskStatus:
        return replace(task, health=health_of(task, activities.get(task.id), around))

    around = replace(around, heads={head.queue or "": judged(head) for head in heads})
    return [task if task.health else judged(task) for task in tasks]


def _surroundings(frontier: Frontier) -> Surroundings:
    return Surroundings(
        datetime.fromtimestamp(frontier.now(), UTC),
        frontier.overview.workers(),
        job_state=frontier.job.status().state,
        heard_at=frontier.activities.heard_at(),
        hold_ups=frontier.overview.hold_ups(),
    )


def _activities(
    frontier: Frontier, tasks: Mapping[str, TaskStatus], around: Surroundings
) -> dict[str, Activity]:
    found = frontier.activities.of(list(tasks))
    quiet = [
        task_id
        for task_id, one in found.items()
        if tasks[task_id].state == "running"
        and not one.is_seeding
        and (around.now - one.active_at).total_seconds() >= QUIET_S
    ]
    for task_id, domains in _domains(frontier, quiet if around.workers else []).items():
        found[task_id] = replace(found[task_id], domains=domains)
    return found


def _domains(frontier: Frontier, ids: Sequence[str]) -> dict[str, list[DomainStatus]]:
    """For each task, some of the domains on which it has work."""
    if not ids:
        return {}
    overview, activities = frontier.overview, frontier.activities
    busy = cache(lambda: overview.domain_names([], _BUSY_DOMAINS))
    names = activities.some_domains(ids, _DOMAINS_PER_TASK)
    for task_id, some in names.items():
        if len(some) > 1:  # it may be done with those that other tasks keep busy
            candidates = [*some, *busy()] if len(some) == _DOMAINS_PER_TASK else some
            queued = activities.with_lists(task_id, candidates)[:_DOMAINS_PER_TASK]
            retrying = islice(overview.retrying_domains(task_id), _DOMAINS_PER_TASK)
            names[task_id] = [*queued, *retrying] or candidates
    wanted = list({name for some in names.values() for name in some})
    domains = overview.domains(wanted, [], sample=True)
    read = {one.name: one for one in domains if one.state != "idle"}
    return {
        task_id: [read[name] for name in dict.fromkeys(some) if name in read]
        for task_id, some in names.items()
    }
