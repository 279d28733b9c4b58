"""Warns those who wait for a task that is stuck, or that no job will run."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamspider.control.health import with_health
from streamspider.health import described
from streamspider.model import TaskStatus
from streamspider.plugins import PLUGINS, RESERVED_NAMES

if TYPE_CHECKING:
    from streamspider.frontier import Frontier

_LOOK_EVERY_S = 0.5
_GRACE_S = 3.0  # a `run` that was started a moment ago has yet to say so
_SOLO_GRACE_S = 60.0  # `crawl` never says so

log = logging.getLogger(__name__)


class NoJobWarning:
    """Given once, and again only after a job has come and gone."""

    def __init__(self) -> None:
        self._absent_since: float | None = None
        self._look_at, self._said = 0.0, False

    def look(self, frontier: Frontier, task: str, last_chance: bool = False) -> None:
        now = time.monotonic()
        if now < self._look_at and not last_chance:
            return
        self._look_at = now + _LOOK_EVERY_S
        if frontier.job.status().state != "stopped" or frontier.overview.workers():
            self._absent_since, self._said = None, False
            return
        since = self._absent_since = self._absent_since or now
        grace = _SOLO_GRACE_S if frontier.tasks.is_solo(task) else 0 if last_chance else _GRACE_S
        if not self._said and now - since >= grace:
            self._said = True
            log.warning("No job is running, so task %s waits: start `streamspider run`.", task)


class StuckWarning:
    """Given each time that a task gets stuck while a job is running."""

    def __init__(self) -> None:
        self._look_at, self._said = time.monotonic() + _GRACE_S, False

    def look(self, frontier: Frontier, task: TaskStatus) -> None:
        if time.monotonic() < self._look_at:
            return
        self._look_at = time.monotonic() + _GRACE_S
        health = with_health(frontier, [task])[0].health
        is_stuck = health and health.state == "stuck" and frontier.overview.workers()
        if health and is_stuck and not self._said:
            log.warning("Task %s is %s.", task.id, described(health))
        self._said = bool(is_stuck)


def missing_spiders(frontier: Frontier, waiting: Sequence[tuple[str, str]]) -> list[str]:
    """A warning for each spider that the job lacks. `waiting` has task ids and their spiders."""
    job = frontier.job.status()
    if job.state == "starting":
        return []
    which = "the job" if job.state == "running" else "the next job"
    has = job.spiders or frontier.tasks.published_spiders()  # all that a released job has left
    first_of_each = {spider: task for task, spider in reversed(waiting)}
    warnings = []
    for spider, task in first_of_each.items():
        options = None if spider in RESERVED_NAMES else frontier.kept_options.get(task)
        if options is None or frontier.tasks.is_solo(task):
            continue
        if options.get("code"):
            if not job.accepts_code:
                warnings.append(
                    f"task {task} came with its spider's file: start {which} with --accept-code"
                )
        elif spider not in (*PLUGINS, *has):
            warnings.append(
                f'task {task} waits for the spider "{spider}": '
                f"start {which} with it in --spiders DIR, or cancel the task"
            )
    return warnings
