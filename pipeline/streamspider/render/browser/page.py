"""Draws one page in a tab."""

from __future__ import annotations

import asyncio
import base64
import codecs
import contextlib
import os
import time
from typing import Protocol
from urllib.parse import urldefrag

from streamspider.render.browser.connection import BrowserLost, CommandFailed, Params
from streamspider.render.browser.flags import MAX_PAGE_MEMORY, WIDTH
from streamspider.render.browser.judging import doubt_about, is_rerouted
from streamspider.render.browser.tab import Tab
from streamspider.render.browser.traffic import Traffic
from streamspider.render.browser.waiting import Waiter
from streamspider.render.contract import Drawing, Network, NotDrawn, Order

MAX_SCREENSHOT_HEIGHT = 16_384
_GRACE_SECONDS = 3.0  # to take a page whose time is up
_HANDOVER_SECONDS = 3.0
_PULSE_SECONDS = 0.25


class TabStuck(Exception):
    """The page before has left the tab hanging or crashed. This page has not begun."""


class MemoryWatch(Protocol):
    greedy_pages: int

    async def end_greedy_pages(self) -> None: ...


class Page:
    def __init__(self, tab: Tab, order: Order, network: Network, timeout: float) -> None:
        self._tab = tab
        self._order = order
        self._traffic = Traffic(tab, order, network)
        self._waiter = Waiter(tab, self._traffic, network, timeout)
        self._timeout = timeout
        self._crashed = False

    async def draw(self, memory: MemoryWatch) -> Drawing:
        """Watches over the work, since a page that hangs or crashes answers no command."""
        work = asyncio.create_task(self._work())
        began, was_used = time.monotonic(), self._tab.pages > 0
        ended = memory.greedy_pages  # the watch of another page may be the one that ends this
        try:
            while not (await asyncio.wait([work], timeout=_PULSE_SECONDS))[0]:
                if self._tab.connection.lost:
                    raise BrowserLost
                is_slow = self._crashed or time.monotonic() > began + _HANDOVER_SECONDS
                if was_used and is_slow and not self._traffic.has_begun:
                    raise TabStuck
                if self._crashed:
                    raise _crash(memory.greedy_pages > ended)
                if self._waiter.time_left < -_GRACE_SECONDS:
                    raise self._hang()
                try:
                    await asyncio.wait_for(memory.end_greedy_pages(), 30)
                except TimeoutError:
                    self._tab.connection.lose()
                    raise BrowserLost from None
            if self._crashed and work.exception():
                raise _crash(memory.greedy_pages > ended)
            return work.result()
        except BaseException:
            self._tab.spoiled = True
            raise
        finally:
            self._tab.listener = None
            self._traffic.stop()
            if not work.cancel() and not work.cancelled():
                work.exception()

    def _on_event(self, session: str, event: str, params: Params) -> None:
        if event in ("Inspector.targetCrashed", "Inspector.detached"):
            self._crashed |= session == self._tab.session
        self._traffic.on_event(session, event, params)

    def _hang(self) -> NotDrawn:
        if not self._tab.showing:
            return NotDrawn("the browser did not open the page", may_pass=True)
        reason = f"a script kept the page busy for more than {self._timeout:g} s (--timeout)"
        if os.getloadavg()[0] > 2 * (os.cpu_count() or 1):  # a starved page looks the same
            return NotDrawn(f"{reason}, or the machine is overloaded", may_pass=True)
        return NotDrawn(reason)

    async def _work(self) -> Drawing:
        tab, order, traffic, waiter = self._tab, self._order, self._traffic, self._waiter
        await self._open()
        await waiter.settle()
        if order.plan.wait_for and not (traffic.leaving or self._rerouted()):
            await waiter.wait_for(order.plan.wait_for)
        redirect_to = await self._redirect()
        if not (traffic.leaving or redirect_to):
            await waiter.take_steps(order.plan)
        was_busy = traffic.stop()
        screenshot = await self._screenshot() if order.plan.screenshot and not redirect_to else None
        taken = await tab.call("capture", order.max_bytes)
        for url, reason in taken["refused"]:
            traffic.refuse(url, reason)
        # The mark makes it UTF-8, whatever its meta tag says.
        html = codecs.BOM_UTF8 + (taken["html"] or "").encode(errors="replace")
        if taken["html"] is None or len(html) > order.max_bytes:
            raise NotDrawn(f"the drawn page is larger than {order.max_bytes:,} bytes")
        tab.listener = None
        cookies = await tab.cookies()
        if was_busy or traffic.has_parts or waiter.warning:
            await self._clear()
        tab.showing = False
        warning = "" if redirect_to else self._warning(html, taken["dropped"])
        return Drawing(html, cookies, redirect_to, screenshot, list(traffic.refused), warning)

    async def _open(self) -> None:
        tab = self._tab
        await tab.set_cookies(self._order.cookies)
        tab.pages += 1
        tab.listener = self._on_event
        # For a typed address of another site Chromium starts a process, at twice a page's cost.
        link = {"url": self._order.url, "transitionType": "link"}
        opened = await tab.ask("Page.navigate", **link)
        if "loaderId" not in opened:  # only the hash of the page before has changed
            await tab.ask("Page.navigate", url="about:blank")
            opened = await tab.ask("Page.navigate", **link)
        tab.showing = True
        if error := opened.get("errorText"):
            raise NotDrawn(f"the browser refused to open the page: {error}")
        self._waiter.start()
        for selector in filter(None, (self._order.plan.wait_for, self._order.plan.click)):
            if not await tab.call("isSelector", selector):
                raise NotDrawn(f'"{selector}" is not a CSS selector')

    def _rerouted(self) -> str | None:
        order, url = self._order, self._waiter.look.url
        return url if is_rerouted(order.url, url, order.document.body) else None

    async def _redirect(self) -> str | None:
        leaving = self._traffic.leaving
        if not leaving:
            return self._rerouted()
        if leaving.method != "GET":
            return None
        if urldefrag(leaving.url).url != urldefrag(self._order.url).url:
            return leaving.url
        # A reload is worth a second fetch only if the page has earned a cookie for it.
        had = {cookie[:4] for cookie in self._order.cookies}
        earned = any(cookie[:4] not in had for cookie in await self._tab.cookies())
        return leaving.url if earned and self._waiter.look.is_sparse else None

    def _warning(self, html: bytes, dropped: bool) -> str:
        traffic = self._traffic
        if leaving := traffic.leaving:
            reloads = urldefrag(leaving.url).url == urldefrag(self._order.url).url
            wish = "reload" if reloads else f"leave with {leaving.method} {leaving.url[:200]}"
            return f"the page tried to {wish}, and was taken as it was"
        if dropped:
            return "the page drops what it showed as more loads: read its replies instead"
        waiter = self._waiter
        return waiter.warning or traffic.outage or doubt_about(waiter.look, html, traffic.failure)

    async def _screenshot(self) -> bytes:
        self._waiter.extend(self._timeout)
        size = (await self._tab.ask("Page.getLayoutMetrics"))["cssContentSize"]
        height = max(1, min(size["height"], MAX_SCREENSHOT_HEIGHT))
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
        shot = await self._tab.ask("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        return base64.b64decode(shot["data"])

    async def _clear(self) -> None:
        """Ends what `capture()` cannot stop. This costs half a small page, so others go without."""
        self._tab.spoiled, spoiled = True, self._tab.spoiled
        self._waiter.extend(_GRACE_SECONDS)
        with contextlib.suppress(TimeoutError, CommandFailed):
            async with asyncio.timeout(_GRACE_SECONDS):
                await self._tab.ask("Page.navigate", url="about:blank")
                await self._tab.ask("Runtime.evaluate", expression="0")
                self._tab.spoiled = spoiled


def _crash(greedy: bool) -> NotDrawn:
    if greedy:
        reason = f"the page took more than {MAX_PAGE_MEMORY // 2**20:,} MB of memory"
        return NotDrawn(reason)
    return NotDrawn("the page crashed its tab, perhaps for lack of memory", may_pass=True)
