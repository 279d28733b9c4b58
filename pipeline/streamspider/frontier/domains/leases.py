"""Leases: how a worker gets entries to fetch, keeps them, and reports on them."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import FIFOCache

from streamspider.frontier.connection import Connection
from streamspider.frontier.constants import SILENCE_S
from streamspider.frontier.domains import entries
from streamspider.frontier.domains.reports import Report, script_arguments
from streamspider.model import Entry

_MOST_ABANDONED = 20_000


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to send a domain some requests of one task, one after another."""

    token: str
    task: str
    version: int  # of the task's options
    scope_version: int  # grows with the task's scope
    restarted_at: int  # of Redis; what it confirmed before then may be lost
    domain: str  # empty for URLs that were pushed by hand without one
    delay: float  # seconds; above zero, the lease allows one request
    backoff: float  # the least delay that the domain's 429s and 503s call for
    by_hand: bool  # it holds URLs that users pushed, which are to be admitted and not fetched
    troubled: bool  # some origin of the domain has failed lately
    cookies: str
    high: int  # how many of its entries, the first ones, come from the high list
    texts: Sequence[bytes]

    def entry(self, number: int) -> Entry:
        """The first is 1. Raises ValueError if it cannot be read."""
        return entries.decode(self.texts[number - 1], number <= self.high)


@dataclass(frozen=True, slots=True)
class Batch:
    """The leases of one call."""

    worker: str
    call: int
    leases: Sequence[Lease] = ()
    asked: float = 0.0  # time.monotonic() just before the call
    clock: float = 0.0  # Redis's time at the call, in seconds
    next_due: float | None = None  # seconds until another domain is due
    limited: bool = False  # to fewer leases than it asked for, since a worker was killed


class Load(NamedTuple):
    """What a worker is behind with."""

    leases: int = 0  # they wait for the worker itself, and leave their room to others
    tasks: frozenset[str] = frozenset()  # it takes no more leases of these
    spiders: frozenset[str] = frozenset()  # nor of these spiders: a name, or its code's digest


class Leases:
    def __init__(self, connection: Connection) -> None:
        self._run = connection.run
        self._abandoned: FIFOCache[str, None] = FIFOCache(_MOST_ABANDONED)

    def lease(
        self, worker: str, job: str, call: int, concurrency: int, only: str = "", resolving: int = 0
    ) -> Batch:
        """`call` grows with each call of this worker. `only` names the one task to serve.

        `resolving` of its leases wait for DNS, and leave their room to others.
        """
        asked = time.monotonic()
        now, wait, rows, limited = self._run(
            "both/lease",
            worker=worker,
            job=job,
            call=call,
            concurrency=concurrency,
            only=only,
            resolving=resolving,
        )
        leases = list(map(_lease, rows))
        next_due = wait / 1000 if wait >= 0 else None
        return Batch(worker, call, leases, asked, now / 1000, next_due, bool(limited))

    def acknowledge(self, reports: Sequence[Report]) -> None:
        if self._abandoned:
            reports = [one for one in reports if one.token not in self._abandoned]
        self._run("both/acknowledge", **script_arguments(reports))

    def abandon(self, token: str) -> None:
        """Redis has refused this lease's links, so it must never be acknowledged.

        During a failover the refusal may be the old primary's, while the lease is the new one's.
        """
        self._abandoned[token] = None

    def heartbeat(self, worker: str) -> None:
        self._run("both/renew", worker=worker)

    def renew(
        self, worker: str, call: int, keep: Collection[str], waiting: str = "", stop: bool = False
    ) -> None:
        """Keeps these leases and gives back the worker's others. `stop` asks for no new ones."""
        kept = dict.fromkeys(keep, True)
        self._run("both/renew", worker=worker, call=call, keep=kept, waiting=waiting, stopped=stop)

    def note_parsing(self, worker: str, entry: tuple[Lease, int] | None) -> None:
        """If the worker dies before it notes None, this entry alone is blamed."""
        name = f"{entry[0].token} {entry[1]}" if entry else ""
        self._run("note", worker=worker, parsing=name)

    def note_load(self, worker: str, load: Load) -> None:
        tasks, spiders = dict.fromkeys(load.tasks, True), dict.fromkeys(load.spiders, True)
        fields = {"leases": load.leases, "tasks": tasks, "spiders": spiders}
        self._run("note", worker=worker, load=fields)

    def note_hold_ups(self, warnings: Mapping[str, float]) -> None:
        """`status` shows each warning for so many seconds from now."""
        self._run("note", hold_ups=warnings)

    def reclaim(self, silence: float = SILENCE_S) -> bool:
        """Takes back some leases of dead workers. True if there may be more."""
        return bool(self._run("both/reclaim", silence=silence * 1000))

    def upgrade_format(self) -> bool:
        """For a worker, before it leases. False while workers of an older release are at work."""
        return bool(self._run("upgrade", silence=SILENCE_S * 1000))

    def drain(self, job: str) -> None:
        """The job's workers get no more leases."""
        self._run("note", draining=job)

    def dismiss(self, job: str) -> None:
        """Takes back all that a stopped job held."""
        while self._run("both/reclaim", job=job):
            pass


def _lease(row: list[Any]) -> Lease:
    token, task, version, scope_version, restarted_at, domain, delay, backoff = row[:8]
    by_hand, troubled, cookies, high = row[8:12]
    return Lease(
        token.decode(),
        task.decode(),
        int(version),
        scope_version,
        restarted_at,
        domain.decode(errors="replace"),
        delay / 1000,
        int(backoff) / 1000,
        bool(by_hand),
        bool(troubled),
        cookies.decode(),
        high,
        row[12:],
    )
