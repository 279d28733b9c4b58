"""What a look has failed to see, and which pages it therefore asks for directly."""

from __future__ import annotations

from functools import cache, partial

from sqlalchemy import exists, func, select

from streamspider.parse.hrefs import is_numbered
from streamspider.policy.robots import DISALLOWED
from streamspider.store.database import AnyRow
from streamspider.store.values import in_groups, short_hash
from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages, sightings
from streamspider.watch.recall import Recall
from streamspider.watch.store.pages import reached, set_pages, unreached

_known = known_pages.c
# After so many looks in a row, a list that is not found has been removed, and a page that has never
# been read is a broken link.
_MISSES = 3
_WAVE = 1000


def find_gaps(look: Look) -> bool:
    progress = look.progress
    has_items = exists().where(
        sightings.c.watch == look.name, sightings.c.page_key == _known.page_key
    )
    lists_items = (_known.has_led | _known.is_seed) & has_items.where(sightings.c.position > 0)
    troubled = reached(look, PageState.FAILED, PageState.MISSING, PageState.PARTLY_READ)
    columns = (one for one in _known if one.name not in ("recall", "entry"))
    query = select(*columns, has_items.label("has_items"), lists_items.label("lists_items"))
    query = query.where(troubled, ~_known.excused)
    if progress.gap:  # no other page has more to tell
        query = query.where(lists_items, _known.stage.not_in(progress.failed_lists))
    rows, may_lead = look.next_rows(query, _known.page_key), cache(partial(_may_lead, look))
    for row in sorted(rows, key=lambda one: not one.has_led):  # a known list is the better example
        failure = f"{row.url[:200]} ({row.detail})"
        if row.state == PageState.MISSING:
            hides_pages, hides_items = _led_to_unreached(look, row), False
        else:
            is_unknown = (
                row.changed_at is None and row.detail != DISALLOWED and row.misses <= _MISSES
            )
            hides_pages = row.has_led or row.is_seed or (is_unknown and may_lead(row.stage))
            hides_items = row.has_items or is_unknown or row.state == PageState.PARTLY_READ
        if hides_pages:
            progress.gap = progress.gap or failure
            # Any other seed with several items may be one product with its variants.
            is_list = row.lists_items and (row.has_led or is_numbered(row.url))
            if is_list and row.stage not in progress.failed_lists:
                progress.failed_lists.append(row.stage)
        elif hides_items:
            progress.doubts.setdefault(row.stage, failure)
    return len(rows) == BATCH


def new_failures(look: Look) -> tuple[int, str | None]:
    """How many pages have failed that were never read and are no broken links yet, and a URL."""
    is_new = _known.changed_at.is_(None), _known.misses <= _MISSES, _known.detail != DISALLOWED
    query = select(func.count(), func.min(_known.url))
    query = query.where(reached(look, PageState.FAILED), *is_new)
    count, url = look.connection.execute(query).one()
    return count, url


def _may_lead(look: Look, stage: str) -> bool:
    """False for a stage whose pages are known to give only items, as those of products do."""
    its = _known.watch == look.name, _known.stage == stage, _known.changed_at.is_not(None)
    read = select(_known.id).where(*its).limit(1)
    return bool(look.rows(read.where(_known.has_led)) or not look.rows(read))


def _led_to_unreached(look: Look, page: AnyRow) -> bool:
    if not page.has_led or (page.misses > _MISSES and page.depth):
        return False
    (row,) = look.rows(select(_known.recall).where(_known.id == page.id))
    if not (urls := Recall.unpack(row.recall).urls):  # they were not kept
        return True
    was_read = _known.changed_at.is_not(None) | (_known.state == PageState.REDIRECT.value)
    lost = select(_known.id).where(unreached(look), was_read).limit(1)
    groups = in_groups(list(map(short_hash, urls)))
    return any(look.rows(lost.where(_known.url_hash.in_(group))) for group in groups)


def set_aside(look: Look) -> bool:
    """With other seeds or options than before, a page that is not reached may well be there."""
    progress = look.progress
    if progress.is_cut_short or progress.is_retry or progress.asked or progress.accepted:
        return False
    left = select(_known.page_key).where(unreached(look))
    if not progress.is_narrower:
        is_same = look.watch.reach in (None, progress.reach)
        if not look.rows((left.where(_known.is_seed) if is_same else left).limit(1)):
            return False
        progress.is_narrower = True
    rows = look.next_rows(left, _known.page_key)
    set_pages(look, [row.page_key for row in rows], state=PageState.ASIDE.value)
    return len(rows) == BATCH


def ask_directly(look: Look) -> bool:
    """One depth at a time, since a list that is read now hands its pages fresher context."""
    progress = look.progress
    if progress.is_partial or not progress.gap:
        return False
    query = select(_known.depth, _known.page_key).where(unreached(look), _known.entry.is_not(None))
    if progress.asked:
        depth, key = progress.asked
        query = query.where(_known.depth >= depth, (_known.depth > depth) | (_known.page_key > key))
    if not (rows := look.rows(query.order_by(_known.depth, _known.page_key).limit(_WAVE))):
        return False
    progress.wave = [row.page_key for row in rows if row.depth == rows[0].depth]
    progress.asked = [rows[0].depth, progress.wave[-1]]
    progress.counts["asked"] = progress.counts.get("asked", 0) + len(progress.wave)
    progress.turn_to("crawl")
    return True


def wave(look: Look) -> list[str]:
    query = select(_known.entry).where(_known.watch == look.name)
    return [
        row.entry
        for keys in in_groups(look.progress.wave)
        for row in look.rows(query.where(_known.page_key.in_(keys)))
    ]
