"""Spares the sink and Redis the links that most pages repeat."""

from __future__ import annotations

import secrets
from array import array
from collections.abc import Iterable
from functools import cache

from streamspider.frontier import Lease

_SLOTS = 2**21  # 16 MB: the navigation of some thousands of sites


@cache
def _table() -> array[int]:
    """Hashes of URLs, in pairs of slots where a newcomer pushes out the older one.

    Its size is fixed, whatever a crawl's. A hash has 64 bits, like a seen key in Redis, and a URL
    that was pushed out is only offered to Redis once more.
    """
    return array("q", [0]) * _SLOTS


class LinkMemory:
    """The links of one task that Redis has confirmed to this worker, or that the policy refused."""

    def __init__(self) -> None:
        self._versions = (0, 0)
        self.generation = secrets.randbits(63)  # mixed into each hash, to keep tasks apart

    def for_lease(self, lease: Lease) -> LinkMemory:
        """Forgets all if Redis has restarted or the scope has grown."""
        if self._versions < (versions := (lease.restarted_at, lease.scope_version)):
            self._versions, self.generation = versions, secrets.randbits(63)
        return self

    def is_current(self, lease: Lease) -> bool:
        """The links of a lease from before a failover may have gone to the old primary."""
        return lease.restarted_at >= self._versions[0]

    def fresh(self, urls: Iterable[str]) -> list[str]:
        table, salt, pairs = _table(), self.generation, _SLOTS - 2
        return [
            url
            for url in urls
            if table[slot := (key := hash(url) ^ salt) & pairs] != key and table[slot + 1] != key
        ]

    def remember(self, urls: Iterable[str]) -> None:
        table, salt, pairs = _table(), self.generation, _SLOTS - 2
        for url in urls:
            key = hash(url) ^ salt
            if table[slot := key & pairs] != key:
                table[slot + 1], table[slot] = table[slot], key
