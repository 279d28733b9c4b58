"""Spares the sink and Redis the links that most pages repeat."""

from __future__ import annotations

import secrets
from array import array
from collections.abc import Iterable
from functools import cache

from streamspider.frontier.messages import Lease

_SLOTS = 2**21  # 16 MB: the navigation of some thousands of sites


@cache
def _table() -> array[int]:
    """Hashes of URLs, in pairs of slots where a newcomer pushes out the older one.

    Its size is fixed, whatever a crawl's. A hash has 64 bits, like a seen key in Redis, and a URL
    that was pushed out is only offered to Redis once more.
    """
    return array("q", [0]) * _SLOTS


class LinkMemory:
    """What Redis has confirmed to this worker about one task's links. Only the sink adds to it."""

    def __init__(self) -> None:
        self.marks: dict[str, bool] = {}  # whether the task's scope has each
        self._versions = (0, 0)
        self._salt = secrets.randbits(63)  # keeps tasks apart in the one table

    def for_lease(self, lease: Lease) -> LinkMemory:
        """Forgets all if Redis has restarted or the scope has grown."""
        if self._versions < (versions := (lease.era, lease.scope_version)):
            self._versions, self._salt = versions, secrets.randbits(63)
            self.marks.clear()
        return self

    def fresh(self, urls: Iterable[str]) -> list[str]:
        table, salt, pairs = _table(), self._salt, _SLOTS - 2
        return [
            url
            for url in urls
            if table[slot := (key := hash(url) ^ salt) & pairs] != key and table[slot + 1] != key
        ]

    def remember(self, urls: Iterable[str]) -> None:
        """They are queued, seen, or refused for good."""
        table, salt, pairs = _table(), self._salt, _SLOTS - 2
        for url in urls:
            key = hash(url) ^ salt
            if table[slot := key & pairs] != key:
                table[slot + 1], table[slot] = table[slot], key
