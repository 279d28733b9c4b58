"""Works out, from what Redis holds of a domain, what it is doing and when its next request goes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from streamspider.frontier.connection import moment
from streamspider.frontier.constants import HIGH, LOW
from streamspider.model import DomainState, DomainStatus, WorkerStatus

SLOW_MS = 10_000  # a request that is open for this long


class DomainReading:
    """One row of the script `read_domains`. Times are milliseconds on Redis's clock."""

    def __init__(self, row: Mapping[str, Any], now: int, workers: Mapping[str, WorkerStatus]):
        self._row, self._now, self._workers = row, now, workers
        self._fields: Mapping[str, str] = row["state"]
        self._shares = list(row["tasks"].values())
        self._running = [one for one in self._shares if one["active"]]
        self._waiting = [one for one in self._shares if "head" in one or one["retrying"]]
        self._open = self._by_connection("busy")
        self._task_delay: int = max(
            (one["delay"] for one in self._running or self._waiting), default=0
        )
        self._crawl_delay, self._backoff = self._number("crawl_delay"), self._number("backoff")
        self._base_delay = max(self._task_delay, self._crawl_delay)
        self._delay = max(self._base_delay, self._backoff)
        in_trouble = self._number("trouble") > now
        self._trouble = self._fields.get("reason", "") if in_trouble else ""
        self._ends = [int(one) for one in self._by_connection("last").values()] or [0]
        is_latest = self._number("error_at") >= max(self._ends)
        self._error = self._fields.get("error", "") if is_latest else ""
        # What `opened` holds outlasts its lease.
        opened = self._by_connection("opened")
        self._open_since = min((int(opened.get(one, now)) for one in self._open), default=None)
        self._next = self._next_request()

    def status(self) -> DomainStatus:
        high, low, retrying = (
            sum(one[name] for one in self._shares) for name in (HIGH, LOW, "retrying")
        )
        return DomainStatus(
            self._row["name"],
            high,
            low,
            self._delay / 1000,
            *self._explain(),
            retrying=retrying,
            spilled=any(one.get("spilled") for one in self._shares),
            next_request_at=moment(self._next),
            open_since=moment(self._open_since),
            error=self._error or None,
            base_delay=self._base_delay / 1000,
        )

    def _number(self, field: str) -> int:
        return int(self._fields.get(field) or 0)

    def _by_connection(self, kind: str) -> dict[str, str]:
        named = ((*field.partition(":"), value) for field, value in self._fields.items())
        return {connection: value for start, _, connection, value in named if start == kind}

    def _next_request(self) -> int | None:
        """The rules are those of `ready_at` in turn.lua, and of `decisions.before_request`."""
        shares = [one for one in self._waiting if one["active"]]
        if self._open or self._row.get("parked") or not (shares and self._workers):
            return None
        heads = [one["head"] for one in shares if "head" in one]
        queued_at = float(self._row["due"] or 0) if heads else min(s["retry_at"] for s in shares)
        is_single = self._trouble or self._crawl_delay or self._backoff
        connections = 1 if is_single else min(one["connections"] for one in shares)
        if connections > 1 and heads:
            queued_at = 0  # that was the time of the first connection alone
        last = max(self._ends) if connections == 1 else min(self._ends)
        at = int(max(queued_at, last + self._delay, self._number("hold"), self._now))
        origin, probe_at = self._fields.get("origin"), self._number("probe_at")
        if self._trouble and at < probe_at and all(f" {origin}/" in head for head in heads):
            return None if self._number("given_up") else probe_at
        return at

    def _explain(self) -> tuple[DomainState, str]:
        has_turn = self._running and not self._workers  # only a worker finds that it is over
        if not (self._waiting or self._open or has_turn):
            before = self._trouble or self._error
            return "idle", "nothing is queued" + (f"; before that: {before}" if before else "")
        if not self._open and not any(one["active"] for one in self._waiting):
            if any(one["state"] == "paused" for one in self._waiting):
                return "paused", "its task is paused"
            if self._workers:
                return "waiting", "its task is starting"
        if self._trouble:
            state: DomainState = "blocked" if self._number("blocked") else "unreachable"
            return state, self._trouble + self._outlook()
        if not self._workers:
            return "waiting", "no worker is running"
        return self._while_open() if self._open else self._between_requests()

    def _while_open(self) -> tuple[DomainState, str]:
        holders = (self._workers.get(token.partition("/")[0]) for token in self._open.values())
        if waiting := next((one.waiting for one in holders if one and one.waiting), None):
            return "waiting", f"its worker waits: {waiting}"
        if self._error:
            return "retrying", f"its last request failed ({self._error}){self._outlook()}"
        if self._open_for >= SLOW_MS:
            return "slow", f"a request has been open for {_duration(self._open_for)}"
        return "fetching", "a request is open"

    def _between_requests(self) -> tuple[DomainState, str]:
        outlook = self._outlook()
        if self._number("hold") > self._now or self._backoff > self._base_delay:
            how = f" ({self._error})" if self._error else ""
            return "backing off", f"the site asked us to slow down{how}{outlook}"
        if self._error:
            return "retrying", f"its last request failed ({self._error}){outlook}"
        if self._row.get("parked"):
            return "waiting", f"sites under {self._fields['pool']} share a limit on open requests"
        if self._next == self._now:
            return "ready", "due, and waiting for a free worker"
        if not any("head" in one for one in self._running):
            return "waiting", f"its URLs wait to be tried again{outlook}"
        if self._crawl_delay > self._task_delay:
            asked = f"Crawl-delay {self._crawl_delay / 1000:g}"
            return "waiting", f"its robots.txt asks for {asked}{outlook}"
        return "waiting", f"its delay is {self._task_delay / 1000:g} s{outlook}"

    @property
    def _open_for(self) -> int:
        return self._now - (self._open_since or self._now)

    def _outlook(self) -> str:
        if not self._workers:
            return "; no worker is running"
        if self._open:
            return f"; a request has been open for {_duration(self._open_for)}"
        return (
            "" if self._next is None else f"; next request in {_duration(self._next - self._now)}"
        )


def _duration(milliseconds: int) -> str:
    if milliseconds >= 120_000:
        return f"{milliseconds / 60_000:.0f} min"
    return f"{milliseconds / 1000:.{0 if milliseconds >= 10_000 else 1}f} s"
