"""Lets one look of a watch run at a time, and ends it with its changes recorded."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from functools import lru_cache, partial

from streamspider.frontier import Drained, Frontier
from streamspider.model import WARNING
from streamspider.parse.robots import Robots
from streamspider.parse.urls import origin_of
from streamspider.policy.robots import DISALLOWED, robots_refusal
from streamspider.store.store import Store
from streamspider.store.watches.look import begin_look
from streamspider.store.watches.managing import last_begun
from streamspider.store.watches.state import Progress
from streamspider.watch.store import closing
from streamspider.worker.context import TaskContext

_ORIGINS = 100
_TIME_S = 0.1  # per step of the director
_OUSTED = (
    "the look's changes may not be recorded, since its watch was removed or another job has begun "
    "a look at it"
)


def begin(frontier: Frontier, store: Store, task: TaskContext) -> str:
    """Why the look must wait, if it must."""
    setup, tasks = task.look, frontier.tasks
    assert setup
    other = last_begun(store.database, setup.name)
    if other == task.id:
        return ""
    waits = f"task {task.id} waits for {other}, an unfinished look of the watch {setup.name}"
    if other and (status := tasks.get(other)) and not status.finished_at:
        if status.state == "paused" and tasks.is_solo(other):  # a `crawl` that was not resumed
            tasks.control("cancel", other)
        return waits
    progress = Progress(setup.reach, setup.comparing_digest, bool(task.options.retry_of))
    progress.is_adaptive = task.options.revisit == "adaptive"
    progress.packs = task.options.spider == "pages"
    if window := task.options.recheck:
        progress.rolling = {
            "spider": task.options.spider,
            "site": task.options.site,
            "window": window,
        }
    work = partial(begin_look, name=setup.name, task=task.id, progress=progress, after=other)
    return "" if store.database.transact(work) else waits


def close_some(
    frontier: Frontier, store: Store, waiting: list[Drained], is_ours: Callable[[str], bool]
) -> bool:
    """True if there is more to do. The order is random, so that no look holds up another."""
    deadline = time.monotonic() + _TIME_S
    random.shuffle(waiting)
    return any(
        _close(frontier, store, task, is_ours, deadline) or time.monotonic() > deadline
        for task in waiting
    )


def _forbidden_by(frontier: Frontier) -> Callable[[str], bool]:
    @lru_cache(_ORIGINS)
    def robots_of(origin: str) -> Robots:
        return Robots.parse(frontier.origins.get(origin).robots or b"", frontier.tasks.user_agent())

    return lambda url: robots_refusal(robots_of(origin_of(url)), url) == DISALLOWED


def _close(
    frontier: Frontier, store: Store, task: Drained, is_ours: Callable[[str], bool], deadline: float
) -> bool:
    work = partial(
        closing.step, task.watch, task.id, task.drain, task.is_cut_short, _forbidden_by(frontier)
    )
    while (found := store.database.transact(work)) == closing.Next():
        if time.monotonic() > deadline:
            return True
    if found is None:  # its watch has been removed, or is in the store of another job
        if is_ours(task.id):
            frontier.drained.end(task, {WARNING + _OUSTED: 1})
    elif found.entries is not None:
        frontier.drained.reopen(task, found.entries)
    else:
        frontier.drained.end(task, found.counts or {})
    return False
