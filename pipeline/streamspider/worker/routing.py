"""Which of a page's links are queued, and on which list."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from streamspider.frontier.domains import entries
from streamspider.frontier.domains.leases import Leases
from streamspider.frontier.messages import Lease, Parcel, Priority
from streamspider.model import Request
from streamspider.parse.domains import shared_suffix, top_domain
from streamspider.parse.urls import host_of, origin_of
from streamspider.policy import scope
from streamspider.policy.traps import trap_reason
from streamspider.worker import admission
from streamspider.worker.context import TaskContext
from streamspider.worker.link_memory import LinkMemory
from streamspider.worker.report import Found, Hop

_REMEMBERED_MARKS = 50_000


class Router:
    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self._memories: set[LinkMemory] = set()
        self._size = 0

    def send(self, slices: Sequence[Found]) -> int:
        """Queues the links that pass, and returns how many were new."""
        parcels: dict[tuple[str, str, Priority, str], Parcel] = {}
        self._learn_scope(
            (one.lease, one.task, [*one.urls, *(request.url for request in one.requests)])
            for one in slices
        )
        packed: dict[str, set[str]] = {}  # by lease
        for one in slices:
            before = packed.setdefault(one.lease.token, set())
            urls = self._memory(one.lease, one.task).fresh(one.urls)
            self._pack(one, [url for url in urls if url not in before], parcels)
            before.update(urls)
        results = self._leases.add_links(list(parcels.values())) if parcels else []
        stale = {name[0] for name, result in zip(parcels, results, strict=True) if result < 0}
        for one in slices:
            if one.lease.token not in stale:
                one.task.links.remember(one.urls)
        return sum(result for result in results if result > 0)

    def follow(self, hops: Sequence[Hop]) -> None:
        self._learn_scope((hop.lease, hop.task, [hop.url]) for hop in hops)
        for hop in hops:
            if _allows(hop.task, hop.url):
                hop.settled["pushes"] = [hop.push]

    def tidy(self) -> None:
        """Forgets the marks of all scopes when there are too many."""
        if self._size > _REMEMBERED_MARKS:
            while self._memories:
                self._memories.pop().marks.clear()
            self._size = 0

    def _memory(self, lease: Lease, task: TaskContext) -> LinkMemory:
        if task.links not in self._memories:
            self._memories.add(task.links)
            self._size += 10
        return task.links.for_lease(lease)

    def _learn_scope(self, groups: Iterable[tuple[Lease, TaskContext, Sequence[str]]]) -> None:
        wanted: dict[tuple[str, LinkMemory], set[str]] = {}
        for lease, task, urls in groups:
            if task.options.scope != "any":
                marks = wanted.setdefault((task.id, self._memory(lease, task)), set())
                for url in urls:
                    marks.update(scope.marks_of(url, task.options.scope))
        for (task_id, memory), marks in wanted.items():
            if unknown := [mark for mark in marks if mark not in memory.marks]:
                present = self._leases.in_scope(task_id, unknown)
                memory.marks.update((mark, mark in present) for mark in unknown)
                self._size += len(unknown)

    def _pack(
        self,
        found: Found,
        urls: Sequence[str],
        parcels: dict[tuple[str, str, Priority, str], Parcel],
    ) -> None:
        lease, task, parent = found.lease, found.task, found.parent
        own_origin = origin_of(parent.request.url) + "/"

        def worth_a_place(url: str) -> bool:
            barred = found.robots and url.startswith(own_origin) and not found.robots.allows(url)
            return not barred and not trap_reason(url)

        def add(url: str, high: bool, stage: str, key: int, entry: str) -> None:
            host = host_of(url)
            priority: Priority = "higher" if high else "lower"
            name = lease.token, top_domain(host), priority, stage
            parcel = parcels.get(name)
            if parcel is None:
                parcel = parcels[name] = {
                    "token": lease.token,
                    "task": task.id,
                    "domain": name[1],
                    "pool": shared_suffix(host),
                    "priority": priority,
                    "stage": stage,
                    "keys": [],
                    "entries": [],
                }
            parcel["keys"].append(str(key))
            parcel["entries"].append(entry)

        def add_request(request: Request) -> None:
            entry = admission.child_entry(request, parent, task)
            request = entry.request
            key = entries.request_key(request)
            add(request.url, request.high, task.stage_of(request), key, entries.encode(entry))

        for url in urls:
            if not _allows(task, url) or not worth_a_place(url):
                continue
            if parent.request.meta:
                add_request(Request(url, high=found.high))
            else:
                entry = entries.link_entry(url, parent.depth + 1)
                high = found.high or task.is_high(url)
                add(url, high, task.first_stage, entries.link_key(url), entry)
        for request in found.requests:
            # What a user's spider asks for is never dropped unseen as a trap or for robots.txt.
            chosen = task.handler.separate_seeds
            if _allows(task, request.url) and (chosen or worth_a_place(request.url)):
                add_request(request)


def _allows(task: TaskContext, url: str) -> bool:
    """The URL's marks have been learnt."""
    kind = task.options.scope
    in_scope = kind == "any" or any(map(task.links.marks.get, scope.marks_of(url, kind)))
    return in_scope and task.passes_filters(url)
