"""A tab that draws one task's pages, one after another."""

from __future__ import annotations

import json
import secrets
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from streamspider.render.browser.connection import CommandFailed, Connection, Listener, Params
from streamspider.render.browser.flags import DEAD_PROXY, HEIGHT, NO_BYPASS, WIDTH
from streamspider.render.browser.messages import cookie_from, cookie_params
from streamspider.render.contract import Cookie

_HANDLE = f"_{secrets.token_hex(8)}"  # the global name of our scripts in a page


@cache
def _script(*names: str) -> str:
    folder = Path(__file__).parent / "scripts"
    start, *parts = ((folder / f"{name}.js").read_text() for name in ("start", *names))
    return f"((HANDLE) => {{{start} {{{'} {'.join(parts)}}}}})('{_HANDLE}')"


class Tab:
    """It has a context of its own, and so its own cookies, storage and renderer process."""

    def __init__(self, connection: Connection, context: str, task: str, user_agent: str) -> None:
        self.connection = connection
        self.task = task
        self.session = ""
        self.frame = ""
        self.pages = 0
        self.showing = False  # a page has begun, and has not been put away
        self.spoiled = False  # so it is not used again
        self.listener: Listener | None = None
        self._context = context
        self._user_agent = user_agent
        self._sessions: set[str] = set()
        self._cookies: Sequence[Cookie] = ()

    @classmethod
    async def open(cls, connection: Connection, task: str, user_agent: str) -> Tab:
        made = await connection.ask(
            "",
            "Target.createBrowserContext",
            disposeOnDetach=True,
            proxyServer=DEAD_PROXY,
            proxyBypassList=NO_BYPASS,
        )
        tab = cls(connection, made["browserContextId"], task, user_agent)
        try:
            await tab._prepare()
        except BaseException:
            tab.close()
            raise
        return tab

    async def ask(self, method: str, /, **params: Any) -> Params:
        return await self.connection.ask(self.session, method, **params)

    async def call(self, function: str, *arguments: object) -> Any:
        """Runs a function of our scripts in the page."""
        expression = f"{_HANDLE}.{function}(...{json.dumps(arguments)})"
        answer = await self.ask(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in answer:
            raise CommandFailed(answer["result"].get("description", "").partition("\n")[0][:200])
        return answer["result"].get("value")

    async def set_cookies(self, cookies: Sequence[Cookie]) -> None:
        if set(cookies) == set(self._cookies):
            return
        await self._ask_context("Storage.clearCookies")
        # One by one, since a cookie that Chromium rejects would fail the whole list.
        for cookie in cookies:
            self.connection.tell(self.session, "Network.setCookie", **cookie_params(cookie))
        await self.cookies()

    async def cookies(self) -> Sequence[Cookie]:
        found = await self._ask_context("Storage.getCookies")
        self._cookies = [cookie_from(one) for one in found["cookies"]]
        return self._cookies

    def close(self) -> None:
        self.connection.tell("", "Target.disposeBrowserContext", browserContextId=self._context)
        for session in self._sessions:
            self.connection.listeners.pop(session, None)

    async def _ask_context(self, method: str, /, **params: Any) -> Params:
        return await self.connection.ask("", method, browserContextId=self._context, **params)

    async def _prepare(self) -> None:
        await self._ask_context("Browser.setDownloadBehavior", behavior="deny")
        made = await self._ask_context(
            "Target.createTarget", url="about:blank", width=WIDTH, height=HEIGHT, newWindow=True
        )
        self.frame = made["targetId"]
        attached = await self.connection.ask(
            "", "Target.attachToTarget", targetId=self.frame, flatten=True
        )
        self.session = attached["sessionId"]
        self._take_over(self.session, "page")
        self.connection.tell(self.session, "Emulation.setFocusEmulationEnabled", enabled=True)
        await self.ask("Page.getFrameTree")  # answered after the commands before it

    def _take_over(self, session: str, kind: str) -> None:
        """Sets up the tab, or a frame or worker that runs apart from it, before it runs."""
        self._sessions.add(session)
        self.connection.listeners[session] = self._on_event
        tell = self.connection.tell
        tell(session, "Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0)
        tell(session, "Network.setUserAgentOverride", userAgent=self._user_agent)
        if kind in ("page", "iframe"):
            source = _script("guard", "timers", "content", "steps", "capture")
            tell(session, "Fetch.enable")
            tell(session, "Page.enable")
            tell(session, "Page.addScriptToEvaluateOnNewDocument", source=source)
        tell(
            session,
            "Target.setAutoAttach",
            autoAttach=True,
            waitForDebuggerOnStart=True,
            flatten=True,
        )
        if kind != "service_worker":
            tell(session, "Runtime.runIfWaitingForDebugger")

    def _on_event(self, session: str, event: str, params: Params) -> None:
        tell = self.connection.tell
        if event == "Target.attachedToTarget":
            self._take_over(params["sessionId"], params["targetInfo"]["type"])
        elif event == "Target.detachedFromTarget":
            self._sessions.discard(params["sessionId"])
            self.connection.listeners.pop(params["sessionId"], None)
        elif event == "Page.javascriptDialogOpening":
            accept = params["type"] in ("alert", "beforeunload")  # we agree to nothing
            tell(session, "Page.handleJavaScriptDialog", accept=accept)
        elif event in ("Inspector.targetCrashed", "Inspector.detached", "Page.windowOpen"):
            self.spoiled = True
        if self.listener:
            self.listener(session, event, params)
        elif event == "Fetch.requestPaused":
            tell(session, "Fetch.failRequest", requestId=params["requestId"], errorReason="Aborted")
