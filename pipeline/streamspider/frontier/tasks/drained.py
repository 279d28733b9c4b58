"""Tasks that have run out of pages, and wait for the director before they end."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import TaskKey
from streamspider.frontier.tasks.fields import SPIDER_COUNT


class Drained(NamedTuple):
    id: str
    watch: str
    drain: int  # counts the times that it has run out
    is_cut_short: bool  # cancelled, stopped or out of budget


class DrainedTasks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def waiting(self) -> list[Drained]:
        with self._connection.commands() as redis:
            found = redis.hgetall(TaskKey.DRAINED)
        rows = ((task.decode(), *text.decode().split(" ")) for task, text in found.items())
        return [
            Drained(task, watch, int(drain), how != "whole") for task, watch, drain, how in rows
        ]

    def reopen(self, task: Drained, entries: Sequence[str]) -> None:
        """It goes on with these entries. Like `end`, this does nothing if it is late."""
        self._connection.run("tasks/after_drain", id=task.id, drain=task.drain, entries=entries)

    def end(self, task: Drained, counts: Mapping[str, int]) -> None:
        fields = {SPIDER_COUNT + name: count for name, count in counts.items()}
        self._connection.run("tasks/after_drain", id=task.id, drain=task.drain, counts=fields)
