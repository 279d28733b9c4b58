"""What an unsuccessful answer means: for the URL, and for its site."""

from __future__ import annotations

import time
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

from streamspider.model import Failure, Fault, HttpResponse
from streamspider.policy.health import Ailment

DISALLOWED = "disallowed by robots.txt"
# Up to this long a domain simply waits. Past it, its URLs fail, and it is still left alone.
MAX_RETRY_AFTER_S = 3600.0
_LONGEST_RETRY_AFTER_S = 86400.0
_PASSING_FAULTS = (Fault.DNS, Fault.CONNECTION, Fault.TIMEOUT)
_AILMENTS: dict[int, Ailment] = {
    403: "forbidden",
    429: "limited",
    **dict.fromkeys((502, 503, 504, 521, 522, 523), "down"),
}


@dataclass(frozen=True, slots=True)
class Setback:
    error: str
    retry: bool = False
    ailment: Ailment | None = None  # if it may mean that the whole origin is unwell
    slow_down: bool = False
    retry_after: float = 0.0

    def retries(self, allowed: int) -> int:
        """A rate limit is not the URL's fault, so it gets twice the tries."""
        return self.retry * allowed * (2 if self.ailment == "limited" else 1)


def setback_of(result: HttpResponse | Failure) -> Setback | None:
    """None for a reply that a spider can read. Redirects are told apart before."""
    if isinstance(result, Failure):
        passing = result.fault in _PASSING_FAULTS
        return Setback(result.message, passing, "down" if passing else None)
    status = result.status
    if 200 <= status < 300 or status == 304:
        return None
    slow_down = status in (429, 503)
    return Setback(
        f"HTTP {status}",
        retry=status in (408, 425, 429) or (500 <= status < 600 and status not in (501, 505)),
        ailment=_AILMENTS.get(status),
        slow_down=slow_down,
        retry_after=retry_after(result) if slow_down else 0.0,
    )


def retry_after(reply: HttpResponse) -> float:
    """Seconds. A date is read against the server's own clock, if it shows it."""
    value = reply.header("retry-after").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), _LONGEST_RETRY_AFTER_S)
    until = _timestamp(value)
    if until is None:
        return 0.0
    seconds = until - (_timestamp(reply.header("date")) or time.time())
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER_S)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
