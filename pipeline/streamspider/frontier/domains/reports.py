"""What a worker reports on a lease, and how the script `acknowledge` takes it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from streamspider.frontier.domains.entries import for_script
from streamspider.frontier.domains.origins import encode_health
from streamspider.frontier.tasks.fields import increments
from streamspider.model import Outcome
from streamspider.policy.health import Health


class OriginUpdate(NamedTuple):
    """Any update ends the lease's claim on the origin's robots.txt. None changes nothing."""

    name: str
    health: Health | None = None
    robots: bytes | None = None
    robots_redirected: bool = False  # the request for its target is queued


class Trouble(NamedTuple):
    reason: str  # for users; empty after a failure that says nothing of the domain yet
    blocked: bool = False
    lasts: float = 0.0  # seconds for which the origin has asked to be left alone
    # Until `probe_at`, on Redis's clock, this origin's URLs wait; if it is given up, they fail.
    origin: str = ""
    probe_at: float = 0.0
    given_up: bool = False


class Release(NamedTuple):
    """How a lease leaves its domain. Times are seconds, and None changes nothing."""

    ended: float | None = None  # time.monotonic() of the last response
    pause: float = 0.0  # no request to the domain for this long, from `ended` or else from now
    crawl_delay: tuple[float, str] | None = None  # with the origin that asks for it
    backoff: float | None = None
    trouble: Trouble | None = None
    recovered: bool = False
    cookies: str | None = None
    origins: tuple[OriginUpdate, ...] = ()
    error: str = ""  # of its last request
    failed_tries: int = 0  # requests that failed without making a failed page
    early: bool = False  # the lease goes on without its domain, and sends no more requests


class Report(NamedTuple):
    """A `release` that is not early ends the lease, and entries without an outcome go back."""

    token: str
    outcomes: Sequence[Outcome] = ()
    release: Release | None = None


def script_arguments(reports: Sequence[Report]) -> dict[str, Any]:
    """Rows, laid end to end. Outcomes that count alike share one tally.

    Decoding an object for each page would cost Redis more than the page's writes do.
    """
    rows: list[Any] = []
    outcome_rows: list[Any] = []
    tallies: list[dict[str, Any]] = []
    numbers: dict[tuple[Any, ...], int] = {}
    now = time.monotonic()
    for token, outcomes, release in reports:
        rows += token, len(outcomes), release is not None, *_release_row(release or Release(), now)
        for one in outcomes:
            alike = one.stage, one.result, one.items, one.replaces_redirect, *one.counts.items()
            if one.uncounted:
                alike = (*alike, ("uncounted", len(tallies)))
            if alike not in numbers:
                tallies.append({"stage": one.stage, "counts": increments(one)})
                numbers[alike] = len(tallies)
            logged = one.result not in (None, "redirected") and one.is_stored and str(one.key)
            follow_ups = list(map(for_script, one.follow_ups)) if one.follow_ups else False
            outcome_rows += one.number, numbers[alike], logged
            outcome_rows += one.rejected or False, follow_ups
    return {"reports": rows, "outcomes": outcome_rows, "tallies": tallies}


def _release_row(release: Release, now: float) -> tuple[Any, ...]:
    # Rounded down, and short of the clock's own rounding, so that no delay is cut.
    ended_ago = release.ended is not None and int((now - release.ended) * 1000) - 1
    seconds, origin = release.crawl_delay or (0.0, "")
    rare: dict[str, Any] = {}
    if release.pause:
        rare["pause"] = _ms(release.pause)
    if release.backoff is not None:
        rare["backoff"] = _ms(release.backoff)
    if trouble := release.trouble:
        times = {"lasts": _ms(trouble.lasts), "probe_at": _ms(trouble.probe_at)}
        rare["trouble"] = trouble._asdict() | times
    if release.error:
        rare["error"] = release.error
    if release.failed_tries:
        rare["failed_tries"] = release.failed_tries
    if release.early:
        rare["early"] = True
    if release.recovered:
        rare["recovered"] = True
    if release.cookies is not None:
        rare["cookies"] = release.cookies
    if release.origins:
        rare["origins"] = list(map(_origin_fields, release.origins))
    return ended_ago, origin or False, bool(origin) and _ms(seconds), rare or False


def _origin_fields(update: OriginUpdate) -> dict[str, Any]:
    return {
        "name": update.name,
        "health": update.health is not None and encode_health(update.health),
        "robots": update.robots is not None and update.robots.decode("latin-1"),
        "redirected": update.robots_redirected,
    }


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
