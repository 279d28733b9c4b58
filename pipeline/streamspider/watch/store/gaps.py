"""What a look has failed to see, and which pages it therefore asks for directly."""

from __future__ import annotations

from sqlalchemy import ColumnElement, exists, select, update

from streamspider.frontier import decode_seed
from streamspider.model import Entry, Page
from streamspider.policy.redirects import MAX_REDIRECTS
from streamspider.policy.robots import DISALLOWED
from streamspider.store.database import AnyRow
from streamspider.store.tables import pages
from streamspider.store.values import in_groups, short_hash
from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.noting import put_notes
from streamspider.store.watches.state import GIVING, PageNote, PageState
from streamspider.store.watches.tables import known_pages, sightings
from streamspider.watch.recall import Recall

_known = known_pages.c
_NOT_FOUND = (404, 410)
# A list that is not found in so many looks in a row has been removed, and leads nowhere.
_MISSES = 3
_WAVE = 1000
_FAILURE = ("id", "page_key", "url", "fetched_at", "status", "error", "stage", "depth", "entry")


def unreached(look: Look) -> ColumnElement[bool]:
    is_kept = _known.state != PageState.ASIDE.value
    return (_known.watch == look.name) & (_known.look != look.task) & is_kept


def _reached(look: Look, *states: PageState) -> ColumnElement[bool]:
    is_so = _known.state.in_([one.value for one in states])
    return (_known.watch == look.name) & (_known.look == look.task) & is_so


def _set(look: Look, keys: list[int], *only: ColumnElement[bool], **values: object) -> None:
    if keys:
        these = _known.watch == look.name, _known.page_key.in_(keys), *only
        look.connection.execute(update(known_pages).where(*these).values(values))


def note_failures(look: Look) -> bool:
    """From `pages`, which has them all, also those that proved to be a notice later."""
    its = _known.page_key == pages.c.page_key
    noted = _reached(look, PageState.FAILED, PageState.MISSING, PageState.CARRIED)
    query = select(*(pages.c[name] for name in _FAILURE)).where(
        pages.c.task == look.task, pages.c.failed, ~exists().where(noted, its)
    )
    if not (rows := look.next_rows(query, pages.c.id)):
        return False
    put_notes(look.connection, [(*_failure(look, row), False) for row in rows], {})
    _set(look, [row.page_key for row in rows], _known.stored_by == look.task, recall=None)
    missing = [row.page_key for row in rows if row.status in _NOT_FOUND]
    _set(look, missing, misses=_known.misses + 1)
    return True


def _failure(look: Look, row: AnyRow) -> tuple[Page, PageNote]:
    page = Page(look.task, row.page_key, row.url, row.fetched_at, stage=row.stage, depth=row.depth)
    state, detail = PageState.FAILED, row.error.partition("\n")[0][:200]
    if row.status in _NOT_FOUND:
        state, detail = PageState.MISSING, f"HTTP {row.status}"
    # A seed that its spider could not start is no request, and no later look would reach it.
    entry = decode_seed(row.entry.encode()) if row.entry else None
    is_seed = isinstance(entry, Entry) and entry.seed and not _is_target(look, row.url)
    return page, PageNote(watch=look.name, state=state, is_seed=is_seed, entry=None, detail=detail)


def _is_target(look: Look, url: str) -> bool:
    of_seed = _reached(look, PageState.REDIRECT), _known.depth == 0, _known.detail == url
    return bool(look.rows(select(_known.id).where(*of_seed).limit(1)))


def follow_redirects(look: Look) -> bool:
    """A page that now redirects to a wall, or out of the scope, has failed."""
    query = select(_known.page_key, _known.detail).where(
        _reached(look, PageState.REDIRECT), _known.changed_at.is_not(None) | _known.is_seed
    )
    rows = look.next_rows(query, _known.page_key)
    for row in rows:
        if not _ends_well(look, row.detail):
            detail = f"it redirects to {row.detail}, which gave no page"
            _set(look, [row.page_key], state=PageState.FAILED.value, detail=detail)
    return len(rows) == BATCH


def _ends_well(look: Look, url: str) -> bool:
    for _ in range(MAX_REDIRECTS):
        there = select(_known.state, _known.detail).where(
            _reached(look, *GIVING, PageState.MISSING, PageState.REDIRECT),
            _known.url_hash == short_hash(url),
        )
        rows = look.rows(there.limit(BATCH))
        if not rows or any(row.state != PageState.REDIRECT for row in rows):
            return bool(rows)
        url = rows[0].detail
    return False


def find_gaps(look: Look) -> bool:
    progress = look.progress
    if progress.gap:
        return False
    has_items = exists().where(
        sightings.c.watch == look.name, sightings.c.page_key == _known.page_key
    )
    troubled = _reached(look, PageState.FAILED, PageState.MISSING, PageState.PARTLY_READ)
    columns = (one for one in _known if one.name not in ("recall", "entry"))
    query = select(*columns, has_items.label("has_items")).where(troubled, ~_known.excused)
    rows = look.next_rows(query, _known.page_key)
    for row in rows:
        failure = f"{row.url[:200]} ({row.detail})"
        if _may_hide_pages(look, row):
            progress.gap = failure
            return False
        if row.has_items and row.state != PageState.MISSING:
            progress.doubts.setdefault(row.stage, failure)
    return len(rows) == BATCH


def _may_hide_pages(look: Look, page: AnyRow) -> bool:
    if page.state != PageState.MISSING:
        is_unknown = page.changed_at is None and page.detail != DISALLOWED
        return bool(page.has_led or page.is_seed or is_unknown)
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
    _set(look, [row.page_key for row in rows], state=PageState.ASIDE.value)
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
    progress.turn_to("crawl")
    return True


def wave(look: Look) -> list[str]:
    query = select(_known.entry).where(_known.watch == look.name)
    return [
        row.entry
        for keys in in_groups(look.progress.wave)
        for row in look.rows(query.where(_known.page_key.in_(keys)))
    ]
