"""Addresses that a site makes up without end. A wrong verdict loses a page, so each is cautious."""

from __future__ import annotations

import re
import time
from collections import Counter
from functools import lru_cache

from streamspider.parse.urls import place_of

MAX_SEGMENTS = 24
MAX_PARAMETERS = 64

_ANY_YEAR = re.compile(r"[=/](\d{4})")  # wherever the patterns below find one
_NAMED_DATE = re.compile(
    r"[?&/;_-](?:year|yr|date|day|month|week|ym)[=/](\d{4})"
    r"(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?(?![0-9a-z])",
    re.IGNORECASE,
)
# `/2050/10` may be page 10 of thread 2050, but no page number is written as `05`.
_WRITTEN_DATE = re.compile(
    r"[/=](\d{4})(?:([-/])(?:0[1-9]|1[0-2])\2[0-3]\d|[-/]0[1-9])(?:$|[/?&.T])"
)
_CALENDAR_DATE = re.compile(
    r"(?:calendar|kalender|/cal)/(\d{4})[-/]\d\d?(?!\d)|[?&]y=(\d{4})&m=\d", re.IGNORECASE
)
_CALENDAR = re.compile(r"calend[ae]r|kalender|agenda|booking|(?<![a-z])cal(?![a-z])", re.IGNORECASE)
_PERSIAN_AND_HIJRI_YEARS = range(1350, 1460)
_BUDDHIST_YEARS = range(2520, 2600)


def trap_reason(url: str) -> str | None:
    """Why a normalised link should not be followed, or None."""
    target = place_of(url)
    path, _, query = target.partition("?")
    if path.count("/") > 3 and (reason := _path_trap(path)):
        return reason
    if query and (reason := _query_trap(query)):
        return reason
    if _is_endless_calendar(target):
        return "a date too far from today (an endless calendar)"
    return None


def _path_trap(path: str) -> str | None:
    segments = path[1:].split("/")
    if len(segments) > MAX_SEGMENTS:
        return f"more than {MAX_SEGMENTS} path segments"
    if len(segments) - len(set(segments)) < 3:
        return None
    for segment, count in Counter(segments).items():
        # Filters (`/0/0/0/0`) and sharded folders (`/a/a/a/a`) repeat for good reasons.
        allowed = 8 if segment.isdigit() else 4 if len(segment) < 2 else 3
        if count > allowed:
            return "a path segment that repeats"
    return None


def _query_trap(query: str) -> str | None:
    if "%25252525" in query:
        return "an address nested in itself"
    parameters = query.split("&")
    if len(parameters) > MAX_PARAMETERS:
        return f"more than {MAX_PARAMETERS} parameters"
    if len(parameters) - len(set(parameters)) > 1 and max(Counter(parameters).values()) > 2:
        return "a parameter that repeats"
    if query.count("?") > 3:
        return "an address nested in itself"
    return None


@lru_cache(maxsize=1)
def _years(hour: float) -> tuple[int, frozenset[int]]:
    """This year, and those that are near it."""
    now = time.gmtime(hour * 3600).tm_year
    return now, frozenset(range(now - 20, now + 4))


def _is_endless_calendar(target: str) -> bool:
    if not (numbers := _ANY_YEAR.findall(target)):
        return False
    now, near = _years(time.time() // 3600)
    if near.issuperset(map(int, numbers)):  # as in most dated pages' addresses
        return False
    years = [int(match[1]) for match in _NAMED_DATE.finditer(target)]
    years += [int(match[1]) for match in _WRITTEN_DATE.finditer(target)]
    years += [int(match[1] or match[2]) for match in _CALENDAR_DATE.finditer(target)]
    if not years:
        return False
    if _CALENDAR.search(target):
        return any(
            year not in near
            and year not in _PERSIAN_AND_HIJRI_YEARS
            and year not in _BUDDHIST_YEARS
            for year in years
        )
    # A calendar is walked step by step, so a band of years stops it. Numbers beyond are ids.
    return any(now + 5 < year < 2200 or 1700 <= year < 1850 for year in years)
