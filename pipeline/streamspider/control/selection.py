"""Tells results that are rightly empty from a mistyped stage or a lost store."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress

from streamspider.control.backend import Backend
from streamspider.errors import RedisUnavailableError, UnknownNameError
from streamspider.model import TaskStatus
from streamspider.store.results import Results


def check_not_lost(backend: Backend, has_redis: bool) -> None:
    """Redis knows whether a crawl wrote to another store at this address."""
    store = backend.store
    is_missing = store.database.file and not store.database.file.path.exists()
    if has_redis and (is_missing or Results(store).is_empty()):
        with suppress(RedisUnavailableError):
            store.compare(backend.frontier.notes)
    if is_missing and not has_redis and not backend.creates:
        raise UnknownNameError(
            f"there is no store at {store.database.address}: it has been deleted or moved,"
            " or nothing has been crawled yet"
        )


def check_stage(
    results: Results, task: str | None, stage: str, tasks: Callable[[], Iterable[TaskStatus]]
) -> None:
    """A stage that no page has reached yet is known only to its task."""
    if results.has_stage(task, stage):
        return
    names = [one.name for status in tasks() for one in status.stages]
    if stage not in names:
        known = ", ".join(dict.fromkeys([*names, *results.stages(task)]))
        hint = f"choose from {known}" if known else "nothing has been crawled yet"
        raise UnknownNameError(f"there is no stage {stage!r}: {hint}")
