"""What a worker and the frontier's scripts tell each other. Times in `Release` are milliseconds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict

Priority = Literal["higher", "lower"]


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to send a domain some requests of one task, one after another."""

    token: str
    task: str
    version: int  # of the task's options
    scope_version: int
    domain: str  # empty for URLs from `spider:seeds`
    gap: float  # seconds; above zero, the lease allows one request
    raw: bool  # its entries were pushed by hand, and are to be admitted rather than fetched
    troubled: bool  # some origin of the domain has failed lately
    cookies: str
    high: int  # how many of its entries come from the high list
    entries: Sequence[bytes]
    era: int  # when Redis last restarted; what it confirmed in an earlier era may be lost


@dataclass(frozen=True, slots=True)
class Batch:
    """One tick's leases."""

    worker: str
    call: int
    leases: Sequence[Lease] = ()
    asked: float = 0.0  # time.monotonic() just before the call
    clock: float = 0.0  # Redis's time at the call, in seconds
    next_due: float | None = None  # seconds until another domain is due


@dataclass(frozen=True, slots=True)
class Origin:
    """What the cluster knows of one scheme, host and port."""

    robots: bytes | None = None
    read_at: float = 0.0  # 0: robots.txt is not read yet
    health: str = ""


class Push(TypedDict):
    """An entry to queue. Without `key` it is queued whether seen or not."""

    domain: str
    pool: str  # the domain's shared suffix
    priority: Priority
    entry: str
    stage: str
    key: NotRequired[str]
    force: NotRequired[bool]  # mark `key` seen, but queue the entry in any case
    alias: NotRequired[str]  # one more key to mark seen
    marks: NotRequired[list[str]]  # to add to the task's scope
    wait: NotRequired[int]  # milliseconds; then it joins the end of its list


class Parcel(TypedDict):
    """Links for one list, found under one lease."""

    token: str
    task: str
    domain: str
    pool: str
    priority: Priority
    stage: str
    keys: list[str]
    entries: list[str]


class Settled(TypedDict):
    """A leased entry that is done with. `pushes` take its place: a retry, a redirect's target."""

    index: int  # in the lease, from 1
    stage: str
    counts: Mapping[str, int]
    log: NotRequired[str]  # the key of the page that was stored
    junk: NotRequired[str]  # why the entry is set aside
    pushes: NotRequired[list[Push]]


class OriginUpdate(TypedDict):
    name: str
    robots: NotRequired[str]  # its bytes, read as Latin-1
    hop_wait: NotRequired[int]  # a redirect of its robots.txt is queued
    health: NotRequired[str]  # empty: well again


class Release(TypedDict):
    """The end of a lease. Entries that were not settled go back to the head of their lists."""

    origins: list[OriginUpdate]
    successes: int
    ended_ago: NotRequired[int]  # absent if no request was sent
    pause: NotRequired[int]  # without a request: leave the domain alone this long
    origin: NotRequired[str]
    crawl_delay: NotRequired[int]
    hold: NotRequired[int]  # no request to the domain for this long after the last response
    barred: NotRequired[int]  # an origin has asked to be left alone this long
    backoff_floor: NotRequired[int]  # with `backoff_cap`: double the domain's gap
    backoff_cap: NotRequired[int]
    reason: NotRequired[str]  # what is wrong with the domain; empty: a failure, but no run yet
    blocked: NotRequired[bool]
    recovered: NotRequired[bool]
    cookies: NotRequired[str]


class Acknowledgement(TypedDict):
    token: str
    settled: list[Settled]
    release: NotRequired[Release]
