"""Spares the sink and Redis the links that most pages repeat."""

from __future__ import annotations

from collections.abc import Sequence

from streamspider.frontier.messages import Lease


class LinkMemory:
    """What Redis has confirmed to this worker about one task's links. Only the sink adds to it."""

    def __init__(self) -> None:
        # URLs that are queued, seen or refused for good. Their hashes have 64 bits, like the seen
        # keys in Redis, and take the same small room however long a URL is.
        self.handled: set[int] = set()
        self.marks: dict[str, bool] = {}  # whether the task's scope has each
        self._versions = (0, 0)

    def for_lease(self, lease: Lease) -> LinkMemory:
        """Forgets all if Redis has restarted or the scope has grown."""
        if self._versions < (versions := (lease.era, lease.scope_version)):
            self._versions = versions
            self.clear()
        return self

    def fresh(self, urls: Sequence[str]) -> list[str]:
        handled = self.handled
        return [url for url in urls if hash(url) not in handled]

    def clear(self) -> None:
        self.handled.clear()
        self.marks.clear()
