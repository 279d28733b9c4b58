"""The crawl operator's work: start each lease's requests, and read whatever has finished."""

from __future__ import annotations

import time
from collections import deque
from contextlib import nullcontext, suppress

from streamspider.config.settings import JobConfig
from streamspider.errors import UnavailableError
from streamspider.fetch.choose import open_fetcher
from streamspider.fetch.protocol import Fetcher
from streamspider.frontier.connection import Connection
from streamspider.frontier.domains.leases import Leases
from streamspider.frontier.messages import Batch, Lease
from streamspider.frontier.tasks.tasks import Tasks
from streamspider.model import Failure, HttpResponse
from streamspider.outage import Outage
from streamspider.store.store import Store
from streamspider.worker.context import TaskContext, TaskContexts
from streamspider.worker.origins import Origins
from streamspider.worker.outcome import describe
from streamspider.worker.report import Outcomes, Report
from streamspider.worker.visit import Tools, Visit
from streamspider.worker.watchdog import Watchdog

IDLE_TICK_S = 0.25
BUSY_TICK_S = 0.05
# While replies queue up, longer ticks spread the cost of Redis calls and commits over more pages.
FULL_TICK_S = 0.15
# After so many new links the sink has its turn, or those of index pages would pile up in memory.
_LINKS_PER_TICK = 5000
_SHORTEST_TICK_S = 0.02
_SESSION_POLL_S = 0.005
_UNRUNNABLE_PAUSE_MS = 500


class Crawler:
    def __init__(self, config: JobConfig) -> None:
        self._options = config.worker
        self._connection, self._store = Connection(config.redis_url), Store(config.store_url)
        self._leases = Leases(self._connection)
        self._tools = Tools(
            config.worker, self._leases, Origins(self._leases, config.worker.user_agent)
        )
        self._tasks = TaskContexts(config, self._connection, self._store)
        self._fetcher = open_fetcher(config.worker)
        self._fetchers: dict[str, Fetcher] = {}  # by spider; one with a session has its own
        self._visits: dict[str, Visit] = {}
        self._open: dict[int, Visit] = {}  # by the id of the call
        self._ready: deque[tuple[Visit, HttpResponse | Failure]] = deque()
        self._stalled: list[tuple[Visit, HttpResponse | Failure]] = []
        self._reports: list[Report] = []
        self._links = 0  # found in this tick
        self._outage = Outage(pause=1.0)
        self._worker = ""
        self._watchdog = Watchdog(
            config.worker.page_timeout + FULL_TICK_S, lambda: self._leases.heartbeat(self._worker)
        )

    def step(self, batch: Batch) -> Outcomes:
        self._worker, self._reports, self._links = batch.worker, [], 0
        with self._watchdog if batch.leases or self._visits else nullcontext():
            for lease in batch.leases:
                self._begin(lease, batch)
            if self._stalled and self._outage.may_try:
                self._ready.extend(self._stalled)
                self._stalled = []
            self._work(batch)
        self._reports += [one.take_report() for one in self._visits.values() if one.report.settled]
        waiting = str(self._outage.error or "") if self._stalled else ""
        return Outcomes(batch.worker, batch.call, self._reports, list(self._visits), waiting)

    def close(self) -> None:
        self._watchdog.close()
        for fetcher in {self._fetcher, *self._fetchers.values()}:
            fetcher.close()
        self._store.close()
        self._connection.close()

    def _work(self, batch: Batch) -> None:
        """Returns when the tick is over, or sooner if that lets a free domain go on."""
        start = time.monotonic()
        length = BUSY_TICK_S if self._open else IDLE_TICK_S
        if batch.next_due is not None:
            length = min(length, max(batch.next_due, _SHORTEST_TICK_S))
        while (spent := time.monotonic() - start) < max(FULL_TICK_S, length):
            if not self._ready:
                if self._reports and not self._open:
                    return
                if self._reports:
                    length = _SHORTEST_TICK_S
                self._poll(max(length - spent, 0.0))
                if not self._ready and time.monotonic() - start >= length:
                    return
            if self._ready:
                self._finish(*self._ready.popleft())
            if self._links >= _LINKS_PER_TICK:
                break
        self._poll(0.0)  # sends the requests that were just started

    def _poll(self, wait: float) -> None:
        others = [one for one in self._fetchers.values() if one is not self._fetcher]
        finished = [done for fetcher in others for done in fetcher.poll(0.0)]
        if others and self._open:
            wait = min(wait, _SESSION_POLL_S)
        finished += self._fetcher.poll(0.0 if finished else wait)
        self._ready.extend((self._open.pop(id(call)), result) for call, result in finished)

    def _begin(self, lease: Lease, batch: Batch) -> None:
        with suppress(UnavailableError):
            task = self._tasks.get(lease.task, lease.version)
            if task and self._fetcher_for(task):
                task.handler.sitemaps_of = self._tools.origins.sitemaps_of
                self._visits[lease.token] = Visit(lease, batch, task, self._tools)
        if visit := self._visits.get(lease.token):
            self._advance(visit)
        else:
            report = Report(lease.token)
            report.release = {"origins": [], "successes": 0, "pause": _UNRUNNABLE_PAUSE_MS}
            self._reports.append(report)

    def _fetcher_for(self, task: TaskContext) -> Fetcher | None:
        """A spider whose session cannot be made, as after a failed login, pauses its task."""
        spider = task.options.spider
        if spider not in self._fetchers:
            try:
                session = task.handler.session()
            except Exception as error:
                note = f"its spider's session failed: {describe(error).splitlines()[0]}"
                Tasks(self._connection).control("pause", task.id, note=note)
                return None
            own = session is not None
            self._fetchers[spider] = open_fetcher(self._options, session) if own else self._fetcher
        return self._fetchers[spider]

    def _advance(self, visit: Visit) -> None:
        call = None
        if self._outage.may_try:
            with self._outage:
                call = visit.next_call()
        if call:
            self._open[id(call)] = visit
            self._fetchers[visit.task.options.spider].start(call)
            return
        del self._visits[visit.lease.token]
        self._reports.append(report := visit.take_report(last=True))
        if self._outage.error and report.release:
            report.release["pause"] = _UNRUNNABLE_PAUSE_MS

    def _finish(self, visit: Visit, result: HttpResponse | Failure) -> None:
        finished, found = False, visit.report.found
        slices = len(found)
        if self._outage.may_try:
            with self._outage:
                if suspect := visit.suspect:
                    self._leases.mark_suspect(self._worker, suspect)
                try:
                    visit.finish(result)
                    finished = True
                finally:
                    if suspect:
                        self._leases.mark_suspect(self._worker, "")
        if finished:
            self._links += sum(map(len, found[slices:]))
            self._advance(visit)
        else:
            self._stalled.append((visit, result))
