"""Which unfinished task a `crawl` command goes on with, or why it starts afresh."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from hashlib import blake2b

from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.model import CRAWL_PREFIX, Seed
from streamspider.submission import new_task_id

# These decide neither which URLs belong to the crawl nor what is kept of a page.
_MAY_CHANGE = ("delay", "retries", "connections", "background", "webhook")


def choose_task(backend: Backend, seeds: Sequence[Seed], options: TaskOptions) -> tuple[str, str]:
    """The task's id, and what to tell the user about the choice."""
    tasks, remark = backend.frontier.tasks, ""
    unfinished = [
        task
        for task in tasks.live()
        if task.id.startswith(CRAWL_PREFIX) and task.state in ("running", "paused")
    ]
    seeds_digest = _digest(seeds) if unfinished else ""
    choices = []
    for task in unfinished:
        if not (found := tasks.options(task.id)):
            continue
        before = found[0]
        its_seeds, _, its_store = tasks.origin(task.id).partition(" ")
        if its_seeds != seeds_digest and (
            its_seeds or not task.id.endswith(_ending(seeds, before))
        ):
            continue
        changed = _changed_flags(before, options)
        if fixed := [flag for name, flag in changed.items() if name not in _MAY_CHANGE]:
            remark = (
                f"Task {task.id} has these seeds, but is not resumed: another {', '.join(fixed)}"
                " would change which pages it fetches, or what it keeps of them."
            )
        elif its_store and task.fetched + task.failed and its_store != backend.store.name():
            remark = f"Task {task.id} is not resumed: its pages went to another store."
        else:
            choices.append((len(changed), task.id, ", ".join(changed.values())))
    if choices:
        _, task_id, flags = min(reversed(choices), key=lambda choice: choice[0])  # the newest
        return task_id, flags and f"The new {flags} applies to what is still to be fetched."
    return f"{CRAWL_PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S}{_ending(seeds, options)}", remark


def fresh_id() -> str:
    """For a task that resumes none, but that a later crawl can resume."""
    return new_task_id(CRAWL_PREFIX.removesuffix("-"))


def note_origin(backend: Backend, task_id: str, seeds: Sequence[Seed]) -> None:
    backend.frontier.tasks.note_origin(task_id, f"{_digest(seeds)} {backend.store.name()}")


def _changed_flags(before: TaskOptions, now: TaskOptions) -> dict[str, str]:
    return {
        name: "--header" if name == "headers" else f"--{name.replace('_', '-')}"
        for name in (field.name for field in fields(TaskOptions))
        if getattr(before, name) != getattr(now, name) and name not in ("pinned", "from_spider")
    }


def _ending(seeds: Sequence[Seed], options: TaskOptions) -> str:
    return "-" + _digest(seeds, json.dumps(replace(options, delay=0).changed()), size=4)


def _digest(seeds: Sequence[Seed], start: str = "", size: int = 16) -> str:
    digest = blake2b(start.encode(), digest_size=size)
    for seed in seeds:
        digest.update(repr(seed).encode())
    return digest.hexdigest()
