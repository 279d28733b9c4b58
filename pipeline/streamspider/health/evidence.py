"""What workers add to a task's `counts`, so that its results can be judged by those alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from streamspider.config.settings import TaskOptions
from streamspider.model import CRAWL_PREFIX, ROUND_MARK, Parsed
from streamspider.plugins import should_give_items

RAISED = "raised:"  # and a stage: the pages on which it raised an exception
WALLS = "walls:"  # and a verdict: the pages that had it
FILLED = "filled:"  # and a field: the items of a round in which it has a value
USUAL = "usual:"  # and a name: what earlier rounds have given
FILES = "files"
FAILED_WALLS = "failed_walls"  # counted both as walls and as failed pages
BLANK_ITEMS = "blank_items"  # none of whose fields has a value

# A spider may name its fields after what it reads, and Redis keeps a count for each.
_MOST_FIELDS, _LONGEST_NAME = 100, 60
_EMPTY: tuple[object, ...] = (None, "", [], {})


def failure_counts(verdict: str | None) -> dict[str, int]:
    return {WALLS + verdict: 1, FAILED_WALLS: 1} if verdict else {}


class Evidence:
    """Of one task, in one worker."""

    def __init__(self, task_id: str, options: TaskOptions) -> None:
        self._gives_items = should_give_items(options.spider)
        may_repeat = ROUND_MARK in task_id or task_id.startswith(CRAWL_PREFIX)
        self._counts_fields = may_repeat and not options.watch  # which compares items by itself
        self._fields: set[str] = set()

    def counts_of(self, parsed: Parsed) -> Mapping[str, int]:
        """The spider's own counts for a page, and ours."""
        if not (self._gives_items or parsed.verdict):
            return parsed.counts
        counts = Counter([WALLS + parsed.verdict.kind] if parsed.verdict else [])
        if parsed.keeps_body:
            counts[FILES] = 1
        for item in parsed.items:
            if all(value in _EMPTY for value in item.values()):
                counts[BLANK_ITEMS] += 1
            elif self._counts_fields:
                filled = (name for name, value in item.items() if value not in _EMPTY)
                counts.update(FILLED + name for name in filled if self._has_room_for(name))
        return {**parsed.counts, **counts} if counts else parsed.counts

    def _has_room_for(self, field: str) -> bool:
        if len(self._fields) < _MOST_FIELDS and len(field) <= _LONGEST_NAME:
            self._fields.add(field)
        return field in self._fields
