"""Whether a look asks for a page, judged by how the page has behaved."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

WITHIN_LOOKS = 10  # every page is asked for at least once in so many

# A page is asked for in each look while it has credit, and an unchanged answer costs one. So it
# keeps its credit if it changes in more than one look of five.
_FIRST_CREDIT = 2
_CREDIT_FOR_CHANGE = 4
_MOST_CREDIT = 16

_PROVEN = 2  # changes that its lastmod must have announced
_AFTER_MISS = -4
_FALSE_ALARMS = 2


@dataclass(frozen=True)
class Pace:
    asked_in: int  # the number of the last look that asked for the page
    credit: int = _FIRST_CREDIT
    lastmod: str = ""  # what a sitemap said in that look
    proof: int = 0  # rises with each change that its lastmod announced, and falls with a miss
    false_alarms: int = 0  # times that its lastmod moved and the page did not


class Choice(NamedTuple):
    asks: bool
    reason: str


def choose(pace: Pace, look: int, page_key: int, lastmod: str) -> Choice:
    """`lastmod` is what a sitemap says in this look, if any does."""
    if look == pace.asked_in:
        return Choice(True, "this look has asked for it, and its answer may be lost")
    # The key spreads the turns of pages that were found together.
    if (look + page_key) % WITHIN_LOOKS == 0 or look - pace.asked_in >= WITHIN_LOOKS:
        return Choice(True, "it is its turn")
    if lastmod and pace.lastmod and pace.false_alarms < _FALSE_ALARMS:
        if lastmod != pace.lastmod:
            return Choice(True, "its lastmod has moved")
        # A bare date does not show a second change on that day.
        if pace.proof >= _PROVEN and ":" in lastmod:
            return Choice(False, "its lastmod has proved true, and has not moved")
    if pace.credit:
        return Choice(True, "it is new, or has changed lately")
    return Choice(False, "it seldom changes")


def after_answer(
    pace: Pace | None, look: int, lastmod: str, *, changed: bool, brings_pages: bool = False
) -> Pace:
    """`brings_pages` if it has come to link to a page that the watch does not know."""
    if pace is None:
        return Pace(look, lastmod=lastmod)
    if look == pace.asked_in:
        return pace
    changed |= brings_pages
    credit = _MOST_CREDIT if brings_pages else pace.credit + (_CREDIT_FOR_CHANGE if changed else -1)
    if lastmod and pace.lastmod:
        pace = _with_lastmod_judged(pace, lastmod != pace.lastmod, changed)
    return replace(pace, asked_in=look, credit=max(0, min(credit, _MOST_CREDIT)), lastmod=lastmod)


def _with_lastmod_judged(pace: Pace, moved: bool, changed: bool) -> Pace:
    if changed:
        return replace(pace, proof=min(pace.proof + 1, _PROVEN) if moved else _AFTER_MISS)
    # One that always says "now" is right at each change, so only standing still redeems it.
    alarms = pace.false_alarms + (1 if moved else -1)
    return replace(pace, false_alarms=max(0, min(alarms, _FALSE_ALARMS)))
