"""The built-in completion actions: save a task's counts to SQL, then free its Redis keys."""

from __future__ import annotations

import time

from streamspider.config.settings import TaskOptions
from streamspider.control.credentials import without_secrets
from streamspider.frontier import Frontier
from streamspider.model import Json, TaskStatus
from streamspider.store.store import Store

_TIME_S = 0.1
_MOST = 20
_MAY_BE_SECRET = ("headers", "arguments", "webhook")


def archive_finished(frontier: Frontier, store: Store) -> bool:
    """True if there is more to do."""
    tasks, deadline = frontier.tasks, time.monotonic() + _TIME_S
    finished = tasks.finished(_MOST)
    for task_id in finished:
        status, options = tasks.get(task_id), tasks.stored_options(task_id)
        if status and options is not None:
            unfetched = frontier.left_out.of_ended(status, options.get("scope") == "any")
            stored = _for_store(frontier, status, options)
            store.save_task(status, stored, unfetched, tasks.first_seeds(task_id))
            if status.health:
                frontier.activities.tell_verdict(task_id, status.health)
        while not tasks.free(task_id):
            if time.monotonic() > deadline:
                return True
        if time.monotonic() > deadline:
            return True
    return len(finished) == _MOST


def _for_store(frontier: Frontier, task: TaskStatus, options: Json) -> Json:
    """Without secrets. What a retry would need is put by, if there is a failure to retry."""
    stored = dict(options)
    sensitive = {name: stored.pop(name) for name in _MAY_BE_SECRET if name in stored}
    public = without_secrets(TaskOptions(**sensitive))
    if sensitive:
        frontier.kept_options.keep(task.id, options if task.failed and public.withheld else None)
    if task.failed and "code" in options:
        stored["kept_code"] = frontier.code.get(options["code"]) or ""
    return stored | public.changed()
