"""Tells Redis, once for each, of the links that tasks leave out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cachetools import LRUCache

from streamspider.frontier import Frontier, Lease
from streamspider.worker.link_memory import LinkMemory

_REMEMBERED_TASKS = 500


class Dropped(NamedTuple):
    """Links of one page that one rule leaves out."""

    lease: Lease
    page: int  # its key
    rule: str
    urls: Sequence[str]


class _Told(NamedTuple):
    # Not the router's own memory, since another page may yet get such a link queued.
    links: LinkMemory
    full: set[str]  # each rule for which Redis notes no more links


class LeftOutReporter:
    def __init__(self, frontier: Frontier) -> None:
        self._notes = frontier.left_out
        self._told: LRUCache[tuple[str, int], _Told] = LRUCache(_REMEMBERED_TASKS)

    def untold(self, lease: Lease, urls: Iterable[str]) -> list[str]:
        return self._of(lease).links.fresh(urls)

    def tell(self, dropped: Sequence[Dropped]) -> None:
        """After an outage, call it again with the same."""
        links: dict[tuple[str, str], list[tuple[str, int]]] = {}
        counts: Counter[tuple[str, str]] = Counter()
        taken: dict[str, set[str]] = {}
        told = {one.lease.task: self._of(one.lease) for one in dropped}
        for lease, page, rule, urls in dropped:
            task, earlier = lease.task, taken.setdefault(lease.task, set())
            if not (urls := [url for url in told[task].links.fresh(urls) if url not in earlier]):
                continue
            earlier.update(urls)
            if rule in told[task].full:
                counts[task, rule] += len(urls)
            else:
                links.setdefault((task, rule), []).extend((url, page) for url in urls)
        for task, rule in self._notes.note(links) if links else ():
            told[task].full.add(rule)
        if counts:
            self._notes.count(counts)
        for task, earlier in taken.items():
            told[task].links.remember(earlier)

    def _of(self, lease: Lease) -> _Told:
        task = lease.task, lease.version
        told = self._told.get(task) or self._told.setdefault(task, _Told(LinkMemory(), set()))
        told.links.for_lease(lease)
        return told
