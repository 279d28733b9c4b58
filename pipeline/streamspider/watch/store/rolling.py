"""The work of a rolling look, which finds what is new and then asks again for what is recent.

It does not try to reach all that its watch knows, so only a 404 or 410 makes an item gone. Its
items have the address of their page as their key.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Select, delete, func, select

from streamspider.frontier import encode_seed
from streamspider.model import Entry, Request
from streamspider.plugins import hook
from streamspider.store.values import in_groups, short_hash
from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages, present
from streamspider.watch.store.pages import forget, reached
from streamspider.watch.trust import is_most

_known = known_pages.c
_NEVER = datetime.min.replace(tzinfo=UTC)


def ask_again(look: Look) -> bool:
    progress = look.progress
    if progress.is_cut_short or progress.is_retry or "rechecked" in progress.counts:
        return False
    if not (entries := wave(look)):
        return False
    progress.counts["rechecked"] = len(entries)
    progress.turn_to("crawl")
    return True


def wave(look: Look) -> list[str]:
    """Those that have waited longest come first, in case the page budget runs out."""
    rolling = look.progress.rolling
    assert rolling
    recent: Sequence[Request] = hook(rolling["spider"], "recent")(
        look.connection, rolling["site"], _since(look), look.task
    )
    requests = {short_hash(one.url): one for one in recent}
    query = select(_known.url_hash, _known.look, _known.asked_at, _known.entry)
    rows = {
        row.url_hash: row
        for group in in_groups(list(requests))
        for row in look.rows(query.where(_known.watch == look.name, _known.url_hash.in_(group)))
    }
    due = [one for one in requests if one not in rows or rows[one].look != look.task]
    due.sort(key=lambda one: rows[one].asked_at if one in rows else _NEVER)
    return [
        (rows[one].entry if one in rows else None) or encode_seed(Entry(requests[one], 1))
        for one in due
    ]


def weigh(look: Look) -> bool:
    progress, counts = look.progress, look.progress.counts
    for name, state in ("missing", PageState.MISSING), ("unknown", PageState.FAILED):
        found = _items_on(look, state).with_only_columns(func.count(), func.min(present.c.url))
        counts[name], example = look.connection.execute(found).one()
        progress.examples[name] = (example or "")[:200]
    counts["before"] = counts.get("rechecked", 0)
    if is_most(counts["missing"], counts["before"]) and not progress.accepted:
        progress.holds = "all"
    return False


def record_gone(look: Look) -> bool:
    if look.progress.holds:
        return False
    items = look.next_rows(_items_on(look, PageState.MISSING), present.c.identity)
    for item in {one.id: one for one in items}.values():
        look.add_gone(item.serial, item.url, item.detail)
    look.connection.execute(delete(present).where(present.c.id.in_([one.id for one in items])))
    return len(items) == BATCH


def forget_pages(look: Look) -> bool:
    """Those that are no longer asked for, so that a look's work does not grow with the years."""
    old = _known.watch == look.name, _known.look != look.task, _known.asked_at < _since(look)
    return forget(look, *old)


def _since(look: Look) -> datetime:
    assert look.progress.rolling
    return datetime.now(UTC) - timedelta(seconds=look.progress.rolling["window"])


def _items_on(look: Look, state: PageState) -> Select[tuple[int, int, int, str, str]]:
    its = (present.c.watch == _known.watch) & (present.c.key_hash == _known.url_hash)
    columns = present.c.id, present.c.identity, present.c.serial, present.c.url, _known.detail
    return select(*columns).select_from(known_pages.join(present, its)).where(reached(look, state))
