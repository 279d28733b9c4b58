"""What the frontier looks like now, for people: workers, domains, and why each one waits."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, takewhile
from typing import Any

from streamspider.frontier.connection import Connection, moment, text_hash
from streamspider.frontier.constants import SILENCE_S
from streamspider.frontier.keys import DomainKey, ServerKey, TaskKey
from streamspider.model import DomainState, DomainStatus, Rejected, WorkerStatus

_SLICE = 2000


def _explain(row: Mapping[str, Any], now: int, has_workers: bool) -> tuple[DomainState, str]:
    state = row["state"]
    crawl_delay, backoff = int(state.get("crawl_delay", 0)), int(state.get("backoff", 0))
    due = max(float(row["due"] or 0), int(state.get("hold", 0)))
    coming = f"next request in {max(due - now, 0) / 1000:.1f} s"
    if not row["running"] and row.get("paused"):
        return "paused", "its task is paused"
    if state.get("reason") and int(state["trouble"]) > now:
        return "blocked" if state["blocked"] == "1" else "unreachable", state["reason"]
    if not row["running"] and not row["high"] + row["low"]:
        # Retries wait by task and time, so they cannot be counted by domain.
        return "idle", "nothing is queued" + (", unless a retry is yet to come" if state else "")
    if not has_workers:
        return "waiting", "no worker is running"
    if any(field.startswith("busy:") for field in state):
        return "fetching", "a request is open"
    if int(state.get("hold", 0)) > now or backoff > max(crawl_delay, row["delay"]):
        return "backing off", f"the site asked us to slow down; {coming}"
    if row.get("parked"):
        return "waiting", f"sites under {state['pool']} share a limit on open requests"
    if due <= now:
        return "ready", "due, and waiting for a free worker"
    if crawl_delay > row["delay"]:
        return "waiting", f"its robots.txt asks for Crawl-delay {crawl_delay / 1000:g}; {coming}"
    return "waiting", f"its delay is {row['delay'] / 1000:g} s; {coming}"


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
            reads.hmget(TaskKey.TOTALS, "fetched", "failed", "items")
            reads.zcard(DomainKey.DUE).zcard(DomainKey.LEASES).xlen(ServerKey.REJECTED)
            reads.llen(TaskKey.PUSHED_URLS).scard(DomainKey.PUSHED_DOMAINS).llen(TaskKey.INBOX)
            counts, *sizes = reads.execute(raise_on_error=False)
        names = "fetched failed items domains leases rejected new_seeds new_domains inbox"
        numbers = [0 if isinstance(one, Exception) else int(one or 0) for one in counts + sizes]
        return dict(zip(names.split(), numbers, strict=True))

    def troubled(self) -> int:
        """How many domains are blocked or unreachable."""
        with self._connection.commands() as redis:
            return int(redis.zcount(DomainKey.TROUBLED, self._connection.now() * 1000, "+inf"))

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
        """Domains in trouble first, then those being fetched, those due next, and paused ones."""
        names: dict[str, None] = {}
        for name in self._candidates(paused, offset + most):
            if name:
                names[name.decode(errors="replace").partition(" ")[0]] = None
            if len(names) >= offset + most:
                break
        return list(names)[offset:]

    def _candidates(self, paused: Sequence[str], most: int) -> Iterator[bytes | None]:
        """Read in slices, and no further than the caller goes, so that Redis is never held up."""
        now, size = self._connection.now() * 1000, min(max(most, 1), _SLICE)
        with self._connection.commands() as redis:

            def slices(key: str, **how: Any) -> Iterator[list[Any]]:
                for start in count(0, size):
                    yield (found := redis.zrange(key, start, start + size - 1, **how))
                    if len(found) < size:
                        return

            troubled = chain.from_iterable(slices(DomainKey.TROUBLED, desc=True, withscores=True))
            yield from (name for name, _ in takewhile(lambda one: one[1] > now, troubled))
            for tokens in slices(DomainKey.LEASES):
                yield from self._connection.run(
                    "domains/leased_domains", tokens=[*map(bytes.decode, tokens)]
                )
            yield from chain.from_iterable(slices(DomainKey.DUE))
            for suffix in redis.hkeys(DomainKey.SUFFIX_LEASES):
                yield from chain.from_iterable(slices(DomainKey.PARKED + suffix.decode()))
            for task in paused:
                for name, _ in redis.hscan_iter(DomainKey.TASK_DOMAINS + task, count=size):
                    yield name

    def domains(self, names: Sequence[str], paused: Sequence[str]) -> list[DomainStatus]:
        has_workers = bool(self.workers())
        found = []
        step = max(2000 // (len(paused) + 10), 1)
        for start in range(0, len(names), step):
            now, rows = self._connection.run(
                "both/read_domains", domains=names[start : start + step], paused=paused
            )
            for row in (json.loads(text.decode(errors="replace")) for text in rows):
                imposed = (int(row["state"].get(name, 0)) for name in ("crawl_delay", "backoff"))
                delay = max(row["delay"], *imposed) / 1000
                why = _explain(row, now, has_workers)
                found.append(DomainStatus(row["name"], row["high"], row["low"], delay, *why))
        return found

    def forget_old_trouble(self) -> None:
        with self._connection.commands() as redis:
            redis.zremrangebyscore(DomainKey.TROUBLED, 0, self._connection.now() * 1000)
