"""Whether a task's results can be trusted, judged by its counts alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from streamspider.health.evidence import BLANK_ITEMS, FAILED_WALLS, FILES, RAISED, WALLS
from streamspider.health.usual import expects_items, shortfalls
from streamspider.health.wording import noted_warnings, with_prefix
from streamspider.model import (
    CHECKED,
    DROPPED,
    LEFT_FOR_LATER,
    SHELLS,
    StageStatus,
    TaskHealth,
    TaskStatus,
    TaskWarning,
)
from streamspider.plugins import PLUGINS, hook

# So many pages must go wrong before "most" means anything. A site's quiet round reads little but
# its dead links, and the first pages of a running task may not be typical.
_FEWEST, FEWEST_OF_SITE, _FEWEST_SO_FAR = 3, 5, 10

KINDS = (
    "stage_raised",
    "shells",
    "walls",
    "pages_failed",
    "no_pages",
    "no_items",
    "empty_field",
    "far_fewer",
    "noted",
    *(kind for plugin in PLUGINS.values() for kind in plugin.warning_kinds),
)


def judged(task: TaskStatus) -> TaskStatus:
    """With stages that agree with its state, and with its health if it has ended."""
    if task.state == "queued":
        return task
    task = replace(task, stages=tuple(_as_shown(stage, task) for stage in task.stages))
    if task.finished_at is None:
        return task
    warnings = warnings_of(task)
    if not warnings:
        return replace(task, health=TaskHealth("ended"))
    health = TaskHealth("warnings", warnings[0].text, warnings=warnings, failed=_has_failed(task))
    return replace(task, health=health)


def warnings_of(task: TaskStatus) -> tuple[TaskWarning, ...]:
    """The gravest first. What is lacking is judged only once the task has completed."""
    found = [*_of_stages(task), *_of_pages(task)]
    if task.state == "completed":
        found += _of_items(task)
        found += shortfalls(task)
        if of_plugin := hook(task.spider, "warnings"):
            found += of_plugin(task)
    found += (TaskWarning("noted", text) for text in noted_warnings(task.counts))
    return tuple(found)


def _as_shown(stage: StageStatus, task: TaskStatus) -> StageStatus:
    if task.state in ("completed", "cancelled"):
        state = "completed" if stage.state == "completed" else task.state
        return replace(stage, state=state, uncrawled=0)
    is_paused = task.state == "paused" and stage.state == "running"
    state_now = "paused" if is_paused else stage.state
    return replace(stage, state=state_now, uncrawled=min(stage.uncrawled, task.to_go))


def _has_failed(task: TaskStatus) -> bool:
    is_broken = any(_always_raised(stage, task) for stage in task.stages) and not task.items
    got_no_answer = not task.fetched and _fetched_nothing(task)
    return task.state == "completed" and (is_broken or got_no_answer)


def _fetched_nothing(task: TaskStatus) -> bool:
    """A redirect is no page, unless a spider has made an item of it."""
    if with_prefix(task.counts, LEFT_FOR_LATER):
        return False
    return not (task.fetched and (task.items or _pages_read(task)))


def _pages_read(task: TaskStatus) -> int:
    """`fetched` includes redirects, which would hide that all their targets have failed."""
    if any(stage.unread for stage in task.stages):
        return sum(stage.crawled - stage.unread for stage in task.stages)
    return task.fetched


def _always_raised(stage: StageStatus, task: TaskStatus) -> bool:
    return RAISED + stage.name in task.counts and stage.crawled == stage.unread


def _fewest(task: TaskStatus) -> int:
    if task.state != "completed":
        return _FEWEST_SO_FAR
    return FEWEST_OF_SITE if task.site else _FEWEST


def _of_stages(task: TaskStatus) -> Iterator[TaskWarning]:
    for stage in task.stages:
        raised, read = task.counts.get(RAISED + stage.name, 0), stage.crawled - stage.unread
        is_final = task.state == "completed" and _always_raised(stage, task)
        if is_final or (raised > read and raised >= _fewest(task)):
            pages = _share(raised, raised + read)
            yield TaskWarning("stage_raised", f'the stage "{stage.name}" raised on {pages}')


def _of_pages(task: TaskStatus) -> Iterator[TaskWarning]:
    counts, fewest = task.counts, _fewest(task)
    pages, walls = _pages_read(task) + task.failed, with_prefix(counts, WALLS)
    shells = max(walls.pop("empty", 0), sum(with_prefix(counts, SHELLS).values()))
    is_final = task.state == "completed"

    def are_most(count: int) -> bool:
        return (count >= fewest and count > pages / 2) or (is_final and count >= pages > 0)

    if are_most(shells):
        advice = "".join(f"; {text}" for text in with_prefix(counts, SHELLS))
        yield TaskWarning("shells", f"an empty shell came for {_share(shells, pages)}{advice}")
    if are_most(walled := sum(walls.values())):
        kinds = ", ".join(sorted(walls, key=lambda kind: -walls[kind]))
        yield TaskWarning(
            "walls", f"a wall or stub came in place of {_share(walled, pages)} ({kinds})"
        )
    if CHECKED in counts and not _fetched_nothing(task):
        return  # failed pages are what it looks for
    lost = task.failed + shells + walled - counts.get(FAILED_WALLS, 0)
    if are_most(task.failed):
        yield TaskWarning("pages_failed", f"{_share(task.failed, pages)} failed")
    elif is_final and _fetched_nothing(task):
        yield TaskWarning("no_pages", "no page was fetched")
    elif are_most(lost) and not are_most(max(shells, walled)):
        text = f"{_share(lost, pages)} failed, or were walls or empty shells"
        yield TaskWarning("pages_failed", text)


def _of_items(task: TaskStatus) -> Iterator[TaskWarning]:
    if not expects_items(task):
        return
    if not (task.items or _fetched_nothing(task)) and FILES not in task.counts:
        dropped = sum(with_prefix(task.counts, DROPPED).values())
        beside = f", but for {dropped:,} that were dropped" if dropped else ""
        yield TaskWarning("no_items", f'the spider "{task.spider}" gave no item{beside}')
    if (blank := task.counts.get(BLANK_ITEMS, 0)) > task.items / 2:
        yield TaskWarning(
            "empty_field", f"every field is empty in {_share(blank, task.items, 'item')}"
        )


def _share(some: int, total: int, what: str = "page") -> str:
    if some < total:
        return f"{some:,} of {total:,} {what}s"
    return f"its only {what}" if some == 1 else f"all {some:,} {what}s"
