"""What the renderer is asked, and what it answers. Importing this starts nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from streamspider.config.settings import TaskOptions
from streamspider.fetch.building import RequestBuilder
from streamspider.fetch.cookies import CookieJar
from streamspider.model import HttpResponse, Request
from streamspider.parse.robots import Robots
from streamspider.policy.problems import Problem
from streamspider.policy.subrequests import Slowing

if TYPE_CHECKING:
    import requests


class Stopped(Exception):
    """The page is no longer ours to draw, and goes back as if it had not been fetched."""


class Turn(NamedTuple):
    """A domain's answer to a subrequest. Times are seconds."""

    wait: float = 0.0  # before it asks again; 0 if it may go now
    held: bool = False  # that wait is a back-off or a Retry-After
    gap: float = 0.0  # in force between the domain's subrequests
    backoff: float = 0.0


class Sites(Protocol):
    """What one page shares with all others: robots.txt, and turns on each domain.

    All calls are made on one thread, and any may raise Stopped.
    """

    def begin(self) -> None:
        """The visit sends nothing more but subrequests."""

    def robots(self, origin: str) -> Robots | None:
        """None if it has not been read."""

    def claim_robots(self, origin: str) -> bool:
        """False while another visit is reading it."""

    def save_robots(self, origin: str, text: bytes) -> Robots: ...

    def open(self, number: int, origin: str, crawl_delay: float) -> Turn:
        """`number` tells the page's subrequests apart."""

    def close(self, number: int, origin: str, crawl_delay: float, slowing: Slowing) -> None:
        """Does nothing unless that subrequest is open."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """A fetched page, and all that its subrequests must keep to."""

    task: str
    started: float = 0.0  # tells apart tasks that have had the same id
    options: TaskOptions
    request: Request
    response: HttpResponse
    body: bytes  # decompressed
    sites: Sites
    builder: RequestBuilder
    jar: CookieJar  # the renderer changes it
    delay: float  # between scrolls or clicks
    paced: bool = False  # its origin has a Crawl-delay
    trusted: bool  # its domain is sent the task's credentials
    foreign: bool = False  # it goes without the session's login
    session: requests.Session | None = None
    attempts: int  # before this one. With no retry left, what the page lacks is a warning


@dataclass(frozen=True, slots=True)
class Drawn:
    """`response` is the drawn page, or the document if there is a `problem` or `redirect_to`."""

    response: HttpResponse
    problem: Problem | None = None
    redirect_to: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class Traffic:
    """What a page's subrequests mean for its own domain, however its drawing ends."""

    ended: float  # time.monotonic() of the last response
    too_fast: bool = False
