"""What the crawl operator hands the sink."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from streamspider.frontier.messages import Lease, Push, Release, Settled
from streamspider.model import Entry, Record, Request
from streamspider.parse.robots import Robots
from streamspider.worker.context import TaskContext


@dataclass(frozen=True, slots=True)
class Found:
    """A bounded slice of what one page links to, without the links that the worker has handled."""

    lease: Lease
    task: TaskContext
    parent: Entry
    robots: Robots | None  # of the page's own origin
    urls: Sequence[str] = ()
    high: bool = False
    requests: Sequence[Request] = ()

    def __len__(self) -> int:
        return len(self.urls) + len(self.requests)


@dataclass(frozen=True, slots=True)
class Hop:
    """A redirect that is followed only if its target is in scope."""

    lease: Lease
    task: TaskContext
    url: str
    push: Push
    settled: Settled


@dataclass(slots=True)
class Report:
    """One tick's work under one lease. The sink empties it in order, and acknowledges last."""

    token: str
    records: list[tuple[Record, Settled]] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)
    found: list[Found] = field(default_factory=list)
    settled: list[Settled] = field(default_factory=list)
    release: Release | None = None
    ended: float | None = None  # time.monotonic() of the lease's last response


@dataclass(frozen=True, slots=True)
class Outcomes:
    worker: str
    call: int
    reports: Sequence[Report]
    running: Collection[str]  # tokens of the leases that are still being fetched
    waiting: str = ""  # the outage that holds up some of them
