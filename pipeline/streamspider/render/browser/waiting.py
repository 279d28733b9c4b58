"""Waits for a page to be done, and scrolls and clicks it."""

from __future__ import annotations

import asyncio
import contextlib
import time

from streamspider.model import Render
from streamspider.render.browser.settling import Look, time_to_wait
from streamspider.render.browser.tab import Tab
from streamspider.render.browser.traffic import Traffic
from streamspider.render.contract import Network, NotDrawn

STEP_SECONDS = 3.0  # what each scroll or click adds to the page's time
_POLL_SECONDS = 0.25


class Waiter:
    def __init__(self, tab: Tab, traffic: Traffic, network: Network, timeout: float) -> None:
        self.look = Look(True, False, 0, "", "", 0, 0, [], "", "")  # the latest
        self.warning = ""
        self._tab = tab
        self._traffic = traffic
        self._network = network
        self._timeout = timeout
        self._deadline = self._now + max(timeout, 30)  # to open the page

    @property
    def time_left(self) -> float:
        return self._deadline - self._now

    @property
    def _now(self) -> float:
        """On a clock that stands still while politeness holds the page up."""
        return time.monotonic() - self._network.waited

    def start(self) -> None:
        self._deadline = self._now + self._timeout

    def extend(self, seconds: float) -> None:
        self._deadline += seconds

    async def settle(self) -> None:
        """Returns when the page is done, or wants to leave, or has had time enough."""
        traffic, began = self._traffic, self._now
        self.warning = ""
        while True:
            patience = min(began + self._timeout / 2, self._deadline)
            while traffic.is_busy and not traffic.leaving and self._now < patience:
                await self._pause(_POLL_SECONDS)
            answered = traffic.answered
            self.look = Look(**await self._tab.call("look"))
            if traffic.leaving:
                return
            wait = time_to_wait(self.look, time.monotonic() - traffic.answered_at)
            if wait is None and not traffic.is_busy and answered == traffic.answered:
                return
            unfinished = self.look.loading or (self.look.is_sparse and traffic.awaited)
            if self._now >= (self._deadline if unfinished else patience):
                cause = f"{traffic.awaited[:200]} gave no answer" if traffic.awaited else ""
                self.warning = (
                    f"the page was taken after {self._now - began:.0f} s, before it was quiet: "
                    f"{cause or 'its scripts were still at work'} (--timeout gives it longer)"
                )
                return
            if wait or traffic.is_busy:
                await self._pause(min(wait or _POLL_SECONDS, 1))

    async def wait_for(self, selector: str) -> None:
        if await self._tab.call("has", selector):
            return
        while not self._traffic.leaving and not await self._tab.call("has", selector):
            if self.time_left <= 0:
                cause = self._traffic.outage or self._traffic.failure or self.look.error
                raise NotDrawn(
                    f'nothing matched "{selector}" within {self._timeout:g} s'
                    + (f": {cause}" if cause else ""),
                    may_pass=bool(self._traffic.outage or self._traffic.awaited),
                )
            await self._pause(_POLL_SECONDS)
        await self.settle()

    async def take_steps(self, plan: Render) -> None:
        """Clicks while that loads more, else scrolls, until neither does."""
        offered = [step for step, on in (("click", plan.click), ("scroll", plan.scroll)) if on]
        useless: set[str] = set()
        taken = 0
        while not self._traffic.leaving:
            steps = [step for step in offered if step not in useless]
            if "click" in steps and not await self._tab.call("canClick", plan.click):
                steps.remove("click")
            if not steps:
                return
            if taken >= plan.max_steps:
                self.warning = f"there may be more after {taken} scrolls or clicks (max_steps)"
                return
            if self.time_left <= 0:
                self.warning = f"time ran out after {taken} scrolls or clicks (--timeout)"
                return
            taken += 1
            if await self._loads_more(steps[0], plan.click):
                useless.clear()
            else:
                useless.add(steps[0])

    async def _loads_more(self, step: str, selector: str) -> bool:
        left, self._deadline = self.time_left, float("inf")
        await self._network.take_turn()
        self._deadline = self._now + left + STEP_SECONDS
        self._traffic.begin_step()
        before, answered = self.look, self._traffic.answered
        has_further = await self._tab.call(step, selector)
        await self.settle()
        has_fetched, look = answered != self._traffic.answered, self.look
        fetched_text = has_fetched and look.exact != before.exact
        if has_further or fetched_text or look.shape != before.shape:
            return True
        if look.error and not has_fetched:
            self.warning = f"a {step} loaded nothing, and a script failed: {look.error}"
        return False

    async def _pause(self, seconds: float) -> None:
        """Ends early when a request does."""
        self._traffic.changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._traffic.changed.wait()
