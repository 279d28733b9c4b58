"""Redis's side of the overflow: which entries leave for SQL, and when they come back."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import DomainKey


@dataclass(frozen=True)
class Chunk:
    id: str
    task: str
    entries: Sequence[bytes]


@dataclass(frozen=True)
class Spent:
    chunks: Sequence[str]
    tasks: Sequence[str]


class Overflow:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def set_full(self, message: str) -> None:
        """While there is a message, no link is admitted."""
        self._connection.run("note", full=message)

    def has_staged(self) -> bool:
        with self._connection.commands() as redis:
            return bool(redis.exists(DomainKey.STAGED))

    def stage(self, task: str, cursor: str, keep: int) -> tuple[str, list[Chunk]]:
        """Cuts the task's lists of twice `keep` or more. Each chunk must then be committed."""
        prefix = secrets.token_hex(8)
        after, rows = self._connection.run(
            "both/spill_stage", task=task, cursor=cursor, keep=keep, prefix=prefix
        )
        return after.decode(), [Chunk(one.decode(), its.decode(), rest) for one, its, rest in rows]

    def commit(self, chunk: str) -> None:
        self._connection.run("both/spill_commit", chunk=chunk)

    def find_short(self, cursor: str, below: int) -> tuple[str, list[tuple[str, str]]]:
        """Spilled lists that have run short, each with its next chunk."""
        after, rows = self._connection.run("both/refill_find", cursor=cursor, below=below)
        return after.decode(), [(name.decode(), chunk.decode()) for name, chunk in rows]

    def refill(self, list_name: str, chunk: str, entries: Sequence[bytes]) -> None:
        self._connection.run("both/refill", entries, list=list_name, chunk=chunk)

    def spent(self, before: float) -> Spent:
        """Some of what SQL has not had to keep since `before`."""
        with self._connection.commands() as redis:
            found = redis.zrangebyscore(DomainKey.SPENT, 0, before * 1000, start=0, num=200)
        named = [one.decode().split(" ", 1) for one in found]
        return Spent(*([name for of, name in named if of == kind] for kind in ("chunk", "task")))

    def forget(self, spent: Spent) -> None:
        names = [f"chunk {one}" for one in spent.chunks] + [f"task {one}" for one in spent.tasks]
        with self._connection.commands() as redis:
            redis.zrem(DomainKey.SPENT, *names)
