"""Repeating tasks, each run of which is a round."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import cast

from streamspider.frontier.connection import Connection, moment, text_hash
from streamspider.frontier.keys import TaskKey
from streamspider.frontier.tasks.fields import SPIDER_COUNT, spider_counts
from streamspider.health import USUAL
from streamspider.model import ROUND_MARK


@dataclass(frozen=True)
class RepeatingTask:
    id: str
    every: str
    timezone: str
    spider: str
    submitted_at: datetime
    next_at: datetime | None
    paused: bool
    round: str | None  # the newest
    queue: str | None
    site: str | None
    version: int | None  # of its definition, if it has one
    carried_counts: Mapping[str, int]  # as they were given to `start_round`
    # The spider's counts, `fetched` and `failed`, if the newest round has completed unchanged.
    round_counts: Mapping[str, int] | None
    watch: str | None = None
    note: str = ""  # on its definition


class Schedules:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def listing(self, due_by: float | None = None) -> list[RepeatingTask]:
        latest = "+inf" if due_by is None else due_by * 1000
        with self._connection.commands() as redis:
            return self._read(redis.zrangebyscore(TaskKey.SCHEDULES, 0, latest, withscores=True))

    def get(self, task_id: str) -> RepeatingTask | None:
        with self._connection.commands() as redis:
            due = redis.zscore(TaskKey.SCHEDULES, task_id)
        return next(iter(self._read([(task_id.encode(), due)])), None) if due else None

    def start_round(
        self, task: RepeatingTask, now: float, following: float, counts: Mapping[str, int]
    ) -> bool:
        """False if no round is due, or `task` is outdated.

        `counts` become its `carried_counts`, and the round begins with those of what is usual.
        """
        started = self._connection.run(
            "tasks/start_round",
            id=task.id,
            round=f"{task.id}{ROUND_MARK}{datetime.fromtimestamp(now, UTC):%Y%m%dT%H%M%SZ}",
            next=round(following * 1000),
            counts=json.dumps(counts),
            fields={SPIDER_COUNT + name: n for name, n in counts.items() if name.startswith(USUAL)},
            seen={
                "round": task.round or "",
                "version": str(task.version or ""),
                "counted": task.round_counts is not None,
            },
        )
        return bool(started)

    def _read(self, dues: Sequence[tuple[bytes, float]]) -> list[RepeatingTask]:
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for name, _ in dues:
                reads.hgetall(TaskKey.SCHEDULE + name.decode())
            found = zip(dues, map(text_hash, reads.execute()), strict=True)
        return [_repeating_task(name.decode(), due, state) for (name, due), state in found if state]


def _repeating_task(task_id: str, due: float, state: Mapping[str, str]) -> RepeatingTask:
    fields, round_counts = json.loads(state["fields"]), None
    if "last_round" in state:
        last = json.loads(state["last_round"])
        round_counts = spider_counts(last) | {
            one: int(last.get(one, 0)) for one in ("fetched", "failed")
        }
    return RepeatingTask(
        id=task_id,
        every=state["every"],
        timezone=state.get("timezone", ""),
        spider=fields["spider"],
        submitted_at=cast(datetime, moment(state["submitted"])),
        next_at=moment(due),
        paused="paused" in state,
        round=state.get("round"),
        queue=fields.get("queue"),
        site=fields.get("site"),
        version=int(state["version"]) if "version" in state else None,
        carried_counts=json.loads(state.get("last_counts", "{}")),
        round_counts=round_counts,
        watch=fields.get("watch"),
        note=state.get("note", ""),
    )
