"""What happens next to one entry: is it fetched, and after a problem, is it retried?"""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, NamedTuple

from streamspider.model import Entry, Request
from streamspider.parse.robots import Robots
from streamspider.policy.health import Health
from streamspider.policy.problems import Problem, is_idempotent
from streamspider.policy.robots import DISALLOWED, robots_refusal

MAX_KILLS = 2  # deaths of a worker while it parsed the page, after a first that blames no page
MAX_CRASHES = 50  # for a page that kills its worker before parsing begins
_LONGEST_ERROR = 200  # in an entry that waits


class Decision(NamedTuple):
    action: Literal["fetch", "read robots.txt", "ask home page", "wait", "retry", "skip", "fail"]
    reason: str = ""  # of `skip` and `fail`, it is stored as the page's error
    seconds: float = 0.0  # until `wait` or `retry` is over


_FETCH = Decision("fetch")


def is_deadly(entry: Entry) -> bool:
    return entry.kills >= MAX_KILLS or entry.crashes >= MAX_CRASHES


def before_request(entry: Entry, robots: Robots | None, health: Health, now: float) -> Decision:
    """`robots` and `health` are those of the entry's origin; None if robots.txt is not read yet."""
    if is_deadly(entry):
        return Decision("fail", "this page crashed or hung its worker each time it was tried")
    if entry.robots_for:
        return Decision("read robots.txt", "robots.txt redirects here")
    if robots and (refusal := robots_refusal(robots, entry.request.url)):
        # Crawls meet forbidden links all the time, so only a seed's refusal is a failure.
        return Decision("skip" if refusal == DISALLOWED and not entry.seed else "fail", refusal)
    if health.failing and now < health.retry_at:
        if health.given_up:
            return Decision("fail", _not_requested(health))
        return Decision("wait", f"the site keeps failing ({health.reason})", health.retry_at - now)
    if robots is None:
        return Decision("read robots.txt", "the origin's robots.txt is not read yet")
    if health.failing and health.ask_home_page:
        return Decision("ask home page", f"the site has long been failing ({health.reason})")
    return _FETCH


def after_problem(
    problem: Problem, attempts: int, retries: int, patience: float, request: Request | None = None
) -> Decision:
    """`attempts` were made before this one. A rate limit is not the URL's fault: it gets double."""
    if problem.unanswered and request and not is_idempotent(request):
        return Decision(
            "fail",
            f"{problem.error}; the {request.method.upper()} was not repeated, as the server may "
            "have acted on it. If that is harmless, give it an Idempotency-Key header",
        )
    allowed = retries * (2 if problem.cause == "limited" else 1) if problem.may_pass else 0
    if attempts < allowed:
        return Decision("retry", problem.error, min(patience / 30 * 2**attempts, patience))
    return Decision("fail", problem.error)


def with_error(entry: Entry, error: str) -> Entry:
    """An entry that is to be tried again, so that `why` can say what went wrong."""
    return replace(entry, last_error=error.partition("\n")[0][:_LONGEST_ERROR])


def _not_requested(health: Health) -> str:
    if health.reason.startswith("robots.txt"):
        return health.reason
    what = "is down" if health.cause == "down" else "blocks the crawler"
    return f"not requested: the site {what} ({health.reason})"
