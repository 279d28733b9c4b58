"""Named queues, each of which runs one task at a time."""

from __future__ import annotations

from streamspider.errors import UnknownNameError
from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import TaskKey
from streamspider.model import DEFAULT_QUEUE


class Queues:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, name: str) -> None:
        with self._connection.commands() as redis:
            redis.sadd(TaskKey.QUEUES, name)

    def names(self) -> list[str]:
        with self._connection.commands() as redis:
            return sorted({DEFAULT_QUEUE, *map(bytes.decode, redis.smembers(TaskKey.QUEUES))})

    def check(self, name: str) -> None:
        if name not in (names := self.names()):
            raise UnknownNameError(
                f"there is no queue {name!r} (there are: {', '.join(names)}): "
                "make it with `streamspider queue add`"
            )

    def first_waiting(self, name: str) -> str | None:
        """The task that no waiting one stands before."""
        with self._connection.commands() as redis:
            ids = map(bytes.decode, redis.lrange(TaskKey.QUEUE + name, 0, 1))
            return next(
                (one for one in ids if not redis.hexists(TaskKey.TASK + one, "started")), None
            )

    def task_ids(self, name: str) -> list[str]:
        """In the order in which they will run."""
        self.check(name)
        with self._connection.commands() as redis:
            return [one.decode() for one in redis.lrange(TaskKey.QUEUE + name, 0, -1)]
