"""The requests that a user's spider has made in vain, and the items that it has dropped."""

from __future__ import annotations

from collections import Counter

from streamspider.model import DROPPED, LEFT_OUT, TaskStatus

_REASONS = 5


def choices(task: TaskStatus) -> list[str]:
    """A line for each reason, the most common first."""
    lines = []
    for prefix, what in (LEFT_OUT, "a request was left out"), (DROPPED, "an item was dropped"):
        counts = Counter({name: n for name, n in task.counts.items() if name.startswith(prefix)})
        for name, count in counts.most_common(_REASONS):
            lines.append(f"{count:,} x {what}: {name.removeprefix(prefix)}")
            del counts[name]
        if counts:
            lines.append(f"{counts.total():,} x {what} for another reason")
    return lines
