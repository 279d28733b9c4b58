"""Compares a round with the rounds before it. Each round's counts begin with what is usual."""

from __future__ import annotations

from collections.abc import Iterator

from streamspider.health.evidence import FILLED, USUAL
from streamspider.health.wording import with_prefix
from streamspider.model import CHECKED, TaskStatus, TaskWarning
from streamspider.plugins import should_give_items

_FEWEST_USUAL = 10  # smaller counts vary too much
_FEWEST_EXPECTED = 3  # items in which a field would have been filled
_COMMON_PERCENT = 40  # a rarer field, such as a discount, may well be missing
_NEW_NORMAL = 10  # so many odd rounds in a row
_ODD_ROUNDS = "odd_rounds"


def expects_items(task: TaskStatus) -> bool:
    return should_give_items(task.spider) and CHECKED not in task.counts


def shortfalls(task: TaskStatus) -> Iterator[TaskWarning]:
    usual = with_prefix(task.counts, USUAL)
    what, count = _size(task)
    if (before := usual.get(what, 0)) >= _FEWEST_USUAL and 0 < count < before / 2:
        text = f"it gave {count:,} {what}, and earlier runs gave about {before:,}"
        yield TaskWarning("far_fewer", text)
    for field, percent in with_prefix(usual, FILLED).items():
        expected, filled = task.items * percent / 100, task.counts.get(FILLED + field, 0)
        if percent >= _COMMON_PERCENT and expected >= _FEWEST_EXPECTED and filled < expected / 4:
            yield TaskWarning(
                "empty_field",
                f'the field "{field}" is empty in {task.items - filled:,} of {task.items:,} items,'
                f" and earlier runs filled it in {percent}%",
            )


def usual_after(last: TaskStatus) -> dict[str, int]:
    """The counts that the round after this one begins with. An odd round sets no standard."""
    usual = with_prefix(last.counts, USUAL)
    what, count = _size(last)
    if last.state == "completed" and count:
        odd_rounds = usual.get(_ODD_ROUNDS, 0) + 1 if any(shortfalls(last)) else 0
        if 0 < odd_rounds < _NEW_NORMAL:
            usual[_ODD_ROUNDS] = odd_rounds
        else:
            # It falls at once and rises slowly, so that one rich round makes no other look poor.
            before = usual.get(what, count)
            usual = {what: min(count, before + (count - before + 3) // 4), **_common_fields(last)}
    return {USUAL + name: number for name, number in usual.items()}


def _size(task: TaskStatus) -> tuple[str, int]:
    return ("items", task.items) if expects_items(task) else ("pages", task.fetched)


def _common_fields(task: TaskStatus) -> dict[str, int]:
    filled = with_prefix(task.counts, FILLED).items() if expects_items(task) else ()
    percents = {FILLED + field: 100 * count // max(task.items, 1) for field, count in filled}
    return {name: percent for name, percent in percents.items() if percent >= _COMMON_PERCENT}
