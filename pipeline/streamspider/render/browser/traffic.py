"""The requests of one page. Each is answered by the network that it was lent, or refused."""

from __future__ import annotations

import asyncio
import re
import time
from collections import Counter
from urllib.parse import urldefrag

from streamspider.model import Refused
from streamspider.render.browser.connection import Params
from streamspider.render.browser.messages import (
    answer_params,
    as_document,
    is_tab_icon,
    refusal_of,
    subrequest_from,
)
from streamspider.render.browser.tab import Tab
from streamspider.render.contract import Answer, Network, Order, Subrequest

MAX_REFUSED = 100
_MAX_URL = 2000
_POLLS = 3  # a request that is made more often than this no longer holds the page
# The browser reports no end of some requests, so they are waited for only so long.
_TRANSIT_SECONDS = 10.0  # enough for a browser that is short of CPU
_UNREAD_SECONDS = 2.0  # a fetch() that has its response ends only if the page reads the body
_CACHE_BUSTER = re.compile(r"\b(?P<seconds>\d{10})(?:\d{3})?\b|\b0\.\d{8,}")
_SOCKETS = {
    "Network.webSocketCreated": "WebSockets are not opened",
    "Network.webTransportCreated": "WebTransport is not opened",
    "Page.windowOpen": "other windows are not opened",
    "Page.downloadWillBegin": "downloads are not saved",
}


class Traffic:
    def __init__(self, tab: Tab, order: Order, network: Network) -> None:
        self.changed = asyncio.Event()
        self.refused: dict[Refused, None] = {}
        self.leaving: Subrequest | None = None  # the navigation that a script has tried
        self.failure = ""  # of a script or a call for data
        self.outage = ""  # the same, if the server was at fault
        self.answered = 0  # without polls
        self.answered_at = time.monotonic()
        self.has_parts = False  # frames or workers, which may run on after the page is taken
        self._tab = tab
        self._network = network
        self._document: Answer | None = as_document(order.document)
        self._fetching: set[asyncio.Task[None]] = set()
        self._awaited: dict[str, str] = {}  # URLs that the page waits for, by the id of the pause
        self._in_transit: dict[str, float] = {}  # until when each is waited for, by network id
        self._unanswered: dict[str, str] = {}  # URLs of data, by the same
        self._polls: set[str] = set()
        self._made: Counter[int] = Counter()
        self._began = time.time()

    @property
    def has_begun(self) -> bool:
        return self._document is None

    @property
    def awaited(self) -> str:
        """A URL that the page waits for, if there is one."""
        return next(iter(self._awaited.values()), "")

    @property
    def is_busy(self) -> bool:
        return bool(self._awaited) or max(self._in_transit.values(), default=0) > time.monotonic()

    def refuse(self, url: str, reason: str) -> None:
        if len(self.refused) < MAX_REFUSED:
            self.refused[Refused(url[:_MAX_URL], reason)] = None

    def begin_step(self) -> None:
        """A request that each scroll or click makes once is no poll: the server may keep count."""
        self._made = Counter({key: times for key, times in self._made.items() if times > 1})

    def stop(self) -> bool:
        """Whether any request was still open."""
        return any([task.cancel() for task in self._fetching])  # noqa: C419

    def on_event(self, session: str, event: str, params: Params) -> None:
        if event == "Fetch.requestPaused":
            self._on_request(session, params)
        elif self._document:  # so this is of the page before
            return
        elif event == "Network.requestWillBeSent":
            url, is_own = params["request"]["url"], params.get("frameId") == self._tab.frame
            if url.startswith("file:"):
                self.refuse(url, "only http and https are fetched")
            is_page = is_own and params.get("type") == "Document"
            if url.startswith("http") and not is_page and params["requestId"] not in self._polls:
                self._in_transit[params["requestId"]] = time.monotonic() + _TRANSIT_SECONDS
        elif event == "Network.responseReceived":
            if params["type"] != "Script" and params["requestId"] in self._in_transit:
                self._in_transit[params["requestId"]] = time.monotonic() + _UNREAD_SECONDS
        elif event in ("Network.loadingFinished", "Network.loadingFailed"):
            if self._in_transit.pop(params["requestId"], None):
                self.changed.set()
            unanswered = self._unanswered.get(params["requestId"])
            if unanswered and self._network.waited > 1:  # its own time-out ran while we held it
                self.outage = f"the page gave up on {unanswered[:200]} before its turn came"
            if cors := params.get("corsErrorStatus"):
                self.failure = self.failure or f"a request failed under CORS: {cors['corsError']}"
        elif event in _SOCKETS:
            self.refuse(params["url"], _SOCKETS[event])
            if event == "Network.webSocketCreated":
                self.failure = self.failure or f"{_SOCKETS[event]}: {params['url'][:200]}"
        elif event in ("Page.frameAttached", "Target.attachedToTarget"):
            self.has_parts = True

    def _on_request(self, session: str, paused: Params) -> None:
        request = subrequest_from(paused)
        is_page = request.kind == "frame" and paused["frameId"] == self._tab.frame
        if self._document:
            self._answer(session, paused, self._document if is_page else None)
            if is_page:
                self._document = None
        elif is_tab_icon(paused, request):
            self._answer(session, paused, None)
        elif reason := refusal_of(paused, request):
            self.refuse(request.url, reason)
            self._answer(session, paused, None)
        elif is_page:
            url = urldefrag(request.url).url + paused["request"].get("urlFragment", "")
            self.leaving = self.leaving or request._replace(url=url)
            self._answer(session, paused, None)
            self.changed.set()
        else:
            if self._is_poll(request):
                self._polls.add(paused.get("networkId", ""))
                self._in_transit.pop(paused.get("networkId", ""), None)
            elif paused["resourceType"] != "Ping":
                self._awaited[paused["requestId"]] = request.url
            task = asyncio.create_task(self._fetch(session, paused, request))
            self._fetching.add(task)
            task.add_done_callback(self._fetching.discard)

    def _is_poll(self, request: Subrequest) -> bool:
        def kept(number: re.Match[str]) -> str:
            """Only the present time busts a cache. Another such number is an id or a cursor."""
            seconds = number["seconds"]
            is_buster = not seconds or self._began - 1 <= int(seconds) <= time.time() + 1
            return "" if is_buster else number[0]

        key = hash((request.method, _CACHE_BUSTER.sub(kept, request.url), request.body))
        self._made[key] += 1
        return self._made[key] > _POLLS

    async def _fetch(self, session: str, paused: Params, request: Subrequest) -> None:
        if request.kind == "data":
            self._unanswered[paused.get("networkId", "")] = request.url
        answer = await self._network.fetch(request)
        self._unanswered.pop(paused.get("networkId", ""), None)
        if request.kind in ("script", "data"):
            self._note_failure(request, answer)
        self._answer(session, paused, answer if isinstance(answer, Answer) else None)
        if self._awaited.pop(paused["requestId"], None):
            self.answered += 1
            self.answered_at = time.monotonic()
        if paused.get("networkId") in self._in_transit:
            self._in_transit[paused["networkId"]] = time.monotonic() + _TRANSIT_SECONDS
        else:
            self.changed.set()

    def _note_failure(self, request: Subrequest, answer: Answer | Refused) -> None:
        url = request.url[:200]
        if isinstance(answer, Refused):
            if "tracker" not in answer.reason:
                self.failure = self.failure or f"{url} was not fetched: {answer.reason}"
        elif answer.status >= 500 or answer.status == 429:
            self.outage = self.outage or f"{url} gave HTTP {answer.status}"
        elif answer.status >= 400:
            self.failure = self.failure or f"{url} gave HTTP {answer.status}"
        elif self.outage.startswith(f"{url} "):  # the page has tried again
            self.outage = ""

    def _answer(self, session: str, paused: Params, answer: Answer | None) -> None:
        tell, pause = self._tab.connection.tell, paused["requestId"]
        if answer:
            tell(session, "Fetch.fulfillRequest", requestId=pause, **answer_params(answer))
        else:  # any other reason would put an error page in the place of a page that tries to leave
            tell(session, "Fetch.failRequest", requestId=pause, errorReason="Aborted")
