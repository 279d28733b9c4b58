"""Tasks as the dashboard shows them: a page of them, and all about one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.status import ScheduleStatus, schedule_status
from streamspider.control.task_list import TaskList
from streamspider.errors import StoreLostError, StoreUnavailableError
from streamspider.model import ROUND_MARK, TaskStatus
from streamspider.store.ended_tasks import EndedTasks
from streamspider.web.context import Crawl

router = APIRouter(prefix="/api", tags=["tasks"])


@dataclass(frozen=True)
class TaskRow:
    task: TaskStatus
    can_move_up: bool
    retried_by: str | None


@dataclass(frozen=True)
class TaskRows:
    unfinished: Sequence[TaskRow]
    more_unfinished: int
    finished: Sequence[TaskRow]
    more_finished: int
    queues: Mapping[str, int]  # how many tasks each holds
    rounds: Sequence[TaskStatus]  # the newest of each repeating task


@dataclass(frozen=True)
class PublicOptions:
    """Those that say what a task crawls. Others, such as its headers, may hold secrets."""

    scope: str
    include: Sequence[str]
    exclude: Sequence[str]
    high: Sequence[str]
    max_pages: int | None
    max_depth: int | None
    delay: float
    render: str


@dataclass(frozen=True)
class TaskDetails(TaskRow):
    seeds: Sequence[str]  # the first few URLs or keywords
    more_seeds: int
    options: PublicOptions
    repeats: ScheduleStatus | None
    retry_of: str | None
    was_retry_cancelled: bool


@router.get("/task-list")
def task_list(
    crawl: Crawl,
    name: Annotated[str, Query(description="A part of their ids", max_length=255)] = "",
    unfinished: Annotated[int, Query(ge=0, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**7, description="Into the unfinished")] = 0,
    finished: Annotated[int, Query(ge=0, le=1000)] = 20,
    before: Annotated[str, Query(description="The last finished id of the previous answer")] = "",
    rounds: Annotated[int, Query(ge=0, le=1000, description="Of so many repeating tasks")] = 0,
) -> TaskRows:
    """Unfinished tasks, the stuck ones first; and finished ones, the last to end first."""
    tasks = TaskList(crawl.backend, name)
    under_way = tasks.unfinished(unfinished, offset)
    try:
        ended = tasks.finished(finished, crawl.client.task(before) if before else None)
        last_rounds = tasks.last_rounds(rounds)
    except (StoreUnavailableError, StoreLostError):  # the status warns, and steering goes on
        ended, last_rounds = tasks.unarchived(finished), []
    return TaskRows(
        _rows(crawl.backend, under_way.tasks),
        under_way.more,
        _rows(crawl.backend, ended.tasks),
        ended.more,
        {name: len(ids) for name, ids in tasks.queues.items()},
        last_rounds,
    )


@router.get("/tasks/{id}/details")
def task_details(crawl: Crawl, id: str) -> TaskDetails:
    """The task with its first seeds, its scope and limits, its repetition and its retry."""
    backend, task = crawl.backend, crawl.client.task(id)
    frontier = backend.frontier
    given = frontier.kept_options.get(task.id) if not task.finished_at else None
    options = TaskOptions(**given) if given else backend.task_options(task.id)
    seeds = frontier.tasks.first_seeds(task.id)
    if seeds is None and task.finished_at:
        seeds = EndedTasks(backend.store.database).first_seeds(task.id)
    repeats = frontier.schedules.get(task.id.partition(ROUND_MARK)[0])
    [row] = _rows(backend, [task])
    retry = row.retried_by and (
        frontier.tasks.get(row.retried_by) or backend.store.task(row.retried_by)
    )
    return TaskDetails(
        **vars(row),
        was_retry_cancelled=bool(retry and retry.state == "cancelled"),
        seeds=seeds["first"] if seeds else (),
        more_seeds=seeds["more"] if seeds else 0,
        options=PublicOptions(*(getattr(options, one) for one in PublicOptions.__annotations__)),
        repeats=schedule_status(repeats) if repeats else None,
        retry_of=options.retry_of[-1] if options.retry_of else None,
    )


def _rows(backend: Backend, tasks: Sequence[TaskStatus]) -> list[TaskRow]:
    frontier = backend.frontier
    retries = frontier.tasks.retries([one.id for one in tasks if one.failed])
    waiting = {one.id: one.queue for one in tasks if one.queue and _waits(one)}
    firsts = {frontier.queues.first_waiting(queue) for queue in set(waiting.values())}
    return [
        TaskRow(one, one.id in waiting and one.id not in firsts, retries.get(one.id))
        for one in tasks
    ]


def _waits(task: TaskStatus) -> bool:
    return not (task.started_at or task.finished_at)
