"""The frontier as a worker uses it: lease, add links, acknowledge."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence

from streamspider.frontier.connection import Connection
from streamspider.frontier.domains import rows
from streamspider.frontier.messages import Acknowledgement, Batch, Origin, Parcel

# A worker that has not called for this long is taken for dead.
SILENCE_S = 10.0
# A lease that is not renewed for this long goes back.
LIFETIME_S = 30.0
ROBOTS_FRESH_S = 86400


class Leases:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def lease(self, worker: str, job: str, call: int, concurrency: int, only: str = "") -> Batch:
        asked = time.monotonic()
        now, wait, granted = self.connection.run(
            "lease",
            worker=worker,
            job=job,
            call=call,
            concurrency=concurrency,
            lifetime=LIFETIME_S * 1000,
            only=only,
        )
        leases = list(map(rows.lease, granted))
        return Batch(worker, call, leases, asked, now / 1000, wait / 1000 if wait >= 0 else None)

    def add_links(self, parcels: Sequence[Parcel]) -> list[int]:
        """For each parcel, how many links were new; -1 if its lease is stale."""
        new = [0] * len(parcels)
        for numbers, arguments in rows.link_calls(parcels):
            results = self.connection.run("add_links", **arguments)
            for number, result in zip(numbers, results, strict=True):
                new[number] = -1 if result < 0 else new[number] + result
        return new

    def acknowledge(self, reports: Sequence[Acknowledgement]) -> None:
        self.connection.run("acknowledge", **rows.acknowledgements(reports))

    def heartbeat(self, worker: str) -> None:
        self.connection.run("renew", worker=worker, lifetime=LIFETIME_S * 1000)

    def renew(
        self, worker: str, call: int, keep: Collection[str], waiting: str = "", stop: bool = False
    ) -> None:
        """Keeps these leases and gives back the worker's others. `stop` asks for no new ones."""
        self.connection.run(
            "renew",
            worker=worker,
            lifetime=LIFETIME_S * 1000,
            call=call,
            keep=dict.fromkeys(keep, True),
            waiting=waiting,
            stopped=stop,
        )

    def mark_suspect(self, worker: str, entry: str) -> None:
        self.connection.run("suspect", worker=worker, entry=entry)

    def reclaim(self, silence: float = SILENCE_S) -> bool:
        """Takes back some leases of dead workers. True if there may be more."""
        return bool(self.connection.run("reclaim", silence=silence * 1000))

    def drain(self, job: str) -> None:
        """The job's workers get no more leases."""
        self.connection.run("mark", draining=job)

    def dismiss(self, job: str) -> None:
        """Takes back all that a stopped job held."""
        while self.connection.run("reclaim", job=job):
            pass

    def origin(self, name: str, known_read_at: float | None = None) -> Origin:
        """Its robots.txt is left out if it is the one that was read at `known_read_at`."""
        key = f"spider:origin:{name}"
        with self.connection.commands() as redis:
            stamp, health = redis.hmget(key, "read_at", "health")
            read_at = int(stamp or 0) / 1000
            robots = redis.hget(key, "robots") if stamp and read_at != known_read_at else None
        body = None if robots is None else robots.decode().encode("latin-1")
        return Origin(body, read_at, (health or b"").decode())

    def claim_robots(self, origin: str, token: str) -> bool:
        fresh = ROBOTS_FRESH_S * 1000
        return bool(self.connection.run("claim_robots", origin=origin, token=token, fresh=fresh))

    def in_scope(self, task: str, marks: Sequence[str]) -> set[str]:
        """Those of the marks that the task's scope has."""
        found: set[str] = set()
        with self.connection.commands() as redis:
            for start in range(0, len(marks), 5000):
                some = marks[start : start + 5000]
                answers = redis.smismember(f"spider:scope:{task}", some)
                found.update(mark for mark, has in zip(some, answers, strict=True) if has)
        return found

    def is_seen(self, task: str, key: int) -> bool:
        return bool(self.connection.run("is_seen", task=task, key=str(key)))
