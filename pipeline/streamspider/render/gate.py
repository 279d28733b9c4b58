"""The one way out for a page's subrequests: each waits for its domain's turn."""

from __future__ import annotations

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, TypeVarTuple

from streamspider.config.settings import WorkerOptions
from streamspider.model import Failure, Fault, HttpRequest
from streamspider.parse.urls import domain_of, origin_of
from streamspider.policy import subrequests
from streamspider.policy.backoff import Pace
from streamspider.policy.problems import is_free_to_repeat
from streamspider.policy.subrequests import Lack, Slowing
from streamspider.render.job import Job, Stopped, Traffic, Turn
from streamspider.render.seats import Clock
from streamspider.render.wire import Result, Wire

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_ASK_EVERY_S = 1.0
_GRACE_S = 1.0  # for requests that are open when their page ends
_TURN_MOVES = 3  # so that a page which polls is scrolled all the same


class Gate:
    def __init__(
        self, job: Job, traffic: Traffic, wire: Wire, caller: Executor, options: WorkerOptions
    ) -> None:
        self._job, self._traffic, self._wire = job, traffic, wire
        self._caller, self._patience = caller, options.patience
        self.timeout = options.timeout
        self.domain, self.clock = domain_of(job.request.url), Clock()
        self._room: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(subrequests.OPEN_PER_PAGE)
        )
        self._numbers = itertools.count()
        self._open: dict[asyncio.Future[Result], asyncio.Task[None]] = {}
        self._last_turn, self._is_closed = 0.0, False

    async def ask(self, call: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Calls one of `Sites`, which may wait for Redis."""
        return await asyncio.get_running_loop().run_in_executor(self._caller, call, *arguments)

    async def send(self, request: HttpRequest, crawl_delay: float) -> Result | Lack:
        foreign = self._job.foreign or domain_of(request.url) != self.domain
        request = replace(request, foreign=foreign)
        result = await self._send(request, crawl_delay)
        is_turned_away = isinstance(result, Failure) and result.fault == Fault.AGAIN
        if is_turned_away and not isinstance(result, Lack) and is_free_to_repeat(request, result):
            return await self._send(request, crawl_delay)
        return result

    async def take_turn(self) -> None:
        with self.clock.waiting():
            for _ in range(_TURN_MOVES):
                due = max(self._traffic.ended, self._last_turn) + self._job.delay
                await asyncio.sleep(max(due - time.monotonic(), 0))
        self._last_turn = time.monotonic()

    async def close(self) -> None:
        """Returns when nothing of this page is on the network."""
        self._is_closed = True
        if self._open:
            await asyncio.wait(self._open.values(), timeout=_GRACE_S)
        for future in self._open:
            self._wire.abandon(future)
        if self._open:
            await asyncio.wait(self._open.values())

    async def _send(self, request: HttpRequest, crawl_delay: float) -> Result | Lack:
        number, origin = next(self._numbers), origin_of(request.url)
        room, sent = self._room[domain_of(origin)], None
        await room.acquire()
        try:
            turn = await self._wait_for_turn(number, origin, crawl_delay)
            if isinstance(turn, Lack):
                return turn
            if self._is_closed:
                return subrequests.UNANSWERED
            sent = self._wire.send(request)
        finally:
            if sent is None:  # its turn may have been granted just as it was cancelled
                room.release()
                self._caller.submit(self._job.sites.close, number, origin, crawl_delay, Slowing())
        # It keeps its turn until it has ended, even if the browser no longer wants it.
        ending = self._end(sent, number, origin, crawl_delay, turn)
        self._open[sent] = task = asyncio.create_task(ending)
        await asyncio.shield(task)
        return sent.result()

    async def _wait_for_turn(self, number: int, origin: str, crawl_delay: float) -> Turn | Lack:
        turn, held = await self.ask(self._job.sites.open, number, origin, crawl_delay), 0.0
        with self.clock.waiting():
            while turn.wait:
                if turn.held and (lack := subrequests.after_hold(turn.wait, held, self._patience)):
                    return lack
                if self._is_closed or self.clock.waited > subrequests.MAX_WAIT_S:
                    return subrequests.TOO_LONG
                await asyncio.sleep(pause := min(turn.wait, _ASK_EVERY_S))
                held += pause * turn.held
                turn = await self.ask(self._job.sites.open, number, origin, crawl_delay)
        return turn

    async def _end(
        self, sent: asyncio.Future[Result], number: int, origin: str, crawl_delay: float, turn: Turn
    ) -> None:
        job, domain = self._job, domain_of(origin)
        try:
            result, is_own = await sent, domain == self.domain
            pace = Pace(self._patience, job.options.delay, max(turn.gap, job.delay * is_own))
            # On the page's own domain the back-off fades once for each visit.
            slowing = subrequests.slowing(result, pace, 0.0 if is_own else turn.backoff)
            if is_own:
                self._traffic.ended = max(self._traffic.ended, result.ended)
                self._traffic.too_fast |= slowing.backoff is not None
            with suppress(Stopped):
                await self.ask(job.sites.close, number, origin, crawl_delay, slowing)
        finally:
            del self._open[sent]
            self._room[domain].release()
