"""Works out a look's changes once its task has run out of pages.

Each step is one transaction, which also saves how far the work is. So a step bears a crash, and a
second director.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection

from streamspider.store.watches.look import Look, locked_watch
from streamspider.watch.store import comparing, ending, failures, gaps, left, losses, rolling

# Each does one batch, and says whether more is left.
_PHASES: dict[str, Callable[[Look], bool]] = {
    "failures": failures.note_failures,
    "redirects": failures.follow_redirects,
    "forbidden": failures.note_forbidden,
    "gaps": gaps.find_gaps,
    "narrower": gaps.set_aside,
    "ask": gaps.ask_directly,
    "left": left.note_left,
    "compare": comparing.compare,
    "weigh": losses.weigh,
    "gone": losses.record,
    "forget": losses.forget_pages,
    "end": ending.end,
}
_ROLLING_PHASES: dict[str, Callable[[Look], bool]] = {
    "failures": failures.note_failures,
    "ask": rolling.ask_again,
    "compare": comparing.compare,
    "weigh": rolling.weigh,
    "gone": rolling.record_gone,
    "forget": rolling.forget_pages,
    "end": ending.end,
}


class Next(NamedTuple):
    """What the frontier is to do with the task. With neither, there is another step to take."""

    entries: list[str] | None = None  # crawl these too
    counts: dict[str, int] | None = None  # end it


def step(
    watch: str,
    task: str,
    drain: int,
    is_cut_short: bool,
    is_forbidden: Callable[[str], bool],
    connection: Connection,
) -> Next | None:
    """`drain` counts the times that the task has run out. None if it is not the watch's look."""
    row = locked_watch(connection, watch)
    if row is None or row.look != task:
        return None
    look = Look(connection, row, is_forbidden)
    progress = look.progress
    phases, wave = (_ROLLING_PHASES, rolling.wave) if progress.rolling else (_PHASES, gaps.wave)
    if progress.phase == "ended":
        return Next(counts=ending.task_counts(progress))
    if progress.phase == "crawl":
        if drain <= progress.drain:  # less, if Redis has lost its last writes
            return Next(wave(look))
        progress.drain, progress.accepted = drain, bool(row.accepted)
        progress.turn_to("failures")
    if progress.phase not in ("gone", "forget", "end"):
        progress.is_cut_short |= is_cut_short
    following = dict(pairwise([*phases, "ended"]))
    while progress.phase in phases and not phases[progress.phase](look):
        progress.turn_to(following[progress.phase])
    look.save()
    return Next()
