"""A worker's copy of the site rules that it is using, never more than two seconds old."""

from __future__ import annotations

import math
import time

from streamspider.frontier.tasks.schedules import Schedules

_FRESH_S = 2.0


class SiteTexts:
    """The sites that were asked for since the last reading are read again together."""

    def __init__(self, schedules: Schedules) -> None:
        self._schedules = schedules
        self._texts: dict[str, str] = {}  # a removed site's last pages are read by its last rules
        self._fresh: set[str] = set()
        self._used: set[str] = set()
        self._read_at = -math.inf

    def get(self, name: str) -> str | None:
        if (now := time.monotonic()) - self._read_at >= _FRESH_S:
            names = {*self._used, name}
            self._texts |= self._schedules.site_texts(list(names))
            self._fresh, self._used, self._read_at = names, set(), now
        elif name not in self._fresh:
            self._texts |= self._schedules.site_texts([name])
            self._fresh.add(name)
        self._used.add(name)
        return self._texts.get(name)
