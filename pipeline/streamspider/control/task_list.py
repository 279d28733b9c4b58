"""Pages of a crawl's tasks. Only the tasks on a page are read in full, however many there are."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from streamspider.control.backend import Backend
from streamspider.control.health import with_health
from streamspider.model import DEFAULT_TASK, TaskStatus

MOST_COUNTED = 10_000  # finished tasks
_MOST_RANKED = 200  # started tasks that are put in order by their health
_MOST_UNARCHIVED = 1000


class TaskPage(NamedTuple):
    tasks: list[TaskStatus]
    more: int  # how many follow


class TaskList:
    """A moment's view of the tasks. `name` is a part of their ids, in any letter case."""

    def __init__(self, backend: Backend, name: str = "") -> None:
        self._backend, self._frontier, self._name = backend, backend.frontier, name
        # Before the store is read, so that a task that finishes meanwhile is not missed.
        self.briefs = self._frontier.tasks.briefs()
        self._named = [one for one in self.briefs if name.lower() in one.id.lower()]

    @cached_property
    def queues(self) -> dict[str, list[str]]:
        queues = self._frontier.queues
        return {name: queues.task_ids(name) for name in queues.names()}

    @property
    def paused(self) -> list[str]:
        """Those that hold work on domains."""
        return [one.id for one in self.briefs if one.state == "paused" and one.has_started]

    def unfinished(self, most: int | None = None, offset: int = 0) -> TaskPage:
        """The stuck ones, the others that have started, then the waiting ones in their order."""
        shown = [one for one in self._named if not one.has_ended and self._is_shown(one.id)]
        if most == 0:
            return TaskPage([], len(shown))
        places = {id: place for ids in self.queues.values() for place, id in enumerate(ids)}
        started = [one.id for one in shown if one.has_started]
        waiting = [one.id for one in shown if not one.has_started]
        waiting.sort(key=lambda id: places.get(id, 0))
        ranked = sorted(self.read(started[:_MOST_RANKED]), key=_gravity)
        end = len(shown) if most is None else offset + most
        rest = started[_MOST_RANKED:] + waiting
        others = rest[max(offset - len(ranked), 0) : max(end - len(ranked), 0)]
        return TaskPage(ranked[offset:end] + self.read(others), max(len(shown) - end, 0))

    def finished(self, most: int, before: TaskStatus | None = None) -> TaskPage:
        """The last to end first. The count of those that follow stops at `MOST_COUNTED`."""
        from streamspider.store.ended_tasks import EndedTasks

        stored = EndedTasks(self._backend.store.database, self._name, before)
        fresh = [one for one in self._just_ended() if not before or _end(one) < _end(before)]
        found = {one.id: one for one in (*stored.latest(most), *fresh)}
        tasks = sorted(found.values(), key=_end, reverse=True)[:most]
        total = len(fresh) + stored.count(MOST_COUNTED + most, but=[one.id for one in fresh])
        return TaskPage(tasks, min(max(total - len(tasks), 0), MOST_COUNTED))

    def last_rounds(self, most: int) -> list[TaskStatus]:
        """Of the first repeating tasks that are no sites."""
        from streamspider.store.ended_tasks import EndedTasks

        repeats = self._frontier.schedules.listing() if most else []
        named = [one for one in repeats if not one.site and self._name.lower() in one.id.lower()]
        ids = [one.round for one in named[:most] if one.round]
        live = self.read(ids)
        archived = list(set(ids) - {one.id for one in live})
        return live + EndedTasks(self._backend.store.database).with_ids(archived)

    def unarchived(self, most: int) -> TaskPage:
        """What is known of finished tasks while the store cannot be read."""
        tasks = sorted(self._just_ended(), key=_end, reverse=True)
        return TaskPage(tasks[:most], max(len(tasks) - most, 0))

    def _just_ended(self) -> list[TaskStatus]:
        """Those that Redis still holds. The store may not have them yet."""
        return self.read([one.id for one in self._named if one.has_ended][-_MOST_UNARCHIVED:])

    def read(self, ids: Sequence[str]) -> list[TaskStatus]:
        return with_health(self._frontier, self._frontier.tasks.many(ids))

    def _is_shown(self, task_id: str) -> bool:
        task = self._frontier.tasks.get(task_id) if task_id == DEFAULT_TASK else None
        return task is None or is_in_use(task)


def is_in_use(task: TaskStatus) -> bool:
    """The task `default` is left out until something has been pushed to it."""
    return task.id != DEFAULT_TASK or bool(task.fetched + task.failed + task.skipped + task.pending)


def _gravity(task: TaskStatus) -> tuple[bool, bool]:
    health = task.health
    return not (health and health.state == "stuck"), not (health and health.warnings)


def _end(task: TaskStatus) -> tuple[datetime, str]:
    return task.finished_at or task.submitted_at, task.id
