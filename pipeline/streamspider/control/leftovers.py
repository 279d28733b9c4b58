"""Tells the user of an ended task which of its secrets have to stay, and for how long."""

from __future__ import annotations

from itertools import islice

from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.credentials import has_login, is_secret_header, names_secret, secrets_of
from streamspider.frontier import Submitted, decode_seed
from streamspider.model import ROUND_MARK, Entry, TaskStatus
from streamspider.store.results import Results

_FAILURES_READ = 5000
_UNTIL_PRUNED = "for `retry`, until `prune` deletes it."


def leftovers(backend: Backend, task: TaskStatus) -> list[str]:
    """A task without failures cannot be retried, and so leaves none."""
    if not (task.finished_at and task.failed):
        return []
    kept = backend.frontier.kept_options.get(task.id)
    options = TaskOptions(**kept or backend.store.task_options(task.id) or {})
    remarks = []
    if kept and (flags := ", ".join(secrets_of(options))):
        how_long = "while the task repeats" if ROUND_MARK in task.id else "for ten minutes"
        remarks.append(f"Redis keeps {flags} {how_long}, for `retry`. Then give it again.")
        if not backend.location.redis:
            remarks.append(f"A copy may stay longer in {backend.location.folder / 'redis'}.")
    if options.code:
        remarks.append(f"The store keeps the spider's files with the task, {_UNTIL_PRUNED}")
    failures = islice(Results(backend.store).failed_entries(task.id), _FAILURES_READ)
    if any(_has_secret(decode_seed(text.encode())) for text in failures):
        remarks.append(f"A failed request is stored with its password or token, {_UNTIL_PRUNED}")
    return remarks


def _has_secret(failure: Submitted) -> bool:
    if not isinstance(failure, Entry):
        return False
    request = failure.request
    return (
        has_login(request.url)
        or any(is_secret_header(f"{name}: {value}") for name, value in request.headers.items())
        or names_secret(request.body.decode(errors="replace"))
    )
