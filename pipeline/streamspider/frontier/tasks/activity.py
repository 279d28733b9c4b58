"""What a started task's health is judged by, beside its status."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from streamspider.frontier.connection import Connection, moment
from streamspider.frontier.constants import HIGH, LOW
from streamspider.frontier.keys import DomainKey, ServerKey, TaskKey, list_key
from streamspider.health import KINDS, Activity
from streamspider.model import TaskHealth, TaskWarning

_FIELDS = ["started", "active", "settled", "seeding", "solo"]
_WARNINGS = "warnings:"
_TIMES = ("since", "until")


class Activities:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def of(self, ids: Sequence[str]) -> dict[str, Activity]:
        """Without their domains. A task that has not started has none."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False).hkeys(TaskKey.DRAINED)
            for task_id in ids:
                reads.hmget(TaskKey.TASK + task_id, _FIELDS)
            drained, *rows = reads.execute()
        closing, found = set(map(bytes.decode, drained)), {}
        for task_id, (started, active, settled, seeding, solo) in zip(ids, rows, strict=True):
            if started_at := moment(started):
                active_at = moment(active) or started_at
                settled_at = max(moment(settled) or active_at, active_at)
                flags = bool(seeding), bool(solo), task_id in closing
                found[task_id] = Activity(active_at, settled_at, *flags)
        return found

    def heard_at(self) -> datetime | None:
        """When any worker last asked for work."""
        with self._connection.commands() as redis:
            return moment(redis.hget(ServerKey.STATE, "last_call"))

    def queue_heads(self, queues: Sequence[str]) -> list[str]:
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for name in queues:
                reads.lindex(TaskKey.QUEUE + name, 0)
            return [head.decode() for head in reads.execute() if head]

    def some_domains(self, ids: Sequence[str], most: int) -> dict[str, list[str]]:
        """Of those on which each task has, or has had, work."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for task_id in ids:
                reads.hrandfield(DomainKey.TASK_DOMAINS + task_id, most)
            found = zip(ids, reads.execute(), strict=True)
        return {task: sorted(one.decode(errors="replace") for one in some) for task, some in found}

    def with_lists(self, task_id: str, domains: Sequence[str]) -> list[str]:
        """Those of the domains on which the task has requests queued."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for domain in domains:
                reads.exists(*(list_key(task_id, domain, priority) for priority in (HIGH, LOW)))
            return [domain for domain, has in zip(domains, reads.execute(), strict=True) if has]

    def tell(self, task_id: str, health: TaskHealth) -> None:
        """Emits `stuck` or `unstuck`, unless the last such event has said the same."""
        text = _as_json(health)
        self._connection.run("tasks/tell_health", id=task_id, state=health.state, health=text)

    def tell_verdict(self, task_id: str, health: TaskHealth) -> None:
        """Of a task that has ended. Its last event was written before anyone could judge it."""
        fields = sorted({_WARNINGS + one.kind for one in health.warnings})
        self._connection.run(
            "tasks/tell_verdict", id=task_id, health=_as_json(health), fields=fields
        )

    def warning_totals(self) -> dict[str, int]:
        """For each kind, how many tasks have ever ended with it."""
        with self._connection.commands() as redis:
            totals = redis.hmget(TaskKey.TOTALS, [_WARNINGS + kind for kind in KINDS])
        return {kind: int(total or 0) for kind, total in zip(KINDS, totals, strict=True)}

    def task_ids(self, offset: int, most: int) -> list[str]:
        with self._connection.commands() as redis:
            return [one.decode() for one in redis.zrange(TaskKey.TASKS, offset, offset + most - 1)]

    def told_stuck(self, ids: Sequence[str]) -> dict[str, bool]:
        """For those that have started, whether the last event on it has said that it is stuck."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for task_id in ids:
                reads.hmget(TaskKey.TASK + task_id, "started", "stuck")
            found = zip(ids, reads.execute(), strict=True)
        return {task_id: bool(stuck) for task_id, (started, stuck) in found if started}


def _as_json(health: TaskHealth) -> str:
    return json.dumps(asdict(health), default=datetime.isoformat)


def read_health(text: str) -> TaskHealth:
    fields = json.loads(text)
    fields["warnings"] = tuple(TaskWarning(**one) for one in fields["warnings"])
    fields |= {name: datetime.fromisoformat(fields[name]) for name in _TIMES if fields[name]}
    return TaskHealth(**fields)
