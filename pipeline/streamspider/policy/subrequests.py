"""What a rendered page may ask for, and what it lacks when that is refused or fails."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from streamspider.model import Failure, Fault, Headers, HttpResponse
from streamspider.parse.urls import domain_of, host_of, origin_of
from streamspider.policy.backoff import MAX_RETRY_AFTER_S, Pace, doubled, faded
from streamspider.policy.problems import problem_of
from streamspider.policy.trackers import is_tracker

# Names among a task's counts. The last is followed by a reason.
RENDERED, WARNED, REFUSED = "rendered", "rendered_with_warning", "refused:"

# Of one page:
MAX_SUBREQUESTS = 1000
MAX_BYTES = 128 * 2**20
MAX_REPLY_BYTES = 32 * 2**20
MAX_LISTED = 50
MAX_WAIT_S = 1800.0
OPEN_PER_PAGE = 4  # to each domain
# Of all pages, on all workers:
OPEN_PER_DOMAIN = 6

_ON_REQUEST = ("images", "fonts", "media")
_NEEDED = ("script", "data")
_BROWSERS_OWN = re.compile(r"host|user-agent|sec-ch-ua.*|:.*")
_PERSONAL = re.compile(r"\*|cookie|authorization|referer", re.IGNORECASE)


class Lack(NamedTuple):
    """Why a subrequest has given its page nothing."""

    reason: str  # one of a few, by which they are counted
    detail: str = ""
    may_pass: bool = False  # so the page is worth a retry
    ours: bool = False  # so that retry costs no attempt
    wait: float = 0.0  # seconds before it

    def __str__(self) -> str:
        return self.detail or self.reason


NO_ADDRESS = Lack("not an http(s) address that can be fetched")
ENDLESS = Lack("an event stream, which never ends")
UNANSWERED = Lack("not answered before the page was read")
TIMED_OUT = Lack("no response (timeout)", "no answer within --timeout", may_pass=True)
TOO_MANY = Lack(f"the page made more than {MAX_SUBREQUESTS:,} requests")
TOO_LARGE = Lack(f"the page loaded more than {MAX_BYTES // 2**20} MB")
TOO_LONG = Lack(f"the page has waited {MAX_WAIT_S / 60:g} minutes for its turns")


class Slowing(NamedTuple):
    """What a response changes for its domain. Times are seconds."""

    backoff: float | None = None  # None leaves it as it is
    pause: float = 0.0


def left_out(url: str, kind: str, load: Collection[str], page_domain: str) -> str | None:
    """Why no page needs it, if so. That is no refusal, and is not listed."""
    if kind in _ON_REQUEST and kind not in load:
        return f"{kind} are not loaded"
    if "trackers" not in load and is_tracker(host_of(url)) and domain_of(url) != page_domain:
        return "trackers are not loaded"
    return None


def before_subrequest(headers: Mapping[str, str], made: int, loaded: int) -> Lack | None:
    """The page has `made` so many subrequests before, and `loaded` so many bytes."""
    if made >= MAX_SUBREQUESTS:
        return TOO_MANY
    if loaded >= MAX_BYTES:
        return TOO_LARGE
    accept = next((value for name, value in headers.items() if name.lower() == "accept"), "")
    return ENDLESS if accept.strip() == "text/event-stream" else None


def headers_to_send(
    browsers: Mapping[str, str], tasks: Mapping[str, str], *, cookies: bool
) -> dict[str, str]:
    """A script's headers win over the task's, but we say who is asking and in which language."""
    own = {
        name.title(): value
        for name, value in browsers.items()
        if not _BROWSERS_OWN.fullmatch(name.lower()) and (cookies or name.lower() != "cookie")
    }
    headers = {**tasks, **own}
    if "Accept-Language" in tasks:
        headers["Accept-Language"] = tasks["Accept-Language"]
    if "Cookie" in tasks and "Cookie" in own:
        headers["Cookie"] = f"{tasks['Cookie']}; {own['Cookie']}"
    return headers


def lack_of(kind: str, result: HttpResponse | Failure) -> Lack | None:
    """Applications ask for optional data all the time, so "not found" is an answer there."""
    if isinstance(result, HttpResponse) and (
        result.status < 400 or (result.status in (404, 410) and kind != "script")
    ):
        return None
    problem = problem_of(result)
    assert problem
    if isinstance(result, HttpResponse):
        passes = problem.may_pass and problem.retry_after <= MAX_RETRY_AFTER_S
        return Lack(problem.error, may_pass=passes, wait=problem.retry_after)
    ours = result.fault in (Fault.OURS, Fault.AGAIN)
    reason = f"no response ({result.fault.replace('_', ' ')})"
    return Lack(reason, result.message, problem.may_pass or ours, ours)


def lack_at_end(open_for: float, timeout: float) -> Lack:
    """Of a request that is open when its page is read. A page that polls always has a young one."""
    return TIMED_OUT if open_for > timeout / 2 else UNANSWERED


def retries_for(lack: Lack, retries: int) -> int:
    """What times out may be a long poll, which would do so at each try."""
    return min(retries, 1 if lack.reason == TIMED_OUT.reason else retries) if lack.may_pass else 0


def source_of(url: str, lack: Lack, page_domain: str) -> str:
    """What is broken, if this fault outlasts a page's retries. Another site may be dead."""
    if lack.detail and domain_of(url) != page_domain and lack.reason != TIMED_OUT.reason:
        return origin_of(url)
    return url.partition("?")[0] if lack.reason == TIMED_OUT.reason else url


def is_needed(kind: str) -> bool:
    """Whether a page without it may lack content."""
    return kind in _NEEDED


def after_hold(seconds: float, waited: float, patience: float) -> Lack | None:
    """A domain wants no request for `seconds` more. None if the page can wait for that."""
    if waited + seconds <= max(patience, 10.0):
        return None
    reason = "its site has asked for a pause, or keeps failing"
    return Lack(reason, may_pass=seconds <= MAX_RETRY_AFTER_S, wait=seconds)


def slowing(result: HttpResponse | Failure, pace: Pace, backoff: float) -> Slowing:
    """`backoff` is the one that a success lets fade."""
    problem = problem_of(result)
    if problem and problem.too_fast:
        return Slowing(doubled(pace), problem.retry_after)
    return Slowing(faded(backoff) if backoff and not (problem and problem.may_pass) else None)


def may_be_cached(status: int, headers: Headers) -> bool:
    """Of a script or style. Most servers ask to be asked each time, which a crawl spares them."""
    return status == 200 and not any(
        (name == "cache-control" and "no-store" in value.lower())
        or (name == "vary" and _PERSONAL.search(value))
        for name, value in headers
    )
