"""Repeating tasks that are made from a text, which users can replace while the task runs.

The text is the task's definition. Only its spider can read it. The task's id is `<kind>:<name>`,
and cancelling the task removes the definition and leaves the id free.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from streamspider.config.settings import TaskOptions
from streamspider.errors import ConflictError
from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import definition_keys
from streamspider.frontier.tasks.fields import SPIDER_COUNT, task_fields


class Definitions:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def save(
        self,
        task_id: str,
        text: str,
        *,
        seeds: Sequence[str],
        options: TaskOptions,
        every: str,
        timezone: str,
        replaces: int | None = None,
        outdated: Sequence[str] = (),
        note: str = "",
    ) -> int:
        """Returns the version in force. The same text again changes nothing.

        With `replaces`, raises ConflictError unless that version is in force; 0 means none.
        `outdated` names the spider's counts of earlier rounds that the new text makes void.
        `note` is shown with the task for as long as this text is in force.
        """
        texts, name, versions = definition_keys(task_id)
        saved, version = self._connection.run(
            "tasks/save_definition",
            id=task_id,
            text=text,
            texts=texts,
            name=name,
            versions=versions,
            seeds=seeds,
            fields=task_fields(options),
            every=every,
            timezone=timezone,
            replaces=replaces,
            note=note,
            outdated={
                "last_counts": outdated,
                "last_round": [SPIDER_COUNT + one for one in outdated],
            },
        )
        if not saved:
            raise ConflictError(_conflict(task_id, replaces, version))
        return int(version)

    def text(self, task_id: str) -> str | None:
        return self.texts([task_id]).get(task_id)

    def texts(self, task_ids: Sequence[str]) -> dict[str, str]:
        """The definitions in force, of those tasks that have one."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for task_id in task_ids:
                reads.hget(*definition_keys(task_id)[:2])
            found = zip(task_ids, reads.execute(), strict=True)
        return {task_id: text.decode() for task_id, text in found if text is not None}

    def versions(self, task_id: str) -> dict[int, str]:
        """The texts of the last versions, also of a task that was cancelled."""
        with self._connection.commands() as redis:
            kept = map(json.loads, redis.lrange(definition_keys(task_id)[2], 0, -1))
        return {one["version"]: one["text"] for one in kept}


def _conflict(task_id: str, replaces: int | None, in_force: int) -> str:
    kind, _, name = task_id.partition(":")
    if not replaces:
        return f"there is already a {kind} named {name}: edit it, or choose another name"
    if not in_force:
        return f"{name} has been removed meanwhile: to have it back, add it as a new {kind}"
    return f"someone has changed {name} meanwhile: open it again"
