"""How a task has ended, in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamspider.control.choices import choices
from streamspider.model import TaskStatus

if TYPE_CHECKING:
    from streamspider.store.results import FailureGroup

SHOWN_FAILURES = 10


def headline(task: TaskStatus) -> str:
    extra = {"skipped": task.skipped, "items": task.items, "to go": task.to_go}
    counts = "".join(f", {count:,} {name}" for name, count in extra.items() if count)
    state = task.state.capitalize() if task.finished_at else "Stopped"
    note = f" Ended early: {task.note}" if task.state == "completed" and task.note else ""
    return (
        f"{state}: {task.fetched:,} fetched, {task.failed:,} failed{counts}.{note}{_changes(task)}"
    )


def _changes(task: TaskStatus) -> str:
    counts = {name: task.counts.get(name, 0) for name in ("new", "changed", "gone", "unchanged")}
    if not any(counts.values()):
        return ""
    return f" Watch: {', '.join(f'{count:,} {name}' for name, count in counts.items())}."


def shortfalls(task: TaskStatus, failures: Sequence[FailureGroup]) -> list[str]:
    """A line for each reason why the results may be fewer or poorer than expected."""
    lines = [
        f"{group.count:,} x {group.error}, such as {group.example_url}"
        for group in failures[:SHOWN_FAILURES]
    ]
    if incomplete := task.counts.get("incomplete_items"):
        lines.append(f'{incomplete:,} x an item lacks part of its page: see its field "warning"')
    return lines + choices(task) + warning_lines(task)


def warning_lines(task: TaskStatus) -> list[str]:
    return [f"Warning: {one.text}" for one in task.health.warnings] if task.health else []


def exit_status(task: TaskStatus, strict: bool) -> int:
    """Of a command that has waited for the task."""
    has_warnings = task.health and task.health.warnings
    return 1 if task.state != "completed" or (strict and has_warnings) else 0


def has_worked(task: TaskStatus) -> bool:
    return task.state == "completed" and not (task.health and task.health.failed)
