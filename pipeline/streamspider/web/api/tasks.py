"""Submitting and steering tasks. No answer here holds a task's options, which may hold secrets."""

from __future__ import annotations

from typing import Annotated, Any, Literal, get_type_hints

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, TypeAdapter

from streamspider import submission
from streamspider.config.settings import TaskOptions
from streamspider.control.credentials import is_secret_header
from streamspider.errors import InputError
from streamspider.model import Seed, TaskStatus
from streamspider.parse.seeds import PASTED, read_pasted
from streamspider.plugins import PLUGINS
from streamspider.store.results import FailureGroup
from streamspider.web.api.shapes import Body, TaskId
from streamspider.web.context import Crawl

router = APIRouter(prefix="/api", tags=["tasks"])
_MOST_BAD_LINES = 200


def _options_schema() -> dict[str, Any]:
    types = get_type_hints(TaskOptions)
    properties = {
        name: TypeAdapter(types[name]).json_schema() | {"description": declared.help}
        for name, _, declared in TaskOptions.declared()
        if declared.flag
    }
    return {"properties": properties, "additionalProperties": False}


class NewItem(Body):
    url: str = ""
    keyword: str = ""
    meta: dict[str, Any] = Field(default={}, description="Comes back on its results")


class NewTask(Body):
    items: list[str | NewItem] = Field(
        default=[], description="URLs, or objects. A Scrapy spider needs none", fail_fast=True
    )
    text: str = Field(default="", description="Read as a seed file is: bad lines are left out")
    id: str | None = Field(default=None, description="Submitting it again changes nothing")
    queue: str | None = None
    new_queue: bool = Field(default=False, description="Make `queue`, if the task is accepted")
    direct: bool = Field(default=False, description="Start at once, in no queue")
    every: str | None = Field(default=None, description="A duration or a cron expression")
    options: dict[str, Any] = Field(default={}, json_schema_extra=_options_schema())


class Accepted(TaskId):
    skipped: list[str] = Field(description="The first bad lines of `text`")
    more_skipped: int


class Control(Body):
    action: Literal["pause", "resume", "cancel", "move_up", "move_to_top"]


class Retry(Body):
    id: str | None = Field(default=None, description="Of the new task")
    headers: list[str] = Field(default=[], description="Credentials that are no longer kept")


class NewQueue(Body):
    name: str


class Choices(BaseModel):
    spiders: list[str]
    queues: list[str]


@router.get("/choices")
def choices(crawl: Crawl) -> Choices:
    """The spiders and queues that a new task may name."""
    tasks = crawl.backend.frontier.tasks
    spiders = dict.fromkeys([*PLUGINS, *tasks.published_spiders()])
    return Choices(spiders=list(spiders), queues=crawl.backend.frontier.queues.names())


@router.post("/queues", status_code=204)
def add_queue(crawl: Crawl, queue: NewQueue) -> None:
    crawl.client.add_queue(queue.name)


@router.post("/tasks")
def submit(crawl: Crawl, task: NewTask) -> Accepted:
    """Answers once Redis has the task on disk."""
    # Not through `Client.submit`, which would run a file that the request names.
    backend, options = crawl.backend, TaskOptions.from_user(task.options)
    bad: list[str] = []
    seeds = [Seed(one) if isinstance(one, str) else Seed(**one.model_dump()) for one in task.items]
    seeds += read_pasted(task.text, lambda line: bad.append(line.removeprefix(f"{PASTED} ")))
    named, more = bad[:_MOST_BAD_LINES], max(len(bad) - _MOST_BAD_LINES, 0)
    if bad and not seeds:
        rest = [f"and {more:,} more"] if more else []
        raise InputError("\n".join(["no line can be crawled:", *named, *rest]))
    task_id = submission.new_task_id() if task.id is None else task.id
    place = task.queue, task.direct, task.every
    new = submission.Submission(task_id, seeds, options, *place, new_queue=task.new_queue)
    submission.submit(backend.frontier, None if task.id is None else backend.store, new)
    backend.wait_until_saved()
    return Accepted(id=task_id, skipped=named, more_skipped=more)


@router.get("/tasks")
def finished_tasks(
    crawl: Crawl,
    before: Annotated[str | None, Query(description="The last id of the previous answer")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> list[TaskStatus]:
    """Finished tasks, newest first. The unfinished ones are in the status."""
    return crawl.backend.store.tasks(limit, before=before)


@router.get("/tasks/{id}")
def task(crawl: Crawl, id: str) -> TaskStatus:
    """For a repeating task or `site:NAME`, its newest round."""
    return crawl.client.task(id)


@router.get("/tasks/{id}/failures")
def failures(crawl: Crawl, id: str) -> list[FailureGroup]:
    """Its twenty most common errors."""
    return crawl.client.failures(id)


@router.post("/tasks/{id}/control", status_code=204)
def control(crawl: Crawl, id: str, body: Control) -> None:
    if body.action == "move_to_top":
        crawl.client.move_up(id, top=True)
    else:
        getattr(crawl.client, body.action)(id)


@router.post("/tasks/{id}/retry")
def retry(crawl: Crawl, id: str, body: Retry | None = None) -> TaskId:
    """Queues its failed URLs again, as a new task."""
    body = body or Retry()
    # Another header, such as Host, could lead the credentials that are still kept elsewhere.
    if not all(is_secret_header(line.partition(":")[0]) for line in body.headers):
        raise InputError("headers: a retry takes only credentials, such as Authorization")
    return TaskId(id=crawl.client.retry(id, id=body.id, headers=body.headers))
