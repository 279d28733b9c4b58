"""What the browser and the network that it is lent know of each other. Both use one event loop."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from streamspider.model import Headers, Refused, Render

Kind = Literal["frame", "script", "style", "data", "images", "fonts", "media", "other"]


class Subrequest(NamedTuple):
    """As the browser would send it, with its cookies."""

    url: str
    kind: Kind
    method: str
    headers: Mapping[str, str]
    body: bytes


class Answer(NamedTuple):
    """One response, decompressed. The browser follows a redirect with another subrequest."""

    status: int
    headers: Headers
    body: bytes


class Cookie(NamedTuple):
    name: str
    domain: str  # with a leading dot if subdomains get it too
    path: str
    value: str
    secure: bool
    expires: int | None


@dataclass(frozen=True, slots=True)
class Order:
    """One page to draw. Its document has been fetched."""

    task: str  # pages of different tasks share no cookies or storage
    url: str
    document: Answer
    plan: Render
    cookies: Sequence[Cookie] = ()  # all that the browser has when the page begins
    max_bytes: int = 32 * 2**20  # of the drawn page


@dataclass(frozen=True, slots=True)
class Drawing:
    html: bytes = b""  # UTF-8
    cookies: Sequence[Cookie] = ()  # all that the browser has at the end
    redirect_to: str | None = None  # a script has left for this address, which was not fetched
    screenshot: bytes | None = None
    refused: Sequence[Refused] = ()  # by the browser itself, such as a WebSocket
    warning: str = ""  # why the page may not be whole


class Network(Protocol):
    """Serves one page."""

    @property
    def waited(self) -> float:
        """Seconds for which politeness has held the page up. They do not count against it."""

    async def fetch(self, request: Subrequest) -> Answer | Refused:
        """Never raises, and may be cancelled."""

    async def take_turn(self) -> None:
        """Returns when the delay allows the next scroll or click."""


class NotDrawn(Exception):
    """This page has failed, for the reason in the message."""

    def __init__(self, reason: str, *, may_pass: bool = False, ours: bool = False) -> None:
        super().__init__(reason)
        self.may_pass = may_pass  # so it is retried
        self.ours = ours  # no fault of this page, so that a repeat costs no attempt


class Browser(Protocol):
    """Starts when it is first needed, and again after it has died."""

    @property
    def warnings(self) -> Sequence[str]:
        """What its user must know, such as that it runs without a sandbox."""

    async def draw(self, order: Order, network: Network) -> Drawing:
        """Raises NotDrawn, or InputError if there is no browser. Several may run at once."""

    async def forget(self, task: str) -> None:
        """Frees what it holds for a task that has ended."""

    async def close(self) -> None: ...
