"""Submitting, steering and reading the tasks that Redis holds."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, StreamspiderError, UnavailableError
from streamspider.frontier.connection import Connection, text_hash
from streamspider.frontier.keys import ServerKey, TaskKey, definition_keys
from streamspider.frontier.tasks.fields import (
    SPIDER_COUNT,
    Stages,
    first_seeds_field,
    stages_field,
    task_fields,
    task_status,
)
from streamspider.frontier.tasks.queues import Queues
from streamspider.frontier.tasks.seed_codec import Submitted, encode_seed
from streamspider.model import DEFAULT_TASK, Json, TaskState, TaskStatus

Action = Literal["pause", "resume", "cancel", "stop", "move_up"]

_SEEDS_PER_COMMAND = 2000
_MARKS_PER_COMMAND = 5000
_BRIEFS_PER_SCRIPT = 1000
_SEEDS_NOTED = 5
# The seeds of a submitter that died half-way go by themselves.
_UPLOAD_TTL_S = 600


class Brief(NamedTuple):
    """Enough of a task to count it and to find its place in a list."""

    id: str
    state: TaskState
    has_started: bool
    has_ended: bool
    to_go: int
    spider: str
    site: str


class Tasks:
    def __init__(self, connection: Connection, queues: Queues) -> None:
        self._connection, self._queues = connection, queues

    def submit(
        self,
        task_id: str,
        seeds: Iterable[Submitted],
        options: TaskOptions,
        *,
        queue: str | None = None,
        solo: bool = False,
        every: str | None = None,
        first_round: float = 0.0,
        new_queue: bool = False,
    ) -> bool:
        """Accepts the task whole or not at all. False if the id is taken.

        Without a queue it starts at once. A `solo` task is served only by a job made for it.
        With `new_queue`, accepting it makes its queue.
        """
        if queue and not new_queue:
            self._queues.check(queue)
        rest = iter(seeds)
        first = list(islice(rest, _SEEDS_NOTED))
        upload = TaskKey.UPLOAD + secrets.token_hex(8)
        try:
            size = self._upload(upload, chain(first, rest))
        except BaseException:
            with suppress(UnavailableError), self._connection.commands() as redis:
                redis.unlink(upload)
            raise
        if not size:
            raise InputError("there is nothing to crawl: give at least one URL or keyword")
        result = self._connection.run(
            "tasks/submit",
            id=task_id,
            fields=task_fields(options, queue, solo) | first_seeds_field(first, size),
            upload=upload,
            size=size,
            every=every,
            first_round=round(first_round * 1000),
            new_queue=new_queue or None,
            retry_of=options.retry_of[-1] if options.retry_of else None,
        )
        if result == b"incomplete":
            raise StreamspiderError("Redis lost part of the submission: submit again")
        return bool(result == b"accepted")

    def _upload(self, key: str, seeds: Iterable[Submitted]) -> int:
        size, texts = 0, map(encode_seed, seeds)
        with self._connection.commands() as redis:
            while some := list(islice(texts, _SEEDS_PER_COMMAND)):
                both = redis.pipeline(transaction=False)
                both.rpush(key, *some).expire(key, _UPLOAD_TTL_S).execute()
                size += len(some)
        return size

    def control(self, action: Action, task_id: str, *, note: str = "", top: bool = False) -> str:
        """`done`, `unknown`, or the state that forbids the action."""
        definition = definition_keys(task_id)[:2]
        return self._control(action, task_id, note=note, top=top, definition=definition)

    def change_options(self, task_id: str, options: TaskOptions, solo: bool = False) -> None:
        self._control("change_options", task_id, fields=task_fields(options, solo=solo))

    def note_origin(self, task_id: str, origin: str) -> None:
        """What a later `crawl` command knows its task by."""
        self._control("change_options", task_id, fields={"origin": origin})

    def set_counts(self, task_id: str, counts: Mapping[str, int]) -> None:
        fields = {SPIDER_COUNT + name: count for name, count in counts.items()}
        self._control("change_options", task_id, fields=fields)

    def origin(self, task_id: str) -> str:
        with self._connection.commands() as redis:
            return bytes(redis.hget(TaskKey.TASK + task_id, "origin") or b"").decode()

    def _control(self, action: str, task_id: str, **arguments: Any) -> str:
        result = self._connection.run("tasks/control", action=action, id=task_id, **arguments)
        return str(result.decode())

    def exists(self, task_id: str) -> bool:
        with self._connection.commands() as redis:
            return bool(redis.exists(TaskKey.TASK + task_id, TaskKey.SCHEDULE + task_id))

    def get(self, task_id: str) -> TaskStatus | None:
        return next(iter(self.many([task_id])), None)

    def many(self, ids: Sequence[str]) -> list[TaskStatus]:
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for task_id in ids:
                reads.hgetall(TaskKey.TASK + task_id)
            found = zip(ids, reads.execute(), strict=True)
        return [task_status(task_id, text_hash(fields)) for task_id, fields in found if fields]

    def live_ids(self) -> list[str]:
        """All tasks whose keys are not freed yet, in the order of their submission."""
        with self._connection.commands() as redis:
            return [one.decode() for one in redis.zrange(TaskKey.TASKS, 0, -1)]

    def live(self) -> list[TaskStatus]:
        return self.many(self.live_ids())

    def briefs(self) -> list[Brief]:
        """Of the same tasks as `live`, at a small part of its cost."""
        ids, size = self.live_ids(), _BRIEFS_PER_SCRIPT
        parts = (
            self._connection.run("tasks/read_briefs", ids=ids[start : start + size])
            for start in range(0, len(ids), size)
        )
        return [Brief(*row) for part in parts for row in json.loads(part)]

    def options(self, task_id: str) -> tuple[TaskOptions, float] | None:
        """The options of a live task, and when it started."""
        with self._connection.commands() as redis:
            text, started = redis.hmget(TaskKey.TASK + task_id, "options", "started")
        return (TaskOptions(**json.loads(text)), int(started or 0) / 1000) if text else None

    def stored_options(self, task_id: str) -> dict[str, Any] | None:
        """The options as data, which a version that lacks one of them can still pass on."""
        with self._connection.commands() as redis:
            text = redis.hget(TaskKey.TASK + task_id, "options")
        return dict(json.loads(text)) if text else None

    def first_seeds(self, task_id: str) -> Json | None:
        """As `first_seeds_field` has noted them, for a task or a repeating one."""
        with self._connection.commands() as redis:
            text = redis.hget(TaskKey.TASK + task_id, "first_seeds")
            if not text and (fields := redis.hget(TaskKey.SCHEDULE + task_id, "fields")):
                text = json.loads(fields).get("first_seeds")
        return dict(json.loads(text)) if text else None

    def retries(self, ids: Sequence[str]) -> dict[str, str]:
        """For each of the tasks that has been retried, its newest retry."""
        with self._connection.commands() as redis:
            found = redis.mget([TaskKey.RETRIED + one for one in ids]) if ids else []
        return {task: one.decode() for task, one in zip(ids, found, strict=True) if one}

    def is_solo(self, task_id: str) -> bool:
        with self._connection.commands() as redis:
            return bool(redis.hexists(TaskKey.TASK + task_id, "solo"))

    def in_scope(self, task_id: str, marks: Sequence[str]) -> set[str]:
        """Those of the marks that the task's scope has. policy/scope.py explains marks."""
        found: set[str] = set()
        with self._connection.commands() as redis:
            for start in range(0, len(marks), _MARKS_PER_COMMAND):
                some = marks[start : start + _MARKS_PER_COMMAND]
                answers = redis.smismember(TaskKey.SCOPE + task_id, some)
                found.update(mark for mark, has in zip(some, answers, strict=True) if has)
        return found

    def announce(self, spiders: Sequence[str], defaults: TaskOptions, stages: Stages) -> None:
        """A long-lived job publishes its spiders, and the options of the task `default`."""
        fields = task_fields(defaults) | {"stages": stages_field(stages)}
        self._connection.run("tasks/announce", spiders=spiders, fields=fields)

    def published_spiders(self) -> list[str]:
        with self._connection.commands() as redis:
            return list(json.loads(redis.hget(ServerKey.STATE, "spiders") or "[]"))

    def user_agent(self) -> str:
        """That of the job that ran last."""
        with self._connection.commands() as redis:
            return str((redis.hget(ServerKey.STATE, "user_agent") or b"streamspider").decode())

    def note_user_agent(self, user_agent: str) -> None:
        self._connection.run("note", user_agent=user_agent)

    def finished(self, most: int) -> list[str]:
        """Tasks that have ended, and whose keys are not freed yet."""
        with self._connection.commands() as redis:
            return [one.decode() for one in redis.srandmember(TaskKey.FINISHED, most)]

    def free(self, task_id: str) -> bool:
        """Frees a slice of a finished task's keys. True when all are gone."""
        assert task_id != DEFAULT_TASK
        return bool(self._connection.run("both/free_task", task=task_id))
