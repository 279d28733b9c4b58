"""Visits that wait for the worker and not for a site: for room, a spider or the browser."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future
from itertools import takewhile
from typing import Any

from streamspider.config.settings import TaskOptions
from streamspider.fetch.spool import LargeResponse
from streamspider.frontier import Frontier, Load, Report
from streamspider.worker.drawings import Drawings
from streamspider.worker.hold_ups import HoldUps
from streamspider.worker.spider_thread import Call, SpiderThread
from streamspider.worker.visit import Visit

_BYTES_AT_ONCE = 2 * 2**20
_BYTES_PER_SPIDER = 4 * 2**20
_BEHIND_S = 1.0
_LEAVE_DOMAIN_S = 3.0
_REPEAT_S = 2.0


class Backlog:
    def __init__(self, concurrency: int, frontier: Frontier, drawings: Drawings) -> None:
        self._enough = max(concurrency // 8, 1)  # to keep the worker busy while more are fetched
        self._leases, self._hold_ups = frontier.leases, HoldUps(frontier)
        self._told, self._repeat_at = Load(), 0.0
        self._bodies: dict[str, deque[tuple[Visit, LargeResponse]]] = {}  # by task, next first
        self._callers: dict[Call[Any], Visit] = {}
        self._threads: dict[SpiderThread, TaskOptions] = {}  # those that have calls
        self._drawings = drawings
        self._drawn: dict[Future[Any], Visit] = {}

    @property
    def has_calls(self) -> bool:
        return bool(self._callers)

    @property
    def has_drawings(self) -> bool:
        return bool(self._drawn)

    @property
    def has_next_body(self) -> bool:
        return any(_has_room(waiting[0][0]) for waiting in self._bodies.values())

    def add_body(self, visit: Visit, response: LargeResponse) -> None:
        self._bodies.setdefault(visit.task.id, deque()).append((visit, response))

    def add_call(self, visit: Visit, call: Call[Any]) -> None:
        thread = visit.task.thread
        assert thread
        thread.add(call)
        self._callers[call], self._threads[thread] = visit, visit.task.options

    def add_drawing(self, visit: Visit, drawing: Future[Any]) -> None:
        self._drawn[drawing] = visit

    def answered(self) -> list[Visit]:
        """Runs the new calls, and returns the visits whose call or drawing has ended."""
        visits = [self._drawn.pop(one) for one in list(self._drawn) if one.done()]
        for thread in list(self._threads):
            thread.hand_over()
            visits += [self._callers.pop(call) for call in thread.collect()]
            if not thread.calls:
                del self._threads[thread]
        return visits

    def next_bodies(self) -> list[tuple[Visit, LargeResponse]]:
        """A few to read into memory now, or one that is very large. Tasks take turns."""
        taken, size = [], 0
        for task, waiting in list(self._bodies.items()):
            if size >= _BYTES_AT_ONCE or not _has_room(waiting[0][0]):
                continue
            while waiting and size < _BYTES_AT_ONCE:
                taken.append(waiting.popleft())
                size += taken[-1][1].body.size
            del self._bodies[task]
            if waiting:
                self._bodies[task] = waiting
        return taken

    def leave_domains(self) -> list[Report]:
        """Those of visits that have long waited for their spider, so that others can use them."""
        long_ago = time.monotonic() - _LEAVE_DOMAIN_S
        old = takewhile(lambda call: call.asked < long_ago, self._callers)
        visits = (self._callers[call] for call in old if not call.done)
        return [
            Report(visit.lease.token, release=visit.domain.leave())
            for visit in visits
            if not (visit.domain.has_left or visit.domain.must_stay)
        ]

    def report(self, worker: str, loading: Collection[str]) -> None:
        """Tells the frontier what is behind, and `status` which spider that is due to.

        `loading` has the digests of the submitted spiders that this worker cannot run yet.
        """
        load, now = self._load(loading), time.monotonic()
        if load != self._told or (any(load) and now >= self._repeat_at):
            self._leases.note_load(worker, load)
            self._told, self._repeat_at = load, now + _REPEAT_S
        spiders = [thread.hold_up(of.spider) for thread, of in self._threads.items()]
        self._hold_ups.report([*spiders, *self._drawings.warnings])

    def _load(self, loading: Collection[str]) -> Load:
        long_ago = time.monotonic() - _BEHIND_S
        tasks = {
            task: len(waiting)
            for task, waiting in self._bodies.items()
            if waiting[0][1].ended < long_ago
        }
        slow = [thread for thread in self._threads if thread.behind > _BEHIND_S]
        # A spider that has had to leave a domain would only take it again.
        stuck = [
            self._threads[one]
            for one in slow
            if len(one.calls) >= self._enough or one.behind > _LEAVE_DOMAIN_S
        ]
        full = [task for task, count in tasks.items() if count >= self._enough]
        return Load(
            sum(tasks.values()) + sum(len(thread.calls) for thread in slow) + len(self._drawn),
            frozenset([*full, *self._drawings.full_tasks()]),
            frozenset([*loading, *(options.code or options.spider for options in stuck)]),
        )


def _has_room(visit: Visit) -> bool:
    return visit.task.thread is None or visit.task.thread.size < _BYTES_PER_SPIDER
