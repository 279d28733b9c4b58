"""What an unsuccessful request means: for the URL, and for its site."""

from __future__ import annotations

import time
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Literal

from streamspider.model import Failure, Fault, HttpRequest, HttpResponse, Parsed, Request, Verdict
from streamspider.policy.health import Cause

_LONGEST_RETRY_AFTER_S = 86400.0
_PASSING_FAULTS = (Fault.DNS, Fault.CONNECTION, Fault.TIMEOUT)
_IDEMPOTENT = ("GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE", "QUERY")
_CAUSES: dict[int, Cause] = {
    403: "forbidden",
    429: "limited",
    **dict.fromkeys((502, 503, 504, 521, 522, 523), "down"),
}


@dataclass(frozen=True, slots=True)
class Problem:
    error: str
    may_pass: bool = False  # so a retry is worth it
    cause: Cause | None = None  # if it may concern the whole origin
    too_fast: bool = False  # the site asks for fewer requests
    retry_after: float = 0.0
    unanswered: bool = False  # the request went out, so the server may have acted on it
    verdict: str | None = None
    leads: Parsed | None = None  # the links of an empty page, which are followed all the same
    # What a user's spider has raised. The fault may then lie with any request of the chain.
    raised: Literal["", "retry", "logged out", "error"] = ""


def is_idempotent(request: Request | HttpRequest) -> bool:
    """Whether sending it twice does no more than sending it once (RFC 9110, 9.2.2)."""
    return request.method.upper() in _IDEMPOTENT or any(
        name.lower() == "idempotency-key" for name in request.headers
    )


def is_free_to_repeat(request: HttpRequest, result: HttpResponse | Failure) -> bool:
    """Whether the site is not at fault, and the request goes back without costing an attempt."""
    if isinstance(result, HttpResponse) or result.fault not in (Fault.OURS, Fault.AGAIN):
        return False
    return not result.sent or is_idempotent(request)


# How the errors begin of pages that a spider has sent back.
RETRY_ASKED, BLOCKED, LOGGED_OUT = "the spider asked for a retry", "blocked", "logged out"

NOTICE = Problem("not the page: the same short notice as at other addresses of the site", True)


def problem_of_wall(
    verdict: Verdict, response: HttpResponse, parsed: Parsed | None = None
) -> Problem:
    if verdict.kind != "blocked":
        leads = parsed if verdict.kind == "empty" else None
        return Problem(f"not the page: {verdict.reason}", True, verdict=verdict.kind, leads=leads)
    status = "" if response.status == 200 else f" (HTTP {response.status})"
    error = f"blocked: {verdict.reason}{status}"
    return Problem(error, True, "limited", True, retry_after(response), verdict=verdict.kind)


def problem_of(result: HttpResponse | Failure) -> Problem | None:
    """None for a response that a spider can read. Redirects are told apart before."""
    if isinstance(result, Failure):
        passing = result.fault in _PASSING_FAULTS
        return Problem(result.message, passing, "down" if passing else None, unanswered=result.sent)
    status = result.status
    if 200 <= status < 300 or status == 304:
        return None
    too_fast = status in (429, 503)
    return Problem(
        f"HTTP {status}",
        may_pass=status in (408, 425, 429) or (500 <= status < 600 and status not in (501, 505)),
        cause=_CAUSES.get(status),
        too_fast=too_fast,
        retry_after=retry_after(result) if too_fast else 0.0,
    )


def retry_after(response: HttpResponse) -> float:
    """Seconds. A date is read against the server's own clock, if it shows it."""
    value = response.header("retry-after").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), _LONGEST_RETRY_AFTER_S)
    until = http_time(value)
    if until is None:
        return 0.0
    seconds = until - (http_time(response.header("date")) or time.time())
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER_S)


def http_time(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
