"""Submitting, steering and reading the tasks that Redis holds."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal, cast

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, StreamspiderError, UnavailableError, UnknownNameError
from streamspider.frontier.connection import Connection, text_hash
from streamspider.frontier.tasks import seed_codec as item_codec
from streamspider.frontier.tasks.seed_codec import Item
from streamspider.model import DEFAULT_QUEUE, DEFAULT_TASK, StageStatus, TaskState, TaskStatus

Action = Literal["pause", "resume", "cancel", "move_up", "retune"]
_CHUNK = 2000
# The items of a submitter that died half-way go by themselves.
_STAGING_TTL_S = 600


def task_fields(
    options: TaskOptions, queue: str | None = None, solo: bool = False
) -> dict[str, Any]:
    """A task's hash: its options whole, and apart from them those that the scripts read."""
    optional = {
        "queue": queue,
        "solo": int(solo),
        "background": int(options.background),
        "max_pages": options.max_pages,
        "site": options.site,
        "webhook": options.webhook,
    }
    return {
        "options": json.dumps(options.changed()),
        "spider": options.spider,
        "delay": round(options.delay * 1000),
        "lanes": options.connections,
        **{name: value for name, value in optional.items() if value},
    }


def moment(milliseconds: str | bytes | float | None) -> datetime | None:
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC) if milliseconds else None


def _stage(name: str, fields: Mapping[str, str]) -> StageStatus:
    crawled = int(fields.get(f"crawled:{name}", 0))
    uncrawled = int(fields.get(f"uncrawled:{name}", 0))
    if f"completed:{name}" in fields:
        return StageStatus(name, "completed", crawled, uncrawled)
    return StageStatus(name, "running" if crawled or uncrawled else "waiting", crawled, uncrawled)


def _status(task_id: str, fields: Mapping[str, str]) -> TaskStatus:
    return TaskStatus(
        id=task_id,
        state=cast(TaskState, fields["state"]),
        submitted_at=cast(datetime, moment(fields["submitted"])),
        started_at=moment(fields.get("started")),
        finished_at=moment(fields.get("finished")),
        queue=fields.get("queue"),
        spider=fields["spider"],
        site=fields.get("site"),
        fetched=int(fields.get("fetched", 0)),
        failed=int(fields.get("failed", 0)),
        skipped=int(fields.get("skipped", 0)),
        pending=int(fields.get("pending", 0)),
        items=int(fields.get("items", 0)),
        stages=tuple(_stage(name, fields) for name, _ in json.loads(fields.get("stages", "[]"))),
        counts={key[6:]: int(value) for key, value in fields.items() if key.startswith("count:")},
        note=fields.get("note") or None,
    )


class Tasks:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def submit(
        self,
        task_id: str,
        items: Iterable[Item],
        fields: Mapping[str, Any],
        schedule: Mapping[str, Any] | None = None,
    ) -> bool:
        """Accepts the task whole or not at all. False if the id is taken."""
        if (queue := fields.get("queue")) and queue not in self.queue_names():
            raise self.no_such_queue(queue)
        staged = f"spider:staging:{secrets.token_hex(8)}"
        try:
            size = self._stage_items(staged, items)
        except BaseException:
            with suppress(UnavailableError), self.connection.commands() as redis:
                redis.unlink(staged)
            raise
        if not size:
            raise InputError("there is nothing to crawl: give at least one URL or keyword")
        result = self.connection.run(
            "submit", id=task_id, fields=fields, staged=staged, size=size, schedule=schedule
        )
        if result == b"no queue":
            raise self.no_such_queue(fields["queue"])
        if result == b"incomplete":
            raise StreamspiderError("Redis lost some items during the submission: submit again")
        return bool(result == b"accepted")

    def _stage_items(self, key: str, items: Iterable[Item]) -> int:
        size, texts = 0, map(item_codec.encode, items)
        with self.connection.commands() as redis:
            while chunk := list(islice(texts, _CHUNK)):
                both = redis.pipeline(transaction=False)
                both.rpush(key, *chunk).expire(key, _STAGING_TTL_S).execute()
                size += len(chunk)
        return size

    def control(self, action: Action, task_id: str, **arguments: Any) -> str:
        """`done`, `unknown`, or the state that forbids the action."""
        return str(self.connection.run("control", action=action, id=task_id, **arguments).decode())

    def exists(self, task_id: str) -> bool:
        with self.connection.commands() as redis:
            return bool(redis.exists(f"spider:task:{task_id}", f"spider:schedule:{task_id}"))

    def get(self, task_id: str) -> TaskStatus | None:
        return next(iter(self.many([task_id])), None)

    def many(self, ids: Sequence[str]) -> list[TaskStatus]:
        with self.connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for task_id in ids:
                reads.hgetall(f"spider:task:{task_id}")
            found = zip(ids, reads.execute(), strict=True)
        return [_status(task_id, text_hash(fields)) for task_id, fields in found if fields]

    def live(self) -> list[TaskStatus]:
        """All tasks whose keys are not freed yet, as they were submitted."""
        with self.connection.commands() as redis:
            return self.many([one.decode() for one in redis.zrange("spider:tasks", 0, -1)])

    def options(self, task_id: str) -> tuple[TaskOptions, float] | None:
        """The options of a live task, and when it started."""
        with self.connection.commands() as redis:
            text, started = redis.hmget(f"spider:task:{task_id}", "options", "started")
        return (TaskOptions(**json.loads(text)), int(started or 0) / 1000) if text else None

    def stored_options(self, task_id: str) -> dict[str, Any] | None:
        """The same as data, which a version that lacks some option can still pass on."""
        with self.connection.commands() as redis:
            text = redis.hget(f"spider:task:{task_id}", "options")
        return dict(json.loads(text)) if text else None

    def is_solo(self, task_id: str) -> bool:
        """Whether the task belongs to a `crawl` command, whose job alone serves it."""
        with self.connection.commands() as redis:
            return bool(redis.hexists(f"spider:task:{task_id}", "solo"))

    def add_queue(self, name: str) -> None:
        with self.connection.commands() as redis:
            redis.sadd("spider:queues", name)

    def queue_names(self) -> list[str]:
        with self.connection.commands() as redis:
            return sorted(
                {DEFAULT_QUEUE, *(one.decode() for one in redis.smembers("spider:queues"))}
            )

    def no_such_queue(self, name: str) -> UnknownNameError:
        return UnknownNameError(
            f"there is no queue {name!r} (there are: {', '.join(self.queue_names())}): "
            "make it with `streamspider queue add`"
        )

    def queued(self, queue: str) -> list[str]:
        """The ids in a queue, in the order in which they will run."""
        if queue not in self.queue_names():
            raise self.no_such_queue(queue)
        with self.connection.commands() as redis:
            return [one.decode() for one in redis.lrange(f"spider:queue:{queue}", 0, -1)]

    def announce(self, spiders: Sequence[str], defaults: TaskOptions, stages: str) -> None:
        fields = task_fields(defaults) | {"stages": stages}
        self.connection.run("announce", spiders=spiders, fields=fields)

    def published_spiders(self) -> list[str]:
        with self.connection.commands() as redis:
            return list(json.loads(redis.hget("spider:state", "spiders") or "[]"))

    def user_agent(self) -> str:
        """That of the job that ran last."""
        with self.connection.commands() as redis:
            return str((redis.hget("spider:state", "user_agent") or b"streamspider").decode())

    def note_user_agent(self, user_agent: str) -> None:
        self.connection.run("mark", user_agent=user_agent)

    def finished(self, most: int) -> list[str]:
        """Tasks that have ended, and whose keys are not freed yet."""
        with self.connection.commands() as redis:
            return [one.decode() for one in redis.srandmember("spider:finished", most)]

    def free(self, task_id: str) -> bool:
        """Frees a slice of a finished task's keys. True when all are gone."""
        assert task_id != DEFAULT_TASK
        return bool(self.connection.run("free_task", task=task_id))
