"""Notes the pages that a look has not been able to read."""

from __future__ import annotations

from sqlalchemy import exists, select

from streamspider.frontier import decode_seed
from streamspider.model import Entry, Page
from streamspider.policy.redirects import MAX_REDIRECTS
from streamspider.policy.robots import DISALLOWED
from streamspider.store.database import AnyRow
from streamspider.store.tables import pages
from streamspider.store.values import short_hash
from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.noting import put_notes
from streamspider.store.watches.state import GIVING, PageNote, PageState
from streamspider.store.watches.tables import known_pages
from streamspider.watch.store.pages import reached, set_pages, unreached

_known = known_pages.c
_NOT_FOUND = (404, 410)
_FAILURE = ("id", "page_key", "url", "fetched_at", "status", "error", "stage", "depth", "entry")


def note_failures(look: Look) -> bool:
    """From `pages`, which has them all, also those that proved to be a notice later."""
    its = _known.page_key == pages.c.page_key
    noted = reached(look, PageState.FAILED, PageState.MISSING, PageState.CARRIED)
    query = select(*(pages.c[name] for name in _FAILURE)).where(
        pages.c.task == look.task, pages.c.failed, ~exists().where(noted, its)
    )
    if not (rows := look.next_rows(query, pages.c.id)):
        return False
    put_notes(look.connection, [(*_failure(look, row), False) for row in rows], {})
    keys = [row.page_key for row in rows]
    set_pages(look, keys, _known.stored_by == look.task, recall=None)
    is_miss = (_known.state == PageState.MISSING.value) | _known.changed_at.is_(None)
    set_pages(look, keys, is_miss, misses=_known.misses + 1)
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
    of_seed = reached(look, PageState.REDIRECT), _known.depth == 0, _known.detail == url
    return bool(look.rows(select(_known.id).where(*of_seed).limit(1)))


def follow_redirects(look: Look) -> bool:
    """A page that now redirects to a wall, or out of the scope, has failed."""
    query = select(_known.page_key, _known.detail).where(
        reached(look, PageState.REDIRECT), _known.changed_at.is_not(None) | _known.is_seed
    )
    rows = look.next_rows(query, _known.page_key)
    for row in rows:
        if not _ends_well(look, row.detail):
            detail = f"it redirects to {row.detail}, which gave no page"
            set_pages(look, [row.page_key], state=PageState.FAILED.value, detail=detail)
    return len(rows) == BATCH


def _ends_well(look: Look, url: str) -> bool:
    for _ in range(MAX_REDIRECTS):
        there = select(_known.state, _known.detail).where(
            reached(look, *GIVING, PageState.MISSING, PageState.REDIRECT),
            _known.url_hash == short_hash(url),
        )
        rows = look.rows(there.limit(BATCH))
        if not rows or any(row.state != PageState.REDIRECT for row in rows):
            return bool(rows)
        url = rows[0].detail
    return False


def note_forbidden(look: Look) -> bool:
    """A link that robots.txt forbids is never queued, and its page would seem to be unlinked."""
    if look.progress.is_partial or look.progress.asked:
        return False
    query = select(_known.page_key, _known.url).where(unreached(look), ~_known.excused)
    rows = look.next_rows(query.where(_known.changed_at.is_not(None)), _known.page_key)
    keys = [row.page_key for row in rows if look.is_forbidden(row.url)]
    set_pages(look, keys, look=look.task, state=PageState.FAILED.value, detail=DISALLOWED)
    return len(rows) == BATCH
