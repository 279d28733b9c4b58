"""The sink: store the pages, then queue their links, and acknowledge last.

A step that cannot be done now is tried again later, while the leases are renewed.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping

from streamspider.config.settings import JobConfig
from streamspider.errors import RedisFullError
from streamspider.frontier import Frontier, Report
from streamspider.model import DEFAULT_TASK, Outcome, Page
from streamspider.outage import Outage
from streamspider.store.results import Results
from streamspider.store.store import Store
from streamspider.worker.copies import Copies, as_compared
from streamspider.worker.crawler import Crawled
from streamspider.worker.routing import Router

_OUTCOMES_PER_CALL = 200
_LINK_TIME_S = 1.0  # per step; enough for some 50,000 links
_RENEW_EVERY_S = 2.0


class Recorder:
    def __init__(self, config: JobConfig) -> None:
        self._frontier = Frontier(config.redis_url)
        self._store = Store(config.store_url, self._frontier.notes)
        self._router = Router(self._frontier)
        self._copies = Copies()
        self._unstored: list[Crawled] = []
        self._unacknowledged: list[Report] = []
        self._store_outage, self._link_outage, self._redis_outage = Outage(1), Outage(0.1), Outage()
        self._renew_at = 0.0
        self._said = ""

    def record(self, crawled: Crawled) -> Mapping[str, int]:
        """Returns counts for Flink's metrics."""
        counts: Counter[str] = Counter()
        if crawled.reports:
            self._unstored.append(crawled)
        if self._unstored and self._store_outage.may_try:
            with self._store_outage:
                self._store_pages(counts)
        if (self._router.waiting or self._link_outage.error) and self._link_outage.may_try:
            with self._link_outage:
                deadline = time.monotonic() + _LINK_TIME_S
                while self._router.waiting and time.monotonic() < deadline:
                    counts["links"] += self._router.send_some()
        if self._redis_outage.may_try:
            with self._redis_outage:
                self._acknowledge()
                self._renew(crawled)
        return counts

    def close(self) -> None:
        self._store.close()
        self._frontier.close()

    def _store_pages(self, counts: Counter[str]) -> None:
        reports = [report for crawled in self._unstored for report in crawled.reports]
        outcomes = [one for report in reports for one in report.outcomes]
        records = [one.record for one in outcomes if one.record]
        refused, compared = self._store.write_and_compare(records)
        standing = self._stored_successes([one.page for one in records if one.page.error])

        left_out = {}
        for found in (one for crawled in self._unstored for one in crawled.found):
            page_id = found.task.id, found.key
            kept = self._copies.thinned(found, compared.get(page_id))
            if kept is not found:
                left_out[page_id] = found.size - kept.size
            self._router.accept(kept)

        def as_stored(outcome: Outcome) -> Outcome:
            """Without its body, which would else be held for as long as Redis is down or full."""
            if compared or left_out:
                outcome = as_compared(outcome, compared, left_out)
            if outcome.as_notice:
                outcome = outcome._replace(as_notice=None)
            if page := outcome.record and outcome.record.page:
                if page.error and (page.task, page.key) in standing:
                    return outcome._replace(record=None, result="fetched")
                if not page.error and (page.task, page.key) in refused:
                    return outcome._replace(record=None, result="failed", items=0)
            return outcome._replace(record=None)

        reports = [
            Report(one.token, [*map(as_stored, one.outcomes)], one.release) for one in reports
        ]
        for record in (one.record for one in outcomes if one.record and one.result != "left"):
            counts["failed" if record.page.error else "fetched"] += 1
            counts["bytes"] += len(record.page.body or b"")
        for crawled in self._unstored:
            crawled.stored.set()
        self._unacknowledged += reports
        self._unstored = []

    def _stored_successes(self, failures: list[Page]) -> set[tuple[str, int]]:
        """Those that an earlier fetch, never acknowledged, has stored as a success, which stands.

        The default task counts each push, so there the earlier success has been counted.
        """
        ids = [(page.task, page.key) for page in failures if page.task != DEFAULT_TASK]
        rows = Results(self._store).pages_by_id(ids) if ids else {}
        return {page_id for page_id, row in rows.items() if not (row.error or row.redirect_to)}

    def _acknowledge(self) -> None:
        held_up = {found.lease.token for found in self._router.waiting}
        while ready := self._next_ready(held_up):
            self._frontier.leases.acknowledge(ready)
            done = set(map(id, ready))
            self._unacknowledged = [one for one in self._unacknowledged if id(one) not in done]

    def _next_ready(self, held_up: set[str]) -> list[Report]:
        ready, size = [], 0
        for report in self._unacknowledged:
            if report.token not in held_up:
                ready.append(report)
                if (size := size + len(report.outcomes) + 1) >= _OUTCOMES_PER_CALL:
                    break
        return ready

    def _renew(self, crawled: Crawled) -> None:
        stop = str(self._store_outage.error or "") or crawled.waiting
        full = self._link_outage.error
        waiting = stop or (str(full) if isinstance(full, RedisFullError) else "")
        if time.monotonic() < self._renew_at and waiting == self._said:
            return
        unstored = (report for one in self._unstored for report in one.reports)
        keep = {*crawled.running, *(one.token for one in (*unstored, *self._unacknowledged))}
        self._frontier.leases.renew(crawled.worker, crawled.call, keep, waiting, stop=bool(stop))
        self._renew_at, self._said = time.monotonic() + _RENEW_EVERY_S, waiting
