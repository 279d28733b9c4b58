"""The director's part in health: events for stuck tasks, and what a round is compared with."""

from __future__ import annotations

from collections.abc import Mapping

from streamspider.control.health import with_health
from streamspider.frontier import Frontier, RepeatingTask
from streamspider.health import usual_after
from streamspider.plugins import hook
from streamspider.store.store import Store

_TASKS_PER_STEP = 200


class StuckTasks:
    """Goes round the tasks a slice at a time, so that a step costs the same with any number."""

    def __init__(self, frontier: Frontier, only_task: str | None) -> None:
        self._frontier, self._only_task = frontier, only_task
        self._offset = 0

    def step(self) -> None:
        frontier, activities = self._frontier, self._frontier.activities
        told = activities.told_stuck(self._next_ids())
        for task in with_health(frontier, frontier.tasks.many(list(told))):
            if task.health and (task.health.state == "stuck") != told[task.id]:
                activities.tell(task.id, task.health)

    def _next_ids(self) -> list[str]:
        if self._only_task:
            return [self._only_task]
        ids = self._frontier.activities.task_ids(self._offset, _TASKS_PER_STEP)
        self._offset = self._offset + len(ids) if len(ids) == _TASKS_PER_STEP else 0
        return ids


def carried_counts(
    frontier: Frontier, store: Store, repeat: RepeatingTask
) -> Mapping[str, int] | None:
    """What its next round takes over. None while the last one is unfinished."""
    if carry := hook(repeat.spider, "carry_counts"):
        return dict(carry(repeat))
    if repeat.watch or not repeat.round:  # a watch compares its looks by itself
        return {}
    last = frontier.tasks.get(repeat.round) or store.task(repeat.round)
    if last is None:  # pruned
        return {}
    return usual_after(last) if last.finished_at else None
