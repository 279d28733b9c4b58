"""Acts on what the store has found: that a page is a copy, or shows a notice."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from cachetools import LRUCache

from streamspider.frontier import decode_seed
from streamspider.model import Entry, NewEntry, Outcome
from streamspider.policy.copies import looping_links
from streamspider.store.copies import Comparison
from streamspider.store.page_lookup import PageId
from streamspider.worker.routing import Found

_REMEMBERED_ORIGINALS = 5000


class Copies:
    def __init__(self) -> None:
        self._copies: LRUCache[tuple[str, str], int] = LRUCache(_REMEMBERED_ORIGINALS)

    def thinned(self, found: Found, comparison: Comparison | None) -> Found:
        """Without the links that would only lead to more copies."""
        left_out = set(comparison.reordered) if comparison else set()
        original = comparison and comparison.duplicate_of
        if original or found.is_stub or (comparison and comparison.is_notice):
            key = found.task.id, original or ""
            copies = self._copies[key] = self._copies.get(key, 0) + 1
            left_out |= looping_links(found.parent.request.url, [*found.high, *found.low], copies)
        if not left_out:
            return found
        to_copies = [url for url in (*found.high, *found.low) if url in left_out]
        return found._replace(
            left_out={**(found.left_out or {}), "copies": to_copies},
            high=[url for url in found.high if url not in left_out],
            low=[url for url in found.low if url not in left_out],
        )


def as_compared(
    outcome: Outcome, compared: Mapping[PageId, Comparison], left_out: Mapping[PageId, int]
) -> Outcome:
    if outcome.record is None:
        return outcome
    page = outcome.record.page.task, outcome.key
    comparison = compared.get(page) or Comparison()
    if comparison.is_notice and outcome.as_notice:
        outcome = _with_withdrawn(outcome.as_notice, comparison)
    counts = {
        "copies": int(bool(comparison.duplicate_of)),
        "links_to_copies": left_out.get(page, 0),
    }
    added = {name: count for name, count in counts.items() if count}
    return outcome._replace(counts={**outcome.counts, **added}) if added else outcome


def _with_withdrawn(outcome: Outcome, comparison: Comparison) -> Outcome:
    """The pages that were stored before the notice was known are uncounted, and queued again."""
    again, uncounted = [*outcome.follow_ups], []
    for one in comparison.withdrawn:
        entry = decode_seed(one["entry"].encode())
        assert isinstance(entry, Entry)
        stage, entry = one["stage"], replace(entry, attempts=1)
        again.append(NewEntry(entry, stage, even_if_seen=True, wait=one["wait"]))
        uncounted.append(Outcome(0, stage, "fetched", items=one["items"], counts=one["counts"]))
    return outcome._replace(follow_ups=again, uncounted=uncounted)
