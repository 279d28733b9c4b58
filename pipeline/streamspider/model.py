"""Plain typed data that the parts hand each other."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from types import MappingProxyType
from typing import Any, ClassVar, Literal, NamedTuple

Json = Mapping[str, Any]
Headers = Sequence[tuple[str, str]]
TaskState = Literal["queued", "running", "paused", "completed", "cancelled"]
HealthState = Literal["progressing", "waiting", "stuck", "warnings", "ended"]
EventKind = Literal[
    "started", "stage_completed", "paused", "resumed", "stuck", "unstuck", "completed", "cancelled"
]

VerdictKind = Literal["blocked", "consent", "login", "error", "empty", "notice"]
ChangeKind = Literal["new", "changed", "gone"]
RenderMode = Literal["never", "auto", "always"]
LeftOutLinks = Mapping[str, Sequence[str]]  # URLs, by a rule's name in policy/left_out.py
Sentence = tuple[int, int, bool]  # its hash, its length, and whether it is a bare figure

DomainState = Literal[
    "fetching",
    "slow",
    "ready",
    "waiting",
    "retrying",
    "backing off",
    "unreachable",
    "blocked",
    "paused",
    "idle",
]

DEFAULT_TASK = "default"
DEFAULT_QUEUE = "default"
# A round of a repeating task is named `<id>@<time>`.
ROUND_MARK = "@"
CRAWL_PREFIX = "crawl-"  # begins the id of each task of the `crawl` command
# With a site's name, these begin the ids of its tasks that are not rounds.
ARCHIVE_PREFIX, RETRY_PREFIX = "archive:", "retry:"
# Counts named `<prefix><reason>`: requests that a spider made in vain, and items that it dropped.
LEFT_OUT = "left_out:"
DROPPED = "dropped:"
# And `<prefix><text>`: what the user of a watch must know of a look.
WARNING = "warning:"
LEFT_FOR_LATER = "left_for_later:"  # and why an adaptive look has not asked for these pages
CHECKED = "checked_pages"  # by a spider whose items are the faults that it finds
SHELLS = "shells:"  # and how to turn rendering on: the pages that would have needed it
# In a request's context: URLs that differ only in their parameters' order or escapes are one.
ANY_ORDER = "@any_order"


@dataclass(frozen=True, slots=True)
class Seed:
    """What is submitted: a URL or a keyword. Its `meta` comes back on its results."""

    url: str = ""
    keyword: str = ""
    meta: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Render:
    """What the browser does with a page before its stage gets it. Selectors are CSS."""

    wait_for: str = ""  # the page fails if nothing comes to match this
    scroll: bool = False  # until nothing more loads
    click: str = ""  # again and again, until it is gone or nothing more loads
    max_steps: int = 100  # scrolls and clicks
    screenshot: bool = False
    load: Sequence[str] = ()  # any of "images", "fonts", "media" and "trackers"


# A mode, True for "always", or a plan, perhaps as a dict. None leaves it to the stage or the task.
RenderChoice = Render | Json | str | bool | None


@dataclass(frozen=True, slots=True)
class Request:
    """Something to fetch.

    `stage` names the function that gets the response; empty means the spider's first stage.
    `meta` is added to the parent's, inherited by further requests and stored with results.
    `context` reaches this request's stage only. Requests that are equal in method, URL, body,
    stage and `key` are fetched once per task.
    """

    url: str
    stage: str = ""
    high: bool = False
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    meta: Json = field(default_factory=dict)
    context: Json = field(default_factory=dict)
    key: str = ""
    render: RenderChoice = None  # as a spider gives it; it travels in the context


class Beginning(NamedTuple):
    """How a chain of redirects began, so that a user's spider can have it begun again."""

    url: str
    method: str
    headers: Mapping[str, str]
    body: bytes
    login: str  # the id of the session that sent it, if any
    sent_at: float  # on Redis's clock


@dataclass(frozen=True, slots=True)
class Entry:
    """A request in the frontier, with its history."""

    request: Request
    depth: int = 0
    attempts: int = 0
    seed: bool = False  # a seed's own request, or the target of its redirects
    chain: tuple[str, ...] = ()  # the URLs that redirected here
    crashes: int = 0  # times a worker died while holding it
    kills: int = 0  # times a worker died while parsing it
    robots_for: str = ""  # set on a redirect of this origin's robots.txt
    beginning: Beginning | None = None
    earlier_attempts: int = 0  # before its chain was begun again
    logouts: int = 0  # times that it made the spider log in again
    handovers: int = 0  # times that it was begun again because another session had begun it
    was_redirect: bool = False  # its request is stored, and counted, as a redirect
    was_seen: bool = False  # a redirect's target that another request has led to as well
    referrer: int | None = None  # the key of the page that first linked to it
    last_error: str = ""  # of the attempt before


class NewEntry(NamedTuple):
    """An entry on its way into the frontier."""

    entry: Entry
    stage: str  # the name under which it is counted
    even_if_seen: bool = False
    stands_for_link: bool = False  # a plain link to its URL is then a repeat too
    marks: Sequence[str] = ()  # to add to the task's scope
    wait: float | None = None  # seconds; then it joins the end of its list
    if_seen: NewEntry | None = None  # takes its place
    forgets: int | None = None  # a key that is then no longer seen


class Downloads(NamedTuple):
    """The files that a spider reads beside pages, and so gets without `--download`."""

    types: tuple[str, ...] = ()
    # Whether it wants a file of no stated type, given its URL and first kilobyte.
    untyped: Callable[[str, bytes], bool] | None = None
    by_default: tuple[str, ...] = ()  # more types, unless the task names its own


@dataclass(frozen=True, slots=True)
class HttpRequest:
    """One HTTP exchange for a fetcher. It follows no redirect and keeps no cookie."""

    url: str
    timeout: float  # for the whole exchange
    max_bytes: int  # of the body as sent
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    truncate: bool = False  # past `max_bytes`, keep the start instead of failing
    extra_types: tuple[str, ...] = ()  # media types to download beside pages: `image/*`, `*/*`
    allow_private: bool = False
    proxy: str = ""
    addresses: tuple[str, ...] = ()  # of its host, if they have been looked up
    wants_untyped: Callable[[str, bytes], bool] | None = None  # as in `Downloads`
    # For a fetcher with a spider's session:
    foreign: bool = False  # the host is not one of the task's, so it must not get the login
    given_cookies: frozenset[str] = frozenset()  # the names that win over the session's


class Refused(NamedTuple):
    """A request of a rendered page that was not sent, or got no answer."""

    url: str
    reason: str


@dataclass(frozen=True, slots=True)
class Reply:
    """JSON that a rendered page has fetched."""

    url: str
    method: str
    status: int
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True, slots=True)
class Rendered:
    """What rendering adds to a response, whose body is then the page as drawn."""

    subrequests: int = 0
    refused: Sequence[Refused] = ()
    replies: Sequence[Reply] = ()
    screenshot: bytes | None = None  # PNG
    warning: str = ""  # why the page may not be whole


@dataclass(frozen=True, slots=True)
class HttpResponse:
    """A server's answer. `raw` is the body as sent, still in its Content-Encoding."""

    status: int
    headers: Headers  # names in lower case, values decoded as Latin-1
    raw: bytes
    ended: float  # time.monotonic()
    seconds: float
    withheld: bool = False  # not a page, so the body was not downloaded
    truncated: bool = False
    rendered: Rendered | None = None

    def header(self, name: str) -> str:
        """The last value of this lower-case header, or an empty string."""
        for key, value in reversed(self.headers):
            if key == name:
                return value
        return ""

    @property
    def content_encoding(self) -> str:
        return ", ".join(self.header_values("content-encoding"))

    def header_values(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]


class Fault(StrEnum):
    """Why there is no response."""

    DNS = "dns"
    CONNECTION = "connection"  # refused, reset, cut short, or not HTTP
    TIMEOUT = "timeout"
    TLS = "tls"  # the certificate is refused; a retry cannot help
    PRIVATE_ADDRESS = "private_address"
    TOO_LARGE = "too_large"
    INVALID = "invalid"  # the request itself cannot be sent
    MALFORMED = "malformed"  # a reply that a browser would refuse, or only a part of the page
    AGAIN = "again"  # the site is up, and the fetcher expects the next try to work: no attempt
    OURS = "ours"  # a broken proxy, our own stall, no free descriptor: costs no attempt


@dataclass(frozen=True, slots=True)
class Failure:
    fault: Fault
    message: str  # for the user; never holds a password
    ended: float  # time.monotonic()
    seconds: float
    sent: bool = False  # so the server may have acted on it


@dataclass(frozen=True, slots=True)
class Page:
    """What became of one request. Unique on task and key."""

    task: str
    key: int  # signed, 64 bits
    url: str
    fetched_at: datetime
    status: int | None = None
    title: str | None = None
    error: str | None = None
    stage: str = ""
    depth: int = 0
    attempts: int = 1
    seconds: float = 0.0
    method: str = "GET"
    content_type: str | None = None
    redirect_to: str | None = None
    meta: Json = field(default_factory=dict)
    headers: Headers = ()  # kept only with the body
    body: bytes | None = None  # in `body_coding`
    body_coding: str = ""  # a Content-Encoding value; empty means none
    entry: str | None = None  # of a failure: the frontier entry that `retry` queues again
    verdict: str | None = None  # the kind of wall or stub that it is, if any
    duplicate_of: str | None = None  # the URL of the page that it is a copy of
    subrequests: int | None = None  # None unless it was rendered
    refused: Sequence[Refused] = ()  # its subrequests that were not sent, or got no answer
    warning: str | None = None  # why it may not be whole
    referrer: str | None = None  # the URL of the page that first linked to it, if that is stored
    referrer_key: int | None = None  # and that page's key
    no_item: str | None = None  # why its spider kept nothing of it


class Verdict(NamedTuple):
    """Why a response is a wall or a stub, and not the page that was asked for."""

    kind: VerdictKind
    reason: str


class Likeness(NamedTuple):
    """What the store compares a page with earlier ones by."""

    body: int | None = None  # a hash of its bytes
    sentences: Sequence[Sentence] = ()
    probes: Sequence[str] = ()  # a near copy has one of them too
    group: str = ""  # tasks whose texts are compared with each other; empty for its task alone
    filters: Mapping[str, str] = MappingProxyType({})  # of some links, in a fixed order
    notice: str = ""  # stands for its site and text, if that is short enough to be a notice
    address: str = ""  # by which a notice's pages are told apart
    as_notice: Page | None = None  # the failure to store if it is one
    counted: Json = MappingProxyType({})  # what to undo if it proves to be one later


class Attachment:
    """A plug-in's own data about a page. The plug-in's storage writes it with that page."""

    __slots__ = ()
    is_item: ClassVar[bool] = False  # counted, and shown by `try`, as an item


@dataclass(frozen=True, slots=True)
class Record:
    """A page with all that commits with it."""

    page: Page
    items: Sequence[Json] = ()
    attachments: Sequence[Attachment] = ()
    likeness: Likeness | None = None
    items_from: str = ""  # as in `Parsed`
    note: Attachment | None = None  # for its task's watch
    is_stored: bool = True  # else the page is as its watch has it, and only the note is written


@dataclass(frozen=True, slots=True)
class Parsed:
    """What a spider made of one response. All URLs are absolute and normalised.

    Scope, filters, depth, traps and the seen set are applied afterwards, by the sink.
    """

    title: str | None = None
    high_links: Sequence[str] = ()  # plain GET requests for the first stage
    low_links: Sequence[str] = ()
    requests: Sequence[Request] = ()
    items: Sequence[Json] = ()
    attachments: Sequence[Attachment] = ()
    refresh_to: str | None = None  # an otherwise empty page's meta refresh: a redirect
    counts: Mapping[str, int] = field(default_factory=dict)  # added to the task's `counts`
    verdict: Verdict | None = None
    likeness: Likeness | None = None
    canonical: str | None = None  # if the page names another address as its own
    stop: str = ""  # why the spider ends its task; what is still queued is skipped
    items_from: str = ""  # the URL of the page that its items are from, if that is another
    keeps_body: bool | None = None  # if not None, it overrides --no-body
    lost: str = ""  # an error that has cost some of the page's items or requests
    has_state: bool = False  # what the spider gives may depend on the pages that it has seen
    left_out: LeftOutLinks | None = None  # links that the spider itself does not follow
    no_item: str = ""  # why it has kept nothing, if it can tell

    @property
    def all_items(self) -> Sequence[object]:
        """All that counts as an item."""
        return [*self.items, *(one for one in self.attachments if one.is_item)]

    def record(self, page: Page) -> Record:
        return Record(page, self.items, self.attachments, self.likeness, self.items_from)


class Outcome(NamedTuple):
    """What became of one leased entry."""

    number: int  # in its lease, from 1
    stage: str
    # None if nothing is stored or counted, as when the entry is to be tried again.
    result: Literal["fetched", "redirected", "failed", "skipped", "left"] | None = None
    record: Record | None = None  # until it is stored
    key: int = 0  # of its page
    items: int = 0
    counts: Mapping[str, int] = {}  # the spider's own
    replaces_redirect: bool = False  # its request was stored, and counted, as a redirect before
    follow_ups: Sequence[NewEntry] = ()  # queued in its place: a retry, a redirect's target
    rejected: str = ""  # why it cannot be read, and is set aside
    as_notice: Outcome | None = None  # takes its place if the store finds the page to be a notice
    uncounted: Sequence[Outcome] = ()  # earlier ones that no longer count
    is_stored: bool = True  # as in `Record`


@dataclass(frozen=True, slots=True)
class Change:
    """How one item of a watch differs from the look before."""

    watch: str
    cursor: int  # counts the watch's changes from 1, without gaps
    change: ChangeKind
    url: str
    key: str
    at: datetime
    before: Json | None
    after: Json | None
    stage: str = ""
    task: str = ""  # the look that found it
    reason: str = ""  # why it is gone
    meta: Json = field(default_factory=dict)  # of its page


@dataclass(frozen=True, slots=True)
class StageStatus:
    name: str
    state: Literal["waiting", "running", "paused", "completed", "cancelled"]
    crawled: int
    uncrawled: int
    # Of the crawled: redirects, and pages that failed or were skipped.
    unread: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class TaskWarning:
    """Why a task's results may be wrong or incomplete. `kind` is for programs."""

    kind: str
    text: str


@dataclass(frozen=True, slots=True)
class TaskHealth:
    """How a task is doing. An ended one is `ended`, or `warnings` if it has any."""

    state: HealthState
    reason: str = ""  # what it waits for, why it is stuck, or its first warning
    since: datetime | None = None  # when it got stuck
    until: datetime | None = None  # when it will go on or try again, if that is known
    warnings: tuple[TaskWarning, ...] = ()  # the gravest first
    failed: bool = False  # it has completed without a usable result


@dataclass(frozen=True, slots=True)
class LeftOut:
    """How many different URLs one rule has kept out of a task."""

    rule: str
    reason: str
    count: int
    exact: bool  # else there are no more than `count`


class UnfetchedUrl(NamedTuple):
    key: int  # of a plain link to it
    domain: str
    rule: str
    referrer: int | None


class Unfetched(NamedTuple):
    """What is kept for `why` of a task that has ended."""

    urls: Sequence[UnfetchedUrl]
    scope: Sequence[str] | None  # its marks; None if they are too many to keep, or all is in scope
    is_whole: bool  # `urls` has all that it met and did not fetch


@dataclass(frozen=True, slots=True)
class TaskStatus:
    """`fetched` includes redirects; `pending` is queued, backing off, spilled or leased."""

    id: str
    state: TaskState
    submitted_at: datetime
    queue: str | None = None
    spider: str = "pages"
    site: str | None = None
    fetched: int = 0
    failed: int = 0
    skipped: int = 0
    pending: int = 0
    items: int = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None
    stages: tuple[StageStatus, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    note: str | None = None
    health: TaskHealth | None = None  # set on all that a `Client` returns
    left_out: tuple[LeftOut, ...] = ()
    to_go: int = 0  # of the pending, as many as its limit of pages leaves room for


@dataclass(frozen=True)
class WorkerStatus:
    id: str
    job: str
    since: datetime | None
    leases: int
    waiting: str | None  # for the store, or for room in Redis


@dataclass(frozen=True)
class DomainStatus:
    name: str
    high: int
    low: int
    delay: float
    state: DomainState
    reason: str
    retrying: int = 0  # URLs that wait for a retry, and so are in neither list
    spilled: bool = False  # the lists go on in the store
    next_request_at: datetime | None = None  # None while one is open, or if none is to come
    open_since: datetime | None = None
    error: str | None = None  # of its last request, if that failed
    base_delay: float = 0.0  # `delay` without the back-off


@dataclass(frozen=True)
class SiteStatus:
    name: str
    version: int
    every: str
    paused: bool
    next_round_at: datetime | None
    last_round: str | None
    warning: str | None  # set when its rounds find too little, or it cannot be read
    archive: TaskStatus | None = None  # the task that is fetching its older pages
    note: str | None = None  # no fault, but worth knowing
    warning_kind: Literal["rules", "failing", "other"] | None = None


@dataclass(frozen=True)
class Rejected:
    """Without its content, which may be a task with its headers."""

    at: datetime | None
    source: str
    reason: str


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    kind: EventKind
    task: str
    at: datetime
    queue: str | None = None
    stage: str | None = None
    fetched: int = 0
    failed: int = 0
    skipped: int = 0
    pending: int = 0
    items: int = 0
    health: TaskHealth | None = None  # for `stuck`, `unstuck`, `completed` and `cancelled`
