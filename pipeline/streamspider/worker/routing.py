"""Queues those of the pages' links that the policy lets through."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from cachetools import LRUCache

from streamspider.frontier import Frontier, Lease, NewLinks
from streamspider.model import Entry, LeftOutLinks, Request
from streamspider.parse.robots import Robots
from streamspider.policy.links import Referrer
from streamspider.policy.listings import voucher_of
from streamspider.policy.scope import marks_of_all
from streamspider.worker import admission
from streamspider.worker.context import TaskContext
from streamspider.worker.left_out import Dropped, LeftOutReporter
from streamspider.worker.link_memory import LinkMemory
from streamspider.worker.scopes import ScopeCache

T = TypeVar("T")

_LINKS_PER_CALL = 500
_REMEMBERED_TASKS = 500
# Links that are left out for these have not met the policy, whose own reason would come first.
_UNJUDGED = ("depth", "nofollow")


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
    left_out: LeftOutLinks | None = None

    @property
    def size(self) -> int:
        return len(self.high) + len(self.low) + len(self.requests)


class Router:
    def __init__(self, frontier: Frontier) -> None:
        self._lists, self._scopes = frontier.lists, ScopeCache(frontier)
        self._memories: LRUCache[tuple[str, int], LinkMemory] = LRUCache(_REMEMBERED_TASKS)
        self._reporter = LeftOutReporter(frontier)
        self.waiting: deque[Found] = deque()

    def accept(self, found: Found) -> None:
        """Drops the links that this worker has dealt with, and cuts the rest into parts."""
        memory = self._memory(found.lease)
        high, low = memory.fresh(found.high), memory.fresh(found.low)
        part = partial(Found, *found[:4], key=found.key)
        if len(high) + len(low) + len(found.requests) > _LINKS_PER_CALL:
            self.waiting += (part(requests=some) for some in _parts(found.requests))
            self.waiting += (part(high=some) for some in _parts(high))
            self.waiting += (part(low=some) for some in _parts(low))
        elif high or low or found.requests:
            self.waiting.append(part(high, low, found.requests))
        for rule, urls in found.left_out.items() if found.left_out else ():
            untold = self._reporter.untold(found.lease, memory.fresh(urls))
            self.waiting += (part(left_out={rule: some}) for some in _parts(untold))

    def send_some(self) -> int:
        """Returns how many links were new. After an outage, they are all still waiting."""
        some, size = [], 0
        for found in self.waiting:
            some.append((found, self._memory(found.lease)))
            size += sum(map(len, found.left_out.values())) if found.left_out else found.size
            if size >= _LINKS_PER_CALL:
                break
        taken: dict[str, set[str]] = {}  # by lease, since Redis may refuse one lease alone
        dropped: list[Dropped] = []
        results = self._lists.add(
            [
                self._judge(found, memory, taken.setdefault(found.lease.token, set()), dropped)
                for found, memory in some
            ]
        )
        if dropped:
            self._reporter.tell(dropped)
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

    def _judge(
        self, found: Found, memory: LinkMemory, taken: set[str], dropped: list[Dropped]
    ) -> NewLinks:
        """Adds what is left out to `dropped`."""
        lease, task, parent, robots = found[:4]
        policy, referrer = task.links, Referrer.at(parent.request.url, parent.depth, robots)
        urls = [url for url in memory.fresh(chain(found.high, found.low)) if url not in taken]
        taken.update(urls)
        judged = task.handler.chooses_requests  # by the visit, which counts what is left out
        every = chain(urls, () if judged else (request.url for request in found.requests))
        if found.left_out and not judged:
            every = chain(every, *(found.left_out.get(rule, ()) for rule in _UNJUDGED))
        scope = self._scopes.present(task.id, memory.generation, marks_of_all(every, policy.scope))

        refusals = policy.refusals(urls, scope, referrer)
        refused: defaultdict[str, list[str]] = defaultdict(list)
        for url, why in refusals.items():
            refused[why.rule].append(url)
        followed = [url for url in urls if url not in refusals]
        first = policy.high_among(followed).union(found.high)
        high = [url for url in followed if url in first]
        low = [url for url in followed if url not in first]
        requests = list(found.requests) if judged else []
        for one in () if judged else found.requests:
            if refusal := policy.refusal(one.url, scope, referrer, voucher=voucher_of(one)):
                refused[refusal.rule].append(one.url)
            else:
                requests.append(one)
        for rule, links in found.left_out.items() if found.left_out else ():
            is_settled = judged or rule not in _UNJUDGED
            for url in links:
                refusal = None if is_settled else policy.refusal(url, scope, referrer)
                refused[refusal.rule if refusal else rule].append(url)
        if refused:
            dropped += (Dropped(lease, found.key, *pair) for pair in refused.items())
        if parent.request.meta:  # a plain link cannot carry it on
            requests += [*(Request(url, high=True) for url in high), *map(Request, low)]
            high, low = [], []
        entries = [admission.child_entry(one, parent, found.key, task) for one in requests]
        return NewLinks(lease, parent.depth + 1, task.first_stage, high, low, entries, found.key)


def _parts(links: Sequence[T]) -> Iterator[Sequence[T]]:
    return (links[at : at + _LINKS_PER_CALL] for at in range(0, len(links), _LINKS_PER_CALL))
