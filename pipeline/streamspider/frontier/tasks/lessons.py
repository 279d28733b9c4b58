"""The counts by which `--render auto` learns, for all workers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xxhash import xxh3_64_hexdigest

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import TaskKey

MOST_COUNTS = 100_000
_KEPT_S = 7 * 86400


@dataclass(frozen=True, slots=True)
class Lessons:
    """Those of one task, since the next may select other things. A site's rounds share."""

    connection: Connection
    owner: str

    def counts(self, names: Sequence[str]) -> list[int]:
        with self.connection.commands() as redis:
            found = redis.hmget(TaskKey.LESSONS + self.owner, [*map(_field, names)])
        return [int(count or 0) for count in found]

    def add(self, name: str) -> None:
        self.connection.run(
            "tasks/learn", owner=self.owner, field=_field(name), most=MOST_COUNTS, seconds=_KEPT_S
        )


def _field(name: str) -> str:
    return xxh3_64_hexdigest(name.encode(errors="replace"))
