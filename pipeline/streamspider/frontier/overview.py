"""What the frontier looks like now, for people: workers, domains, and why each one waits."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice

from streamspider.frontier.connection import Connection, moment, text_hash
from streamspider.frontier.constants import SILENCE_S
from streamspider.frontier.domains.explaining import DomainReading
from streamspider.frontier.keys import DomainKey, ServerKey, TaskKey
from streamspider.model import DomainStatus, Rejected, WorkerStatus

_SLICE = 2000
# So many of the domains that failed last are looked at, to put those that still have work first.
_MOST_AT_THE_TOP = 200
_GRAVITY = {"blocked": 0, "unreachable": 0, "backing off": 1, "retrying": 2}


class Overview:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def workers(self) -> list[WorkerStatus]:
        heard_since = (self._connection.now() - SILENCE_S) * 1000
        with self._connection.commands() as redis:
            ids = sorted(
                map(bytes.decode, redis.zrangebyscore(ServerKey.WORKERS, heard_since, "+inf"))
            )
            reads = redis.pipeline(transaction=False)
            for worker in ids:
                reads.hgetall(ServerKey.WORKER + worker).scard(DomainKey.HELD + worker)
            replies = reads.execute()
        return [
            WorkerStatus(
                worker,
                one.get("job", ""),
                moment(one.get("since")),
                held,
                one.get("waiting"),
            )
            for worker, one, held in zip(
                ids, map(text_hash, replies[::2]), replies[1::2], strict=True
            )
        ]

    def totals(self) -> dict[str, int]:
        """Counts of all tasks ever, and the sizes of what waits."""
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            reads.hmget(TaskKey.TOTALS, "fetched", "failed", "items", "failed_tries")
            reads.zcard(DomainKey.DUE).zcard(DomainKey.LEASES).xlen(ServerKey.REJECTED)
            reads.llen(TaskKey.PUSHED_URLS).scard(DomainKey.PUSHED_DOMAINS).llen(TaskKey.INBOX)
            counts, *sizes = reads.execute(raise_on_error=False)
        names = "fetched failed items failed_tries"
        names += " domains leases rejected new_seeds new_domains inbox"
        numbers = [0 if isinstance(one, Exception) else int(one or 0) for one in counts + sizes]
        return dict(zip(names.split(), numbers, strict=True))

    def troubled(self) -> int:
        """How many domains with work are blocked or unreachable, of those that failed last."""
        now = self._connection.now() * 1000
        with self._connection.commands() as redis:
            names = redis.zrevrangebyscore(DomainKey.TROUBLED, "+inf", now, 0, _SLICE)
        found = self.domains([name.decode(errors="replace") for name in names], [], sample=True)
        return sum(one.state in ("blocked", "unreachable") for one in found)

    def full_message(self) -> str | None:
        with self._connection.commands() as redis:
            message = redis.hget(ServerKey.STATE, "full")
        return message.decode() if message else None

    def hold_ups(self) -> list[str]:
        """Warnings of the workers and the director on what slows the crawl now."""
        now = self._connection.now() * 1000
        with self._connection.commands() as redis:
            return sorted(map(bytes.decode, redis.zrangebyscore(ServerKey.HOLD_UPS, now, "+inf")))

    def rejected(self, most: int) -> list[Rejected]:
        with self._connection.commands() as redis:
            found = redis.xrevrange(ServerKey.REJECTED, count=most)
        return [
            Rejected(moment(entry_id.split(b"-")[0]), one["source"], one["reason"])
            for entry_id, one in ((entry_id, text_hash(fields)) for entry_id, fields in found)
        ]

    def domain_names(self, paused: Sequence[str], most: int, offset: int = 0) -> list[str]:
        """Domains in trouble first, then the others with work, and last those that ended badly."""
        troubled, ended = self._troubled(paused)
        names = chain(self._with_work(troubled, ended, paused, offset + most), ended)
        return list(islice(names, offset, offset + most))

    def count_domains(self, paused: Sequence[str]) -> int:
        """How many have work. Past a few thousand it is a close guess."""
        counted = sum(1 for _ in islice(self._with_work(*self._troubled(paused), paused), _SLICE))
        if counted < _SLICE:
            return counted
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False).zcard(DomainKey.DUE).zcard(DomainKey.LEASES)
            for task in paused:
                reads.hlen(DomainKey.TASK_DOMAINS + task)
            due, leased, *of_paused = reads.execute()
        return int(max(counted, due + leased, sum(of_paused)))

    def _troubled(self, paused: Sequence[str]) -> tuple[list[str], list[str]]:
        """Domains whose last request failed: those with work, the gravest first, and the rest."""
        now = self._connection.now() * 1000
        with self._connection.commands() as redis:
            names = dict.fromkeys(
                name.decode(errors="replace")
                for key in (DomainKey.TROUBLED, DomainKey.FAILING)
                for name in redis.zrevrangebyscore(key, "+inf", now, 0, _MOST_AT_THE_TOP)
            )
        found = self.domains(list(names), paused)
        ailing = [one for one in found if one.state in _GRAVITY]
        return (
            [one.name for one in sorted(ailing, key=lambda one: _GRAVITY[one.state])],
            [one.name for one in found if one.state == "idle" and one.error],
        )

    def _with_work(
        self, troubled: list[str], ended: list[str], paused: Sequence[str], most: int = _SLICE
    ) -> Iterator[str]:
        yield from troubled
        listed = {"", *troubled, *ended}
        for member in self._candidates(paused, min(max(most, 1), _SLICE)):
            if (name := member.decode(errors="replace").partition(" ")[0]) not in listed:
                listed.add(name)
                yield name

    def _candidates(self, paused: Sequence[str], size: int) -> Iterator[bytes]:
        """Read in slices, and no further than the caller goes, so that Redis is never held up."""
        with self._connection.commands() as redis:

            def slices(key: str) -> Iterator[list[bytes]]:
                for start in count(0, size):
                    yield (found := redis.zrange(key, start, start + size - 1))
                    if len(found) < size:
                        return

            for tokens in slices(DomainKey.LEASES):
                yield from self._connection.run(
                    "domains/leased_domains", tokens=[*map(bytes.decode, tokens)]
                )
            yield from chain.from_iterable(slices(DomainKey.DUE))
            for suffix in redis.hkeys(DomainKey.SUFFIX_LEASES):
                yield from chain.from_iterable(slices(DomainKey.PARKED + suffix.decode()))
            for task in self._tasks_with_retries():
                yield from map(str.encode, self.retrying_domains(task))
            for task in paused:
                for name, _ in redis.hscan_iter(DomainKey.TASK_DOMAINS + task, count=size):
                    yield name

    def retrying_domains(self, task: str) -> Iterator[str]:
        """Those on which the task has URLs that wait for a retry."""
        key, after = DomainKey.RETRY_DOMAINS + task, b"-"
        with self._connection.commands() as redis:
            while members := redis.zrangebylex(key, after, "+", 0, 100):
                names = list(dict.fromkeys(one.partition(b" ")[0] for one in members))
                yield from (name.decode(errors="replace") for name in names)
                after = b"(%s!" % names[-1]  # sorts after all of that domain's members

    def _tasks_with_retries(self) -> list[str]:
        with self._connection.commands() as redis:
            return [one.decode() for one in redis.zrange(DomainKey.RETRY_TASKS, 0, -1)]

    def domains(
        self, names: Sequence[str], paused: Sequence[str], sample: bool = False
    ) -> list[DomainStatus]:
        """With `sample`, a domain costs the same with any number of tasks, but counts too few."""
        if not names:
            return []
        workers = {worker.id: worker for worker in self.workers()}
        tasks, found = [*paused, *self._tasks_with_retries()], []
        step = max(2000 // (len(tasks) + 10), 1)
        for start in range(0, len(names), step):
            now, rows = self._connection.run(
                "both/read_domains", domains=names[start : start + step], tasks=tasks, sample=sample
            )
            for text in rows:
                row = json.loads(text.decode(errors="replace"))
                found.append(DomainReading(row, now, workers).status())
        return found

    def forget_old_trouble(self) -> None:
        with self._connection.commands() as redis:
            for key in (DomainKey.TROUBLED, DomainKey.FAILING):
                redis.zremrangebyscore(key, 0, self._connection.now() * 1000)
