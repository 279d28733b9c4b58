"""The crawl operator's work: begin a visit for each lease, and resume those that can go on."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from typing import NamedTuple

from streamspider.config.settings import JobConfig
from streamspider.errors import UnavailableError
from streamspider.fetch.spool import LargeResponse
from streamspider.frontier import Batch, Frontier, Lease, Release, Report
from streamspider.outage import Outage
from streamspider.store.store import Store
from streamspider.worker import slow_lookups
from streamspider.worker.backlog import Backlog
from streamspider.worker.context import TaskContexts
from streamspider.worker.drawings import Drawings
from streamspider.worker.fetchers import Fetchers
from streamspider.worker.memory import Trimmer
from streamspider.worker.open_tasks import OpenTasks
from streamspider.worker.routing import Found
from streamspider.worker.scopes import ScopeCache
from streamspider.worker.shared import Shared
from streamspider.worker.spider_thread import Call
from streamspider.worker.steps import Result, Steps
from streamspider.worker.visit import Visit
from streamspider.worker.watchdog import Watchdog

_IDLE_STEP_S = 0.25
_BUSY_STEP_S = 0.05
# While responses queue up, longer steps spread the cost of Redis calls and commits over more pages.
_FULL_STEP_S = 0.15
_SHORTEST_STEP_S = 0.02
# After so many links the sink has its turn, or those of index pages would pile up in memory.
_LINKS_PER_STEP = 20_000
_BYTES_PER_STEP = 16 * 2**20  # of large bodies, likewise
_SPIDER_POLL_S = 0.005
_DRAWING_POLL_S = 0.02
_UNRUNNABLE = Release(pause=0.5)


class Crawled(NamedTuple):
    """What one step hands the sink."""

    worker: str
    call: int
    reports: Sequence[Report]
    found: Sequence[Found]  # by the pages in those reports
    running: Collection[str]  # tokens of the leases that are still being fetched
    waiting: str  # the outage that holds up some of them
    stored: threading.Event  # for the sink to set; until then no more pages are parsed


class Crawler:
    def __init__(self, config: JobConfig) -> None:
        self._frontier = Frontier(config.redis_url)
        self._store = Store(config.store_url, self._frontier.notes)
        watchdog = Watchdog(config.worker.page_timeout + _FULL_STEP_S, self._frontier)
        self._watchdog = watchdog
        self._tasks = TaskContexts(config, self._frontier, self._store, watchdog)
        robots, scopes = self._tasks.robots, ScopeCache(self._frontier)
        drawings = self._drawings = Drawings(config.worker, self._frontier)
        self._shared = Shared(
            config.worker, self._frontier, self._store, robots, scopes, watchdog, drawings
        )
        self._open_tasks, self._unclosed = OpenTasks(self._frontier), False
        self._fetchers = Fetchers(config.worker, self._frontier)
        self._backlog = Backlog(config.worker.concurrency, self._frontier, drawings)
        self._visits: dict[Visit, Steps[None]] = {}
        self._open: dict[int, Visit] = {}  # by the id of the request
        self._ready: deque[tuple[Visit, Result | None]] = deque()
        self._stalled: list[tuple[Visit, Result | None]] = []
        self._reports: list[Report] = []
        self._found: list[Found] = []
        self._links = 0  # in `_found`
        self._bytes = 0  # of the large bodies that this step has read
        self._unstored: threading.Event | None = None
        self._outage, self._report_outage = Outage(pause=1.0), Outage(pause=1.0)
        self._trimmer = Trimmer()
        self._wakeups = self._frontier.worker_wakeups()

    def step(self, batch: Batch) -> Crawled:
        self._watchdog.worker, self._reports, self._found = batch.worker, [], []
        self._links = self._bytes = 0
        self._trimmer.step(working=bool(batch.leases or self._visits or self._unstored))
        if self._unstored and self._unstored.is_set():
            self._unstored = None
        with self._watchdog if batch.leases or self._visits else nullcontext():
            for lease in batch.leases:
                self._begin(lease, batch)
            if self._stalled and self._outage.may_try:
                self._ready.extend(self._stalled)
                self._stalled = []
            if self._unstored:  # the store is away: downloads go on, and their bodies wait
                self._poll(_BUSY_STEP_S)
            else:
                self._work(batch)
        slow_lookups.note(batch.worker, self._fetchers.common.slow_lookups)
        if self._backlog.has_calls:
            self._reports += self._backlog.leave_domains()
        if self._report_outage.may_try:
            with self._report_outage:
                self._backlog.report(batch.worker, self._tasks.loading())
                self._close_ended_tasks(batch.worker)
                self._drawings.look_after_tasks()
        for visit in self._visits:
            if visit.outcomes:
                self._reports.append(Report(visit.lease.token, visit.outcomes))
                visit.outcomes = []
        running = [visit.lease.token for visit in self._visits]
        waiting = str(self._outage.error or "") if self._stalled else ""
        stored = threading.Event()
        if self._reports:
            self._unstored = stored
        return Crawled(
            batch.worker, batch.call, self._reports, self._found, running, waiting, stored
        )

    def close(self) -> None:
        self._drawings.close()
        self._open_tasks.close()
        self._tasks.close()
        self._watchdog.close()
        self._fetchers.close()
        self._wakeups.close()
        self._store.close()
        self._frontier.close()

    def _close_ended_tasks(self, worker: str) -> None:
        tasks = self._open_tasks
        if tasks.is_due:
            for task_id in tasks.close_ended({visit.task.id for visit in self._visits}):
                self._fetchers.end_session(task_id)
            self._fetchers.close_ended({visit.session for visit in self._visits})
        self._tasks.tidy(tasks.tasks)
        if (unclosed := tasks.any_unclosed) != self._unclosed:
            self._frontier.notes.note_unclosed(worker, unclosed)
            self._unclosed = unclosed

    def _work(self, batch: Batch) -> None:
        """Returns when the step is over, or sooner if that lets a free domain go on."""
        start = time.monotonic()
        length = _BUSY_STEP_S if self._open else _IDLE_STEP_S
        if batch.next_due is not None:
            length = min(length, max(batch.next_due, _SHORTEST_STEP_S))
        if batch.asked and not (self._visits or self._reports):  # idle, and Redis answers
            self._wakeups.rest(length)
            self._poll(0.0)
            return
        while (spent := time.monotonic() - start) < max(_FULL_STEP_S, length):
            if not self._ready:
                self._ready.extend((visit, None) for visit in self._backlog.answered())
            if not self._ready:
                large = not self._stalled and self._backlog.has_next_body
                if self._reports and not (self._open or large):
                    return
                if self._reports:
                    length = _SHORTEST_STEP_S
                wait = 0.0 if large else max(length - spent, 0.0)
                if self._backlog.has_drawings:
                    wait = min(wait, _DRAWING_POLL_S)
                self._poll(min(wait, _SPIDER_POLL_S) if self._backlog.has_calls else wait)
                if not self._stalled:
                    self._ready.extend(self._backlog.next_bodies())
                if not self._ready and time.monotonic() - start >= length:
                    return
            if self._ready:
                self._resume(*self._ready.popleft())
            if self._links >= _LINKS_PER_STEP or self._bytes >= _BYTES_PER_STEP:
                break
        self._ready.extend((visit, None) for visit in self._backlog.answered())
        self._poll(0.0)  # sends the requests that were just started

    def _poll(self, wait: float) -> None:
        for request, result in self._fetchers.poll(wait, bool(self._open)):
            visit = self._open.pop(id(request))
            if isinstance(result, LargeResponse):
                self._backlog.add_body(visit, result)
            else:
                self._ready.append((visit, result))

    def _begin(self, lease: Lease, batch: Batch) -> None:
        with suppress(UnavailableError):
            task = self._tasks.get(lease.task, lease.version) if self._outage.may_try else None
            if task:
                self._open_tasks.add(task)
                visit = Visit(lease, batch, task, self._shared)
                self._visits[visit] = self._steps(visit)
                return self._resume(visit, None)
        return self._reports.append(Report(lease.token, release=_UNRUNNABLE))

    def _steps(self, visit: Visit) -> Steps[None]:
        visit.session = yield from self._fetchers.session(visit.task, lambda: visit.domain.now)
        if visit.session:
            yield from visit.steps()

    def _resume(self, visit: Visit, result: Result | None) -> None:
        """Runs the visit up to its next step or its end. An outage stalls it."""
        if not self._outage.may_try:
            self._stalled.append((visit, result))
            return
        if isinstance(result, LargeResponse):
            self._bytes += result.body.size
            result = result.loaded()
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
        if isinstance(step, Call):
            self._backlog.add_call(visit, step)
        elif isinstance(step, Future):
            self._backlog.add_drawing(visit, step)
        else:
            self._open[id(step)] = visit
            assert visit.session
            visit.session.fetcher.start(step)
