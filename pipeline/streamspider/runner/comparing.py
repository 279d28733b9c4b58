"""A `crawl` command that is run again, as by cron, is compared with its last run like a round."""

from __future__ import annotations

import zlib
from collections.abc import Mapping

from streamspider.control.backend import Backend
from streamspider.health import USUAL, usual_after

_RECENT_TASKS = 200
_SOURCES = USUAL + "sources"  # a hash of the spider's files: whoever edits them expects a change


def note_usual(backend: Backend, task_id: str, sources: Mapping[str, str]) -> None:
    """Tasks of the same seeds and options have ids that end alike."""
    ending = "-" + task_id.rpartition("-")[2]
    counts = {_SOURCES: zlib.crc32(repr(sorted(sources.values())).encode()) + 1}
    runs = (task for task in backend.store.tasks(_RECENT_TASKS) if task.id.endswith(ending))
    if (last := next(runs, None)) and last.counts.get(_SOURCES) == counts[_SOURCES]:
        counts = usual_after(last) | counts
    backend.frontier.tasks.set_counts(task_id, counts)
