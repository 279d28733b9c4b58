"""How a task has ended, in words."""

from __future__ import annotations

from collections import Counter

from streamspider.control.backend import Backend
from streamspider.model import DROPPED, LEFT_OUT, TaskStatus

_REASONS = 5


def headline(task: TaskStatus) -> str:
    extra = {"skipped": task.skipped, "items": task.items, "to go": task.pending}
    counts = "".join(f", {count:,} {name}" for name, count in extra.items() if count)
    state = task.state.capitalize() if task.finished_at else "Stopped"
    note = f" Ended early: {task.note}" if task.state == "completed" and task.note else ""
    return f"{state}: {task.fetched:,} fetched, {task.failed:,} failed{counts}.{note}"


def shortfalls(backend: Backend, task: TaskStatus) -> list[str]:
    """A line for each reason why the results may be fewer or poorer than expected."""
    from streamspider.store.results import Results  # SQLAlchemy is slow to import

    lines = [
        f"{group.count:,} x {group.error}, such as {group.example_url}"
        for group in Results(backend.store).failures(task.id, limit=10)
    ]
    if incomplete := task.counts.get("incomplete_items"):
        lines.append(f'{incomplete:,} x an item lacks part of its page: see its field "warning"')
    return lines + choices(task)


def choices(task: TaskStatus) -> list[str]:
    """What the spider has asked for in vain, or has dropped, the most common first."""
    lines = []
    for prefix, what in (LEFT_OUT, "a request was left out"), (DROPPED, "an item was dropped"):
        counts = Counter({name: n for name, n in task.counts.items() if name.startswith(prefix)})
        for name, count in counts.most_common(_REASONS):
            lines.append(f"{count:,} x {what}: {name.removeprefix(prefix)}")
            del counts[name]
        if counts:
            lines.append(f"{counts.total():,} x {what} for another reason")
    return lines
