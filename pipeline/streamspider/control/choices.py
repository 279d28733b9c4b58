"""The requests that a user's spider has made in vain, and what else a task has left out."""

from __future__ import annotations

from collections import Counter

from streamspider.model import DROPPED, LEFT_FOR_LATER, LEFT_OUT, SHELLS, TaskStatus
from streamspider.policy.subrequests import REFUSED, RENDERED, WARNED
from streamspider.render.auto import LEFT_PLAIN

_REASONS = 5
_KINDS = (
    (LEFT_OUT, "a request was left out"),
    (LEFT_FOR_LATER, "a page was left for a later look"),
    (DROPPED, "an item was dropped"),
    (REFUSED, "a rendered page's request was refused or failed"),
)


def shell_line(count_name: str) -> str:
    return f"a page is an empty shell, which scripts would fill; {count_name.removeprefix(SHELLS)}"


def choices(task: TaskStatus) -> list[str]:
    """A line for each reason, the most common first."""
    is_warned = task.health and any(one.kind == "shells" for one in task.health.warnings)
    lines = [
        f"{count:,} x {shell_line(name)}"
        for name, count in task.counts.items()
        if name.startswith(SHELLS) and count and not is_warned
    ]
    if rendered := task.counts.get(RENDERED):
        lines.append(f"{rendered:,} x a page was rendered")
    if warned := task.counts.get(WARNED):
        lines.append(f'{warned:,} x a rendered page may not be whole: see its field "warning"')
    if plain := task.counts.get(LEFT_PLAIN):
        lines.append(
            f"{plain:,} x a page gave little or nothing, and was not rendered, since that added"
            " nothing to others like it: --render always renders them all"
        )
    for prefix, what in _KINDS:
        counts = Counter({name: n for name, n in task.counts.items() if name.startswith(prefix)})
        for name, count in counts.most_common(_REASONS):
            lines.append(f"{count:,} x {what}: {name.removeprefix(prefix)}")
            del counts[name]
        if counts:
            lines.append(f"{counts.total():,} x {what} for another reason")
    return lines
