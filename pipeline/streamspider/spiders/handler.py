"""What a worker needs of a spider, be it built in or a user's."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

from streamspider.errors import Blocked, LoggedOut, PageError, Retry, UnavailableError, describe
from streamspider.extract.copies import digest
from streamspider.extract.walls import block_of, challenge_by_header
from streamspider.model import (
    Downloads,
    Entry,
    Failure,
    HttpResponse,
    Likeness,
    Parsed,
    Request,
    Seed,
)
from streamspider.parse.compression import decode_body
from streamspider.policy.chosen import NOT_DOWNLOADED
from streamspider.policy.copies import filter_sets
from streamspider.policy.listings import body_of
from streamspider.policy.problems import (
    BLOCKED,
    LOGGED_OUT,
    RETRY_ASKED,
    Problem,
    problem_of,
    problem_of_wall,
)
from streamspider.policy.redirects import is_redirect
from streamspider.policy.rendering import RENDER
from streamspider.spiders.shells import (
    USE_THE_FLAG,
    advised,
    has_met_shell,
    is_shell,
    looks_like_shell,
    may_be_shell,
    with_shell_counted,
)

if TYPE_CHECKING:
    import requests

    from streamspider.render.auto import Aim
    from streamspider.store.store import Store

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_BLOCK_STATUSES = (401, 403, 405, 406, 429, 503)


@dataclass(frozen=True)
class Services:
    """What the job lends a built-in spider. Outside a job there is no store."""

    user_agent: str = "streamspider"
    store: Store | None = None
    definition: Callable[[str], str | None] = lambda task_id: None  # of a repeating task
    sitemaps: Callable[[str], Sequence[str]] = lambda url: ()  # that its origin's robots.txt names


@dataclass(frozen=True)
class Failed:
    """Why a request has given no page. An exception in the spider's own code is no such case."""

    error: str
    result: HttpResponse | Failure | None = None  # None if nothing was sent, as for robots.txt
    body: bytes = b""  # of a response, decompressed


class Handler:
    """One task's spider. A worker makes one per task, and calls it from one thread.

    Any method may raise `PageError` to fail the page with that message, or `UnavailableError`
    to be called again later. Any other exception fails the page with its traceback.
    """

    # Each stage, first one first, with all stages that can feed it, directly or not.
    stages: Mapping[str, tuple[str, ...]] = {"page": ()}
    # A user's spider means each request. So none is dropped as a trap, and seeds that differ only
    # in metadata each get their own.
    chooses_requests = False
    downloads = Downloads()
    spider: Hashable | None = None  # stands for a user's code, which has a thread of its own
    # Task options that it declares. Those that the user gives win.
    options: Mapping[str, Any] = {}
    # By stage, for a watch: the fields that identify an item, and those that are not compared.
    watching: Mapping[str, tuple[Sequence[str], Sequence[str]]] = {}
    has_session = False
    judges_redirects = False  # so `refuse_redirect` is asked of each
    starts_itself = False  # so a task needs no seed, and `start` then gets one blank `Seed`
    hosts: Sequence[str] = ()  # that its code names; `crawl` and `try` let them through the guard
    warnings: Sequence[str] = ()  # what its user must be told before it runs
    # The verdicts that fail a page. With any other, it is stored as the spider has read it.
    fails: Container[str] = ("blocked", "consent", "login", "error", "empty")
    shell_advice = USE_THE_FLAG  # how to turn rendering on; empty if it is on

    @property
    def aim(self) -> Aim:
        return "items" if self.chooses_requests else "text" if "empty" in self.fails else "page"

    def start(self, seed: Seed) -> Iterable[Request]:
        """The first requests for a seed."""
        if not seed.url:
            raise PageError("this spider takes URLs, not keywords")
        return [Request(seed.url, high=True)]

    def prepared(self, request: Request) -> Request:
        """With its stage's defaults, for a request that the spider has not made itself."""
        return request

    def extra_headers(self, entry: Entry) -> Mapping[str, str]:
        """Headers to add just before the fetch."""
        return {}

    def recalled(self, entry: Entry) -> Parsed | None:
        """Its links, if they are known without a fetch. Nothing is then sent, stored or counted."""
        return None

    def session(self) -> requests.Session | None:
        """A new session, if it `has_session`."""
        return None

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        """Called for status 200 to 299 and 304, with the body decompressed."""
        raise NotImplementedError

    def takes_redirect(self, entry: Entry, status: int) -> bool:
        """Whether `handle` gets this redirect as a page, so that it is not followed."""
        return False

    def refuse_redirect(self, target: Entry) -> Parsed | None:
        """What the request comes to if `target` must not be fetched."""
        return None

    def wants_failure(self, entry: Entry) -> bool:
        return False

    def handle_failure(self, entry: Entry, failed: Failed) -> Parsed:
        """Called, if wanted, once no retry is left. The page stays a failure, with these items."""
        raise NotImplementedError

    def close(self, reason: str) -> None:
        """Called once: "finished" or "cancelled" after its task's end, else "shutdown"."""


def parse_response(
    handler: Handler, entry: Entry, result: HttpResponse | Failure, max_body: int
) -> Parsed | Problem:
    """What the spider makes of a request's result, redirects aside. Only outages are raised."""
    if (problem := problem_of(result)) and not is_taken_redirect(handler, entry, result):
        return _block_behind(result, max_body) or problem
    assert isinstance(result, HttpResponse)
    if "blocked" in handler.fails and (verdict := challenge_by_header(result.headers)):
        return problem_of_wall(verdict, result)
    if result.withheld:
        return _withheld(result) if handler.chooses_requests else Parsed()
    return _guarded(_read, handler, entry, result, max_body)


def _read(handler: Handler, entry: Entry, result: HttpResponse, max_body: int) -> Parsed | Problem:
    body = body_of(entry.request, result, max_body)
    parsed = handler.handle(entry, result, body)
    verdict = parsed.verdict
    has_chosen = result.rendered or RENDER in entry.request.context
    advice = "" if has_chosen else handler.shell_advice
    if (
        verdict
        and verdict.kind in handler.fails
        and (verdict.kind == "blocked" or not parsed.refresh_to)
    ):
        return problem_of_wall(advised(verdict, advice), result, parsed)
    if advice and _needs_browser(handler, entry, parsed, result.header("content-type"), body):
        parsed = with_shell_counted(parsed, advice)
    return _with_likeness(parsed, entry.request.url, body) if body else parsed


def _needs_browser(handler: Handler, entry: Entry, parsed: Parsed, kind: str, body: bytes) -> bool:
    if handler.chooses_requests:
        return has_met_shell(parsed, kind, body)
    if parsed.refresh_to or parsed.verdict:
        return not parsed.refresh_to and is_shell(parsed.verdict)
    # A shell inside a site's menus gets no verdict, and only a seed is worth a closer look.
    return entry.seed and may_be_shell(body) and looks_like_shell(kind, body)


def parse_failure(
    handler: Handler, entry: Entry, error: str, result: HttpResponse | Failure | None, max_body: int
) -> Parsed | Problem:
    """What a spider that `wants_failure` makes of one."""
    body = b""
    if isinstance(result, HttpResponse):
        with suppress(PageError):
            body = decode_body(result.raw, result.content_encoding, max_body)
    return _guarded(handler.handle_failure, entry, Failed(error, result, body))


def parse_redirect(handler: Handler, target: Entry) -> Parsed | Problem | None:
    """None if a spider that `judges_redirects` lets this one be followed."""
    return _guarded(handler.refuse_redirect, target)


def is_taken_redirect(handler: Handler, entry: Entry, result: HttpResponse | Failure) -> bool:
    return (
        isinstance(result, HttpResponse)
        and is_redirect(result)
        and handler.takes_redirect(entry, result.status)
    )


def _guarded(call: Callable[[*Ts], T], *arguments: *Ts) -> T | Problem:
    """Runs a spider's code. Only outages are raised."""
    try:
        return call(*arguments)
    except (UnavailableError, KeyboardInterrupt):
        raise
    except BaseException as error:  # parsers written in Rust raise outside Exception
        return _problem_of_error(error)


def _problem_of_error(error: BaseException) -> Problem:
    match error:
        case PageError():
            return Problem(str(error), raised="error")
        case Retry():
            text = f"{RETRY_ASKED}: {error}"
            return Problem(text.removesuffix(": "), may_pass=True, raised="retry")
        case Blocked():
            text = f"{BLOCKED}: {error}"
            return Problem(text.removesuffix(": "), True, "limited", too_fast=True, raised="retry")
        case LoggedOut():
            return Problem(f"{LOGGED_OUT}: {error}".removesuffix(": "), raised="logged out")
    return Problem(describe(error), raised="error")


def _withheld(response: HttpResponse) -> Parsed:
    kind = response.header("content-type").partition("/")[0].strip().lower()
    what = f"{kind}/*" if kind in ("image", "audio", "video", "font", "application") else "its type"
    return Parsed(counts={f"{NOT_DOWNLOADED} ({what})": 1})


def _block_behind(result: HttpResponse | Failure, max_body: int) -> Problem | None:
    if not isinstance(result, HttpResponse) or result.status not in _BLOCK_STATUSES:
        return None
    verdict = challenge_by_header(result.headers)
    with suppress(PageError):
        verdict = verdict or block_of(
            result, decode_body(result.raw, result.content_encoding, max_body)
        )
    return problem_of_wall(verdict, result) if verdict else None


def _with_likeness(parsed: Parsed, url: str, body: bytes) -> Parsed:
    likeness = (
        parsed.likeness._replace(body=digest(body)) if parsed.likeness else Likeness(digest(body))
    )
    if parsed.canonical:
        links = [*parsed.high_links, *parsed.low_links]
        likeness = likeness._replace(filters=filter_sets(url, parsed.canonical, links))
    return replace(parsed, likeness=likeness)
