"""The crawl operator's work: begin a visit for each lease, and resume those whose request ended."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from typing import NamedTuple

from streamspider.config.settings import JobConfig
from streamspider.errors import UnavailableError, describe
from streamspider.fetch.choose import open_fetcher
from streamspider.fetch.protocol import Fetcher
from streamspider.frontier import Batch, Frontier, Lease, Release, Report
from streamspider.outage import Outage
from streamspider.store.store import Store
from streamspider.worker import slow_lookups
from streamspider.worker.context import TaskContext, TaskContexts
from streamspider.worker.routing import Found
from streamspider.worker.scopes import ScopeCache
from streamspider.worker.visit import Result, Shared, Steps, Visit
from streamspider.worker.watchdog import Watchdog

_IDLE_STEP_S = 0.25
_BUSY_STEP_S = 0.05
# While responses queue up, longer steps spread the cost of Redis calls and commits over more pages.
_FULL_STEP_S = 0.15
_SHORTEST_STEP_S = 0.02
# After so many links the sink has its turn, or those of index pages would pile up in memory.
_LINKS_PER_STEP = 20_000
_SESSION_POLL_S = 0.005
_UNRUNNABLE = Release(pause=0.5)


class Crawled(NamedTuple):
    """What one step hands the sink."""

    worker: str
    call: int
    reports: Sequence[Report]
    found: Sequence[Found]  # by the pages in those reports
    running: Collection[str]  # tokens of the leases that are still being fetched
    waiting: str  # the outage that holds up some of them


class Crawler:
    def __init__(self, config: JobConfig) -> None:
        self._options = config.worker
        self._frontier, self._store = Frontier(config.redis_url), Store(config.store_url)
        self._tasks = TaskContexts(config, self._frontier, self._store)
        scopes = ScopeCache(self._frontier)
        self._shared = Shared(config.worker, self._frontier, self._tasks.robots, scopes)
        self._fetcher = open_fetcher(config.worker)
        self._fetchers: dict[str, Fetcher] = {}  # by spider; one with a session has its own
        self._visits: dict[Visit, Steps[None]] = {}
        self._open: dict[int, Visit] = {}  # by the id of the request
        self._ready: deque[tuple[Visit, Result | None]] = deque()
        self._stalled: list[tuple[Visit, Result | None]] = []
        self._reports: list[Report] = []
        self._found: list[Found] = []
        self._links = 0  # in `_found`
        self._outage = Outage(pause=1.0)
        self._worker = ""
        self._watchdog = Watchdog(
            config.worker.page_timeout + _FULL_STEP_S,
            lambda: self._frontier.leases.heartbeat(self._worker),
        )

    def step(self, batch: Batch) -> Crawled:
        self._worker, self._reports, self._found, self._links = batch.worker, [], [], 0
        with self._watchdog if batch.leases or self._visits else nullcontext():
            for lease in batch.leases:
                self._begin(lease, batch)
            if self._stalled and self._outage.may_try:
                self._ready.extend(self._stalled)
                self._stalled = []
            self._work(batch)
        slow_lookups.note(batch.worker, self._fetcher.slow_lookups)
        for visit in self._visits:
            if visit.outcomes:
                self._reports.append(Report(visit.lease.token, visit.outcomes))
                visit.outcomes = []
        running = [visit.lease.token for visit in self._visits]
        waiting = str(self._outage.error or "") if self._stalled else ""
        return Crawled(batch.worker, batch.call, self._reports, self._found, running, waiting)

    def close(self) -> None:
        self._watchdog.close()
        for fetcher in {self._fetcher, *self._fetchers.values()}:
            fetcher.close()
        self._store.close()
        self._frontier.close()

    def _work(self, batch: Batch) -> None:
        """Returns when the step is over, or sooner if that lets a free domain go on."""
        start = time.monotonic()
        length = _BUSY_STEP_S if self._open else _IDLE_STEP_S
        if batch.next_due is not None:
            length = min(length, max(batch.next_due, _SHORTEST_STEP_S))
        while (spent := time.monotonic() - start) < max(_FULL_STEP_S, length):
            if not self._ready:
                if self._reports and not self._open:
                    return
                if self._reports:
                    length = _SHORTEST_STEP_S
                self._poll(max(length - spent, 0.0))
                if not self._ready and time.monotonic() - start >= length:
                    return
            if self._ready:
                self._resume(*self._ready.popleft())
            if self._links >= _LINKS_PER_STEP:
                break
        self._poll(0.0)  # sends the requests that were just started

    def _poll(self, wait: float) -> None:
        others = [one for one in self._fetchers.values() if one is not self._fetcher]
        finished = [done for fetcher in others for done in fetcher.poll(0.0)]
        if others and self._open:
            wait = min(wait, _SESSION_POLL_S)
        finished += self._fetcher.poll(0.0 if finished else wait)
        self._ready.extend((self._open.pop(id(request)), result) for request, result in finished)

    def _begin(self, lease: Lease, batch: Batch) -> None:
        with suppress(UnavailableError):
            task = self._tasks.get(lease.task, lease.version) if self._outage.may_try else None
            if task and self._fetcher_for(task):
                visit = Visit(lease, batch, task, self._shared)
                self._visits[visit] = visit.steps()
                return self._resume(visit, None)
        return self._reports.append(Report(lease.token, release=_UNRUNNABLE))

    def _fetcher_for(self, task: TaskContext) -> Fetcher | None:
        """A spider whose session cannot be made, as after a failed login, pauses its task."""
        spider = task.options.spider
        if spider not in self._fetchers:
            try:
                session = task.handler.session()
            except Exception as error:
                note = f"its spider's session failed: {describe(error).splitlines()[0]}"
                self._frontier.tasks.control("pause", task.id, note=note)
                return None
            own = session is not None
            self._fetchers[spider] = open_fetcher(self._options, session) if own else self._fetcher
        return self._fetchers[spider]

    def _resume(self, visit: Visit, result: Result | None) -> None:
        """Runs the visit up to its next request or its end. An outage stalls it."""
        if not self._outage.may_try:
            self._stalled.append((visit, result))
            return
        with self._outage:
            self._advance(visit, result)

    def _advance(self, visit: Visit, result: Result | None) -> None:
        try:
            step = self._visits[visit].send(result)
        except (StopIteration, UnavailableError) as end:
            del self._visits[visit]
            release, broken_off = visit.domain.release, isinstance(end, UnavailableError)
            if broken_off:
                release = release._replace(pause=_UNRUNNABLE.pause)
            self._reports.append(Report(visit.lease.token, visit.outcomes, release))
            if broken_off:
                raise
            return
        finally:
            self._found += visit.found
            self._links += sum(found.size for found in visit.found)
            visit.found.clear()
        if isinstance(step, UnavailableError):
            self._stalled.append((visit, None))
            raise step
        self._open[id(step)] = visit
        self._fetchers[visit.task.options.spider].start(step)
