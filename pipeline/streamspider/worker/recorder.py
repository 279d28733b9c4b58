"""The sink: store the pages, then queue their links, and acknowledge last.

A step that cannot be done now is tried again on later ticks, while the leases are renewed.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping

from streamspider.config.settings import JobConfig
from streamspider.errors import RedisFullError
from streamspider.frontier.connection import Connection
from streamspider.frontier.domains.leases import Leases
from streamspider.frontier.messages import Acknowledgement, Settled
from streamspider.model import DEFAULT_TASK, Page
from streamspider.outage import Outage
from streamspider.store.results import Results
from streamspider.store.store import Store
from streamspider.worker.report import Found, Outcomes, Report
from streamspider.worker.routing import Router

_LINKS_PER_SCRIPT = 500
_SETTLED_PER_SCRIPT = 200
_LINK_TIME_S = 1.0  # per tick; enough for some 50,000 links
_RENEW_EVERY_S = 2.0


class Recorder:
    def __init__(self, config: JobConfig) -> None:
        self._store = Store(config.store_url)
        self._leases = Leases(Connection(config.redis_url))
        self._router = Router(self._leases)
        self._reports: list[Report] = []
        self._store_outage, self._link_outage, self._redis_outage = Outage(1), Outage(0.1), Outage()
        self._counts: Counter[str] = Counter()
        self._renew_at = 0.0
        self._said = ""

    def record(self, outcomes: Outcomes) -> Mapping[str, int]:
        self._reports += outcomes.reports
        self._counts = Counter()
        if self._reports:
            if self._store_outage.may_try:
                with self._store_outage:
                    self._write()
            if self._link_outage.may_try:
                with self._link_outage:
                    self._send_links()
        if self._redis_outage.may_try:
            with self._redis_outage:
                self._acknowledge()
                self._renew(outcomes)
        return self._counts

    def close(self) -> None:
        self._store.close()
        self._leases.connection.close()

    def _write(self) -> None:
        stored = [pair for report in self._reports for pair in report.records]
        refused = self._store.write([record for record, _ in stored])
        standing = self._successes([record.page for record, _ in stored if record.page.error])
        for record, settled in stored:
            page = record.page
            if page.error and (page.task, page.key) in standing:
                _recount(settled, "fetched")
            elif refused and (page.task, page.key) in refused and not page.error:
                _recount(settled, "failed")
            self._counts["failed" if page.error else "fetched"] += 1
            self._counts["bytes"] += len(page.body or b"")
        for report in self._reports:
            report.records = []

    def _successes(self, failures: list[Page]) -> set[tuple[str, int]]:
        """Those that a fetch which was never acknowledged has stored: its row stands.

        The default task counts each push, so there the earlier success has been counted.
        """
        ids = [(page.task, page.key) for page in failures if page.task != DEFAULT_TASK]
        rows = Results(self._store).pages_by_id(ids) if ids else {}
        return {page_id for page_id, row in rows.items() if row.error is None}

    def _send_links(self) -> None:
        self._router.tidy()
        stored = [report for report in self._reports if not report.records]
        self._router.follow([hop for report in stored for hop in report.hops])
        for report in stored:
            report.hops = []
        deadline = time.monotonic() + _LINK_TIME_S
        while time.monotonic() < deadline and (some := self._next_slices(stored)):
            self._counts["links"] += self._router.send([found for _, found in some])
            for report, _ in some:
                del report.found[0]

    def _next_slices(self, reports: list[Report]) -> list[tuple[Report, Found]]:
        some, size = [], 0
        for report in reports:
            for found in report.found:
                some.append((report, found))
                size += len(found)
                if size >= _LINKS_PER_SCRIPT:
                    return some
        return some

    def _acknowledge(self) -> None:
        while ready := self._next_ready():
            now = time.monotonic()
            self._leases.acknowledge([_acknowledgement(report, now) for report in ready])
            done = set(map(id, ready))
            self._reports = [report for report in self._reports if id(report) not in done]

    def _next_ready(self) -> list[Report]:
        ready, size, held_up = [], 0, set()
        for report in self._reports:
            if report.records or report.hops or report.found or report.token in held_up:
                held_up.add(report.token)
                continue
            ready.append(report)
            size += len(report.settled) + 1
            if size >= _SETTLED_PER_SCRIPT:
                break
        return ready

    def _renew(self, outcomes: Outcomes) -> None:
        stop = str(self._store_outage.error or "") or outcomes.waiting
        full = self._link_outage.error
        waiting = stop or (str(full) if isinstance(full, RedisFullError) else "")
        if time.monotonic() < self._renew_at and waiting == self._said:
            return
        keep = {*outcomes.running, *(report.token for report in self._reports)}
        self._leases.renew(outcomes.worker, outcomes.call, keep, waiting, stop=bool(stop))
        self._renew_at, self._said = time.monotonic() + _RENEW_EVERY_S, waiting


def _recount(settled: Settled, outcome: str) -> None:
    """Counts the entry as its row has ended up."""
    counts = Counter({name: n for name, n in settled["counts"].items() if ":" in name})
    if f"crawled:{settled['stage']}" not in counts:  # the row replaces a counted redirect
        counts.subtract(("fetched", "redirects"))
    counts[outcome] += 1
    settled["counts"] = counts


def _acknowledgement(report: Report, now: float) -> Acknowledgement:
    acknowledgement: Acknowledgement = {"token": report.token, "settled": report.settled}
    if report.release is not None:
        acknowledgement["release"] = report.release
        if report.ended is not None:
            # Rounded down, and short of the clock's own rounding, so that no gap is cut.
            report.release["ended_ago"] = int((now - report.ended) * 1000) - 1
    return acknowledgement
