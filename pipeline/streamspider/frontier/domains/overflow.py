"""Redis's side of the overflow: which entries leave for SQL, and when they come back."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from streamspider.frontier.connection import Connection


@dataclass(frozen=True)
class Chunk:
    id: str
    task: str
    entries: Sequence[bytes]


@dataclass(frozen=True)
class Memory:
    used: int
    limit: int  # maxmemory; 0 if there is none


class Overflow:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def memory(self) -> Memory:
        info = self.connection.info("memory")
        used = info["used_memory"] - info.get("mem_not_counted_for_evict", 0)
        return Memory(used, info.get("maxmemory", 0))

    def set_full(self, message: str) -> None:
        """While there is a message, no link is admitted."""
        self.connection.run("mark", full=message)

    def task_ids(self) -> list[str]:
        with self.connection.commands() as redis:
            return [one.decode() for one in redis.zrange("spider:tasks", 0, -1)]

    def has_staged(self) -> bool:
        with self.connection.commands() as redis:
            return bool(redis.exists("spider:staged"))

    def stage(self, task: str, cursor: str, keep: int) -> tuple[str, list[Chunk]]:
        """Cuts the task's lists of twice `keep` or more. Each chunk must then be committed."""
        prefix = secrets.token_hex(8)
        after, rows = self.connection.run(
            "spill_stage", task=task, cursor=cursor, keep=keep, prefix=prefix
        )
        return after.decode(), [Chunk(one.decode(), its.decode(), rest) for one, its, rest in rows]

    def commit(self, chunk: str) -> None:
        self.connection.run("spill_commit", chunk=chunk)

    def find_short(self, cursor: str, below: int) -> tuple[str, list[tuple[str, str]]]:
        """Spilled lists that have run short, each with its next chunk."""
        after, rows = self.connection.run("refill_find", cursor=cursor, below=below)
        return after.decode(), [(name.decode(), chunk.decode()) for name, chunk in rows]

    def refill(self, list_name: str, chunk: str, entries: Sequence[bytes]) -> None:
        self.connection.run("refill", entries, list=list_name, chunk=chunk)

    def spent(self, before: float) -> list[str]:
        """`chunk <id>` and `task <id>`: what SQL has not had to keep since `before`."""
        with self.connection.commands() as redis:
            found = redis.zrangebyscore("spider:spent", 0, before * 1000, start=0, num=200)
        return [one.decode() for one in found]

    def forget(self, spent: Sequence[str]) -> None:
        with self.connection.commands() as redis:
            redis.zrem("spider:spent", *spent)
