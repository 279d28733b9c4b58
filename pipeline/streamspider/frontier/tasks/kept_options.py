"""Options with their secrets, where Redis still has them after a task has ended."""

from __future__ import annotations

import json
from typing import Any

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import TaskKey
from streamspider.model import ROUND_MARK, Json


class KeptOptions:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def keep(self, task_id: str, options: Json | None) -> None:
        """These alone stay in the ended task's hash, which expires ten minutes later."""
        self._connection.run("tasks/keep_options", id=task_id, kept=options and json.dumps(options))

    def get(self, task_id: str) -> dict[str, Any] | None:
        """A repeating task has them for all its rounds, until it is cancelled."""
        with self._connection.commands() as redis:
            live, kept = redis.hmget(TaskKey.TASK + task_id, "options", "kept_options")
            fields = redis.hget(TaskKey.SCHEDULE + task_id.partition(ROUND_MARK)[0], "fields")
        text = live or kept or (fields and json.loads(fields)["options"])
        return dict(json.loads(text)) if text else None
