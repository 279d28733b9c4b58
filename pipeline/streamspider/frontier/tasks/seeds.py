"""A started task's seeds, on their way from its own list to the lists of their domains."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

from streamspider.frontier.connection import Connection
from streamspider.frontier.domains import simple_seeds
from streamspider.frontier.domains.entries import for_script
from streamspider.frontier.keys import TaskKey
from streamspider.frontier.tasks.fields import Stages, stages_field
from streamspider.frontier.tasks.seed_codec import Submitted, decode_seed
from streamspider.model import NewEntry, Seed

_MOST_SEEDS = 500
_MOST_ENTRIES = 1000  # per call, as Redis serves nobody else meanwhile
_MOST_BYTES = 256 * 1024


@dataclass
class Admitted:
    """What some seeds came to."""

    seeds: int = 0
    entries: list[NewEntry] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)  # keys of the seeds stored as failures
    seen: list[int] = field(default_factory=list)  # keys that the task is not to fetch
    marks: list[str] = field(default_factory=list)  # to add to its scope
    simple: Sequence[simple_seeds.SimpleSeed] = ()  # in place of entries


class Waiting(NamedTuple):
    """A task whose seeds are to be admitted."""

    solo: bool
    submitted: int  # in milliseconds


class Seeds:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def waiting_tasks(self) -> Sequence[str]:
        """Started tasks that still have seeds to admit."""
        with self._connection.commands() as redis:
            return [one.decode() for one in redis.smembers(TaskKey.SEEDING)]

    def waiting(self, task: str) -> Waiting | None:
        """None unless the task is running, and still has seeds to admit."""
        with self._connection.commands() as redis:
            state, seeding, solo, submitted = redis.hmget(
                TaskKey.TASK + task, "state", "seeding", "solo", "submitted"
            )
        return Waiting(bool(solo), int(submitted)) if seeding and state == b"running" else None

    def first_urls(self, tasks: Sequence[str]) -> dict[str, str]:
        """For each task that has seeds to admit, the URL of the next, or "" if that has none."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for task in tasks:
                reads.lindex(TaskKey.SEEDS + task, 0)
            found = zip(tasks, reads.execute(), strict=True)
        seeds = {task: decode_seed(text) for task, text in found if text}
        return {task: seed.url if isinstance(seed, Seed) else "" for task, seed in seeds.items()}

    def next(self, task: str) -> tuple[int, list[Submitted]]:
        """How many were admitted so far, and some of those that follow."""
        with self._connection.commands() as redis:
            offset = int(redis.hget(TaskKey.TASK + task, "seeded") or 0)
            texts = redis.lrange(TaskKey.SEEDS + task, 0, _MOST_SEEDS - 1)
        fitting = bisect(list(accumulate(map(len, texts))), _MOST_BYTES)
        return offset, list(map(decode_seed, texts[: fitting + 1]))

    def admit(self, task: str, offset: int, admitted: Admitted, stages: Stages) -> None:
        """Does nothing if the seeds at `offset` were admitted meanwhile.

        Many entries take several calls, of which the last takes the seeds. If they are admitted
        again after a crash, the entries that were queued before are known by their keys.
        """
        entries = admitted.entries
        if len(entries) > _MOST_ENTRIES:
            known = [one for one in entries if not one.even_if_seen]
            for at in range(0, len(known), _MOST_ENTRIES):
                self._admit(task, offset, Admitted(0, known[at : at + _MOST_ENTRIES]), stages)
            entries = [one for one in entries if one.even_if_seen]
        self._admit(task, offset, replace(admitted, entries=entries), stages)

    def _admit(self, task: str, offset: int, admitted: Admitted, stages: Stages) -> None:
        simple = admitted.simple and simple_seeds.for_script(admitted.simple, next(iter(stages)))
        self._connection.run(
            "both/admit_seeds",
            task=task,
            offset=offset,
            taken=admitted.seeds,
            entries=list(map(for_script, admitted.entries)),
            simple=simple or None,
            failed=list(map(str, admitted.failed)),
            seen=list(map(str, admitted.seen)),
            marks=admitted.marks,
            stages=stages_field(stages),
        )
