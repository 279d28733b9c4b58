"""How long rounds keep asking for a page that gives them nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from streamspider.news.store.visits import Visits

_LASTING_TRIES = 3
_PASSING_TRIES = 10
_NEXT_PAGE_TRIES = 2
_FIRST_REST = timedelta(hours=1)
_LONGEST_REST = timedelta(days=7)
_PASSING_STATUSES = (403, 408, 425, 429)
_READABLE_TYPE = re.compile("html|xml|text|zip|octet", re.IGNORECASE)


def was_read(visits: Visits) -> bool:
    """Whether the spider saw the page: no failure, redirect or download."""
    answered = not visits.failed and visits.status in (*range(200, 300), 304)
    return answered and bool(_READABLE_TYPE.search(visits.content_type or "html"))


def is_resting(fruitless: Sequence[Visits], now: datetime) -> bool:
    """Whether a round leaves this link alone. No link is given up for good."""
    if not fruitless:
        return False
    latest = max(fruitless, key=lambda visits: visits.last)
    passing = _is_passing(latest)
    tries = sum(visits.times for visits in fruitless if _is_passing(visits) == passing)
    if tries < (_PASSING_TRIES if passing else _LASTING_TRIES):
        return False
    doublings = 0 if passing else min(tries - _LASTING_TRIES, 10)
    rest: timedelta = min(_FIRST_REST * 2**doublings, _LONGEST_REST)
    return now < latest.last + rest


def may_be_lost(times_asked: int) -> bool:
    return times_asked >= _NEXT_PAGE_TRIES


def is_lost(times_asked: int, history: Sequence[Visits]) -> bool:
    """Whether to give up an article's next page. One that was never requested has no history."""
    if not history:
        return may_be_lost(times_asked)
    latest = max(history, key=lambda visits: visits.last)
    if was_read(latest):
        return False
    return times_asked >= _PASSING_TRIES if _is_passing(latest) else may_be_lost(times_asked)


def _is_passing(visits: Visits) -> bool:
    if visits.verdict == "blocked":
        return True
    status = visits.status
    return status is None or status >= 500 or status in _PASSING_STATUSES
