"""Queues those of the pages' links that the policy lets through."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from streamspider.frontier import Frontier, Lease, NewLinks
from streamspider.model import Entry, Request
from streamspider.parse.robots import Robots
from streamspider.policy.links import Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.scope import marks_of
from streamspider.worker import admission
from streamspider.worker.context import TaskContext
from streamspider.worker.link_memory import LinkMemory
from streamspider.worker.scopes import ScopeCache

T = TypeVar("T")

_LINKS_PER_CALL = 500
_REMEMBERED_TASKS = 500


class Found(NamedTuple):
    """What one page leads to, or a part of that."""

    lease: Lease
    task: TaskContext
    parent: Entry
    robots: Robots | None  # of the page's own origin
    high: Sequence[str] = ()
    low: Sequence[str] = ()
    requests: Sequence[Request] = ()
    key: int = 0  # of the page
    is_stub: bool = False

    @property
    def size(self) -> int:
        return len(self.high) + len(self.low) + len(self.requests)


class Router:
    def __init__(self, frontier: Frontier) -> None:
        self._lists, self._scopes = frontier.lists, ScopeCache(frontier)
        self._memories: LRUCache[tuple[str, int], LinkMemory] = LRUCache(_REMEMBERED_TASKS)
        self.waiting: deque[Found] = deque()

    def accept(self, found: Found) -> None:
        """Drops the links that this worker has dealt with, and cuts the rest into parts."""
        memory = self._memory(found.lease)
        high, low, page = memory.fresh(found.high), memory.fresh(found.low), found[:4]
        if len(high) + len(low) + len(found.requests) > _LINKS_PER_CALL:
            self.waiting += (Found(*page, requests=some) for some in _parts(found.requests))
            self.waiting += (Found(*page, high=some) for some in _parts(high))
            self.waiting += (Found(*page, low=some) for some in _parts(low))
        elif high or low or found.requests:
            self.waiting.append(Found(*page, high, low, found.requests))

    def send_some(self) -> int:
        """Returns how many links were new. After an outage, they are all still waiting."""
        some, size = [], 0
        for found in self.waiting:
            some.append((found, self._memory(found.lease)))
            if (size := size + found.size) >= _LINKS_PER_CALL:
                break
        taken: dict[str, set[str]] = {}  # by lease, since Redis may refuse one lease alone
        results = self._lists.add(
            [self._judge(*pair, taken.setdefault(pair[0].lease.token, set())) for pair in some]
        )
        stale = {one.lease.token for (one, _), new in zip(some, results, strict=True) if new < 0}
        for found, memory in some:
            self.waiting.popleft()
            if found.lease.token not in stale and memory.is_current(found.lease):
                memory.remember(chain(found.high, found.low))
        return sum(new for new in results if new > 0)

    def _memory(self, lease: Lease) -> LinkMemory:
        task = lease.task, lease.version
        memory = self._memories.get(task) or self._memories.setdefault(task, LinkMemory())
        return memory.for_lease(lease)

    def _judge(self, found: Found, memory: LinkMemory, taken: set[str]) -> NewLinks:
        lease, task, parent, robots = found[:4]
        policy, referrer = task.links, Referrer.at(parent.request.url, parent.depth, robots)
        urls = [url for url in memory.fresh(chain(found.high, found.low)) if url not in taken]
        taken.update(urls)
        judged = task.handler.chooses_requests  # by the visit, which counts what is left out
        every = chain(urls, () if judged else (request.url for request in found.requests))
        marks = {mark for url in every for mark in marks_of(url, policy.scope)}
        scope = self._scopes.present(task.id, memory.generation, marks)

        high: list[str] = []
        low: list[str] = []
        marked_high = set(found.high)
        for url in urls:
            if not policy.refusal(url, scope, referrer):
                (high if url in marked_high or policy.is_high(url) else low).append(url)
        requests = [
            one
            for one in found.requests
            if judged or not policy.refusal(one.url, scope, referrer, voucher=voucher_of(one))
        ]
        if parent.request.meta:  # a plain link cannot carry it on
            requests += [*(Request(url, high=True) for url in high), *map(Request, low)]
            high, low = [], []
        entries = [admission.child_entry(request, parent, task) for request in requests]
        return NewLinks(lease, parent.depth + 1, task.first_stage, high, low, entries)


def _parts(links: Sequence[T]) -> Iterator[Sequence[T]]:
    return (links[at : at + _LINKS_PER_CALL] for at in range(0, len(links), _LINKS_PER_CALL))
