"""Which tasks a name stands for: the task itself, its rounds, and a site's other tasks."""

from __future__ import annotations

from typing import NamedTuple

from sqlalchemy import ColumnElement, func

from streamspider.model import ARCHIVE_PREFIX, RETRY_PREFIX, ROUND_MARK
from streamspider.plugins import PLUGINS

_SITE_PREFIXES = tuple(plugin.id_prefix for plugin in PLUGINS.values() if plugin.id_prefix)
_MADE_UP_PART = len("20240305-201500-0a1b2c3d")  # see `new_task_id`


class Series(NamedTuple):
    """The tasks whose ids have one beginning. Their ids sort by time."""

    prefix: str
    length: int | None = None  # tells the archive of `daily` from that of `daily-sport`

    def has(self, id: str) -> bool:
        return id.startswith(self.prefix) and self.length in (None, len(id))

    def holds(
        self, column: ColumnElement[str], after: str | None = None, before: str | None = None
    ) -> ColumnElement[bool]:
        """One range of an index. `after` and `before` are ids of the series, and narrow it."""
        end = self.prefix[:-1] + chr(ord(self.prefix[-1]) + 1)
        within = (column > after if after else column >= self.prefix) & (column < (before or end))
        return within & (func.char_length(column) == self.length) if self.length else within


def is_site(task: str) -> bool:
    return task.startswith(_SITE_PREFIXES) and ROUND_MARK not in task


def series_of(task: str) -> list[Series]:
    """A site's archive comes first, as it holds what is older."""
    kinds = (ARCHIVE_PREFIX, RETRY_PREFIX) if is_site(task) else ()
    prefixes = (f"{kind}{task.partition(':')[2]}-" for kind in kinds)
    return [*(Series(one, len(one) + _MADE_UP_PART) for one in prefixes), Series(task + ROUND_MARK)]


def stands_for(task: str, id: str) -> bool:
    return id == task or any(series.has(id) for series in series_of(task))
