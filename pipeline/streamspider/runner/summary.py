"""How a task has ended, in words."""

from __future__ import annotations

from streamspider.control.backend import Backend
from streamspider.control.choices import choices
from streamspider.model import TaskStatus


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
