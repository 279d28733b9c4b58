"""Records the items that are gone, unless they are most of the watch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import delete, select

from streamspider.store.database import AnyRow
from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.tables import changes, known_pages, present, sightings
from streamspider.watch.store.pages import forget, unreached
from streamspider.watch.trust import Fate, Place, fate_of, held_back

_seen, _known = sightings.c, known_pages.c
_PAGE = _known.page_key, _known.look, _known.state, _known.detail
_MOST_BYTES = 4 * 2**20


def weigh(look: Look) -> bool:
    progress = look.progress
    if progress.is_cut_short:
        return False
    items = _next_items(look)
    for item, fate in _fates(look, items):
        progress.count(fate.kind, item.url)
    if len(items) == BATCH:
        return True
    counts = defaultdict(int, progress.counts)
    kinds = "present", "unknown", "in doubt", "put off", "missing", "vanished"
    before = sum(counts[kind] for kind in kinds) - counts["new"]
    progress.counts["before"] = before
    if not progress.accepted:
        progress.holds = held_back(counts["missing"], counts["vanished"], before, counts["new"])
    return False


def record(look: Look) -> bool:
    progress = look.progress
    kinds = {"": ("missing", "vanished"), "all but 404": ("missing",), "all": ()}[progress.holds]
    if progress.is_cut_short or not any(map(progress.counts.get, kinds)):
        return False
    items, gone, size = _next_items(look), [], 0
    for item, fate in _fates(look, items):
        if fate.kind in kinds:
            size += look.add_gone(item.serial, item.url, fate.reason)
            gone.append(item.id)
            if size > _MOST_BYTES:
                progress.after = item.identity
                break
    look.connection.execute(delete(present).where(present.c.id.in_(gone)))
    return len(items) == BATCH or size > _MOST_BYTES


def forget_pages(look: Look) -> bool:
    """Those that a complete look no longer reaches."""
    if not look.progress.is_complete or look.progress.holds or look.progress.counts.get("put off"):
        return False
    return forget(look, unreached(look))


def _next_items(look: Look) -> Sequence[AnyRow]:
    its = (changes.c.watch == present.c.watch) & (changes.c.serial == present.c.serial)
    query = select(present, changes.c.stage, changes.c.item_key).join(changes, its)
    return look.next_rows(query.where(present.c.watch == look.name), present.c.identity)


def _fates(look: Look, items: Sequence[AnyRow]) -> Iterator[tuple[AnyRow, Fate]]:
    if not items:
        return
    its = _known.watch == look.name
    sighted = select(_seen.identity, *_PAGE).where(
        _seen.watch == look.name,
        _seen.identity.between(items[0].identity, items[-1].identity),
        its,
        _known.page_key == _seen.page_key,
    )
    places: dict[int, list[Place]] = defaultdict(list)
    for row in look.rows(sighted):
        places[row.identity].append(_place(look, row))
    keys = {item.page_key for item in items}
    pages = look.rows(select(*_PAGE).where(its, _known.page_key.in_(keys)))
    homes = {row.page_key: _place(look, row) for row in pages}
    for item in items:
        stays_put, home = item.item_key == item.url, homes.get(item.page_key)
        yield item, fate_of(item.stage, stays_put, home, places[item.identity], look.progress)


def _place(look: Look, page: AnyRow) -> Place:
    return Place(page.state, page.look == look.task, page.detail)
