"""The built-in completion actions: save a task's counts to SQL, then free its Redis keys."""

from __future__ import annotations

import time

from streamspider.frontier import Frontier
from streamspider.store.store import Store

_TIME_S = 0.1
_MOST = 20


def archive_finished(frontier: Frontier, store: Store) -> bool:
    """True if there is more to do."""
    tasks, deadline = frontier.tasks, time.monotonic() + _TIME_S
    finished = tasks.finished(_MOST)
    for task_id in finished:
        status, options = tasks.get(task_id), tasks.stored_options(task_id)
        if status and options is not None:
            store.save_task(status, options)
        while not tasks.free(task_id):
            if time.monotonic() > deadline:
                return True
        if time.monotonic() > deadline:
            return True
    return len(finished) == _MOST
