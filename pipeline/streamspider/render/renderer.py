"""Draws pages on a thread of its own, which has an event loop, the browser and its fetchers."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TYPE_CHECKING

from streamspider.config.settings import WorkerOptions
from streamspider.fetch.choose import open_fetcher
from streamspider.policy.rendering import plan_of
from streamspider.render.browser import open_browser
from streamspider.render.cache import Cache
from streamspider.render.contract import NotDrawn, Order
from streamspider.render.gate import Gate
from streamspider.render.job import Drawn, Job, Stopped, Traffic
from streamspider.render.network import PageNetwork
from streamspider.render.results import Results, cookies_for, document_of
from streamspider.render.robots import RobotsReader
from streamspider.render.seats import Seats
from streamspider.render.wire import Wire

if TYPE_CHECKING:
    import requests

_CLOSE_S = 10.0


class Sitting:
    """One page's time with the renderer."""

    def __init__(self, job: Job) -> None:
        self.job, self.traffic = job, Traffic(job.response.ended)
        self.has_begun = False  # in the browser
        # It raises Stopped, or InputError if there is no browser.
        self.result: Future[Drawn]
        self.stopped = asyncio.Event()  # only for the renderer


class Renderer:
    """Its methods are for one other thread. The browser starts with the first page."""

    def __init__(self, options: WorkerOptions) -> None:
        self._options, self._browser = options, open_browser(options)
        self._seats, self._cache, self._results = Seats(), Cache(), Results()
        self._robots = RobotsReader(options.patience)
        self._common = Wire(partial(open_fetcher, options))
        self._of_task: dict[str, tuple[requests.Session, Wire]] = {}
        self._sittings: set[Sitting] = set()
        self._caller = ThreadPoolExecutor(1, "render-sites")
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="render", daemon=True)
        self._thread.start()

    @property
    def warnings(self) -> Sequence[str]:
        return list(self._browser.warnings)

    def draw(self, job: Job) -> Sitting:
        sitting = Sitting(job)
        sitting.result = asyncio.run_coroutine_threadsafe(self._sit(sitting), self._loop)
        return sitting

    def stop(self, sitting: Sitting) -> None:
        self._loop.call_soon_threadsafe(sitting.stopped.set)

    def forget(self, task: str) -> None:
        asyncio.run_coroutine_threadsafe(self._forget(task), self._loop)

    def close(self) -> None:
        wait([asyncio.run_coroutine_threadsafe(self._close(), self._loop)], _CLOSE_S)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(_CLOSE_S)
        self._caller.shutdown(wait=False, cancel_futures=True)
        if not self._thread.is_alive():
            self._loop.close()

    async def _sit(self, sitting: Sitting) -> Drawn:
        job = sitting.job
        gate = Gate(job, sitting.traffic, self._wire(job), self._caller, self._options)
        drawing = asyncio.create_task(self._draw(sitting, gate))
        stopped = asyncio.create_task(sitting.stopped.wait())
        self._sittings.add(sitting)
        try:
            await asyncio.wait([drawing, stopped], return_when=asyncio.FIRST_COMPLETED)
            stopped.cancel()
            drawing.cancel()
            await gate.close()
            await asyncio.wait([drawing])
        finally:
            self._sittings.discard(sitting)
        if drawing.cancelled() or (sitting.stopped.is_set() and not drawing.exception()):
            raise Stopped
        return drawing.result()

    async def _draw(self, sitting: Sitting, gate: Gate) -> Drawn:
        job, plan = sitting.job, plan_of(sitting.job.request)
        network = PageNetwork(job, plan, gate, self._robots, self._cache, sitting.stopped.set)
        await gate.ask(job.sites.begin)
        async with self._seats.seat(gate.clock, paced=job.paced):
            sitting.has_begun = True
            cookies, of_session = cookies_for(job)
            url, most = job.request.url, job.options.max_body
            order = Order(job.task, url, document_of(job), plan, [*cookies, *of_session], most)
            try:
                drawing = await self._browser.draw(order, network)
            except NotDrawn as error:
                return self._results.of_failure(job, network.ledger, error)
        if not job.options.no_cookies:
            names = {one[:3] for one in of_session}  # which the session keeps up by itself
            job.jar.take_over(gate.domain, [one for one in drawing.cookies if one[:3] not in names])
        return self._results.of_drawing(job, network.ledger, drawing)

    def _wire(self, job: Job) -> Wire:
        if job.session is None:
            return self._common
        session, wire = self._of_task.get(job.task, (None, None))
        if wire and session is job.session:
            return wire
        if wire:  # its spider has logged in again
            wire.close()
        wire = Wire(partial(open_fetcher, self._options, job.session))
        self._of_task[job.task] = job.session, wire
        return wire

    async def _forget(self, task: str) -> None:
        self._cache.forget(task)
        if task in self._of_task:
            self._of_task.pop(task)[1].close()
        await self._browser.forget(task)

    async def _close(self) -> None:
        for sitting in self._sittings:
            sitting.stopped.set()
        try:
            await self._browser.close()
            while self._sittings:
                await asyncio.sleep(0.02)
        finally:
            for wire in self._common, *(wire for _, wire in self._of_task.values()):
                wire.close()
