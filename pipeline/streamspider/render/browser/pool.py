"""Keeps a browser running while pages need it, and lends each page a tab."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from streamspider.config.settings import WorkerOptions
from streamspider.render.browser.connection import BrowserLost, CommandFailed
from streamspider.render.browser.finding import find_browser, is_address
from streamspider.render.browser.page import Page, TabStuck
from streamspider.render.browser.process import START_SECONDS, Process, SandboxFailed
from streamspider.render.browser.tab import Tab
from streamspider.render.contract import Browser, Drawing, Network, NotDrawn, Order

if TYPE_CHECKING:
    from streamspider.render.browser.remote import Remote

IDLE_SECONDS = 60.0
IDLE_TABS = 8
# Both grow with use, so they are replaced.
PAGES_PER_TAB = 100
PAGES_PER_BROWSER = 1000

_NO_SANDBOX = "Chromium runs without its sandbox, so a hostile page could take over this account: "
_AS_ROOT = _NO_SANDBOX + "run streamspider as a user other than root"
_NOT_ALLOWED = _NO_SANDBOX + "allow user namespaces, or install the package chromium-sandbox"
_NOT_OURS = (
    "the browser at a CDP address has the sandbox, memory limit and background traffic that it "
    "was started with"
)


@dataclass
class _Running:
    browser: Process | Remote
    idle: list[Tab] = field(default_factory=list)  # the longest unused first
    drawing: int = 0
    pages: int = 0


def open_browser(options: WorkerOptions) -> Browser:
    return Pool(options)


class Pool:
    def __init__(self, options: WorkerOptions) -> None:
        self.warnings: list[str] = []
        self.product = ""
        self._options = options
        self._running: list[_Running] = []  # the last takes new pages; others finish theirs
        self._starting = asyncio.Lock()
        self._lent: set[Tab] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def draw(self, order: Order, network: Network) -> Drawing:
        running = await self._enter()
        tab = None
        try:
            while True:
                tab = await self._tab_for(order.task, running)
                self._lent.add(tab)
                page = Page(tab, order, network, self._options.timeout)
                try:
                    return await page.draw(running.browser)
                except TabStuck:
                    self._lent.discard(tab)
                    tab.close()
        except BrowserLost:
            # A page may be what ends the browser, so only one that had not begun repeats for free.
            began = tab is not None and tab.showing
            raise NotDrawn(
                "the browser ended while it drew the page", may_pass=True, ours=not began
            ) from None
        except CommandFailed as error:
            raise NotDrawn(f"the browser failed to draw the page: {error}", may_pass=True) from None
        finally:
            self._leave(running, tab)

    async def forget(self, task: str) -> None:
        for tab in self._lent:
            tab.spoiled |= tab.task == task
        for running in self._running:
            for tab in [tab for tab in running.idle if tab.task == task]:
                running.idle.remove(tab)
                tab.close()

    async def close(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        async with self._starting:
            self._end(self._running)
        await asyncio.gather(*self._closing)

    async def _enter(self) -> _Running:
        async with self._starting:
            if self._idle_timer:
                self._idle_timer.cancel()
            if not self._running or _is_spent(self._running[-1]):
                self._end([one for one in self._running if not one.drawing])
                self._running.append(_Running(await self._start()))
            running = self._running[-1]
            self.product = running.browser.product
            running.drawing += 1
            running.pages += 1
            return running

    def _leave(self, running: _Running, tab: Tab | None) -> None:
        running.drawing -= 1
        if tab:
            self._lent.discard(tab)
            if tab.spoiled or tab.showing or tab.pages >= PAGES_PER_TAB:
                tab.close()
            else:
                running.idle.append(tab)
            if len(running.idle) > IDLE_TABS:
                running.idle.pop(0).close()
        if running.drawing or running not in self._running:
            return
        if _is_spent(running):
            self._end([running])
        else:
            loop = asyncio.get_running_loop()
            self._idle_timer = loop.call_later(IDLE_SECONDS, self._end, [running])

    async def _tab_for(self, task: str, running: _Running) -> Tab:
        for tab in reversed(running.idle):
            if tab.task == task and not tab.spoiled:
                running.idle.remove(tab)
                return tab
        connection = running.browser.connection
        try:
            async with asyncio.timeout(START_SECONDS):
                return await Tab.open(connection, task, self._options.user_agent)
        except TimeoutError:
            connection.lose()
            raise BrowserLost from None

    async def _start(self) -> Process | Remote:
        where, user_agent = find_browser(self._options), self._options.user_agent
        if is_address(where):
            from streamspider.render.browser.remote import Remote  # which needs the extra

            self.warnings = [_NOT_OURS]
            return await Remote.start(where)
        if os.geteuid() == 0:
            self.warnings = [_AS_ROOT]
        try:
            return await Process.start(where, user_agent, sandbox=not self.warnings)
        except SandboxFailed:
            self.warnings = [_NOT_ALLOWED]
            return await Process.start(where, user_agent, sandbox=False)

    def _end(self, ending: list[_Running]) -> None:
        for running in [one for one in self._running if one in ending]:
            self._running.remove(running)
            self._in_background(running.browser.close())

    def _in_background(self, closing: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(closing)
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)


def _is_spent(running: _Running) -> bool:
    return running.browser.connection.lost or running.pages >= PAGES_PER_BROWSER
