"""The rules that keep a URL out of a task, and how many such URLs a task remembers."""

from __future__ import annotations

from collections.abc import Mapping

from streamspider.model import ROUND_MARK, LeftOut

# A plug-in adds its own with `link_reasons`. The store has room for names of 10 letters.
REASONS = {
    "scope": "it is outside the scope",
    "include": "it matches no --include",
    "exclude": "--exclude leaves it out",
    "robots": "robots.txt disallows it",
    "trap": "it looks like a trap",
    "depth": "it is deeper than --max-depth",
    "nofollow": "its link, or the page that has the link, is marked nofollow",
    "copies": "it would only lead to more copies",
    "offsite": "it is outside allowed_domains",
    "deep_limit": "it is deeper than DEPTH_LIMIT",
    "too_long": "its URL is longer than URLLENGTH_LIMIT",
    "max_pages": "the task reached --max-pages first",
    "cancelled": "its task was cancelled",
    "stopped": "its spider ended the task first",
}
# These leave out what was queued already, when a task ends.
ENDINGS = ("max_pages", "cancelled", "stopped")

_MOST_KEPT, _MOST_KEPT_OF_ROUND = 5000, 500


def reason_of(rule: str, added: Mapping[str, str]) -> str:
    """`added` has those of the plug-ins."""
    return REASONS.get(rule) or added.get(rule, rule)


def most_kept(task: str) -> int:
    """For each rule. Further URLs are only counted."""
    return _MOST_KEPT_OF_ROUND if ROUND_MARK in task else _MOST_KEPT


def tally(counts: Mapping[str, tuple[int, bool]], added: Mapping[str, str]) -> tuple[LeftOut, ...]:
    """From each rule's count and whether that is exact. The largest comes first."""
    found = (LeftOut(rule, reason_of(rule, added), *count) for rule, count in counts.items())
    return tuple(
        sorted((one for one in found if one.count), key=lambda one: (-one.count, one.rule))
    )
