"""A watch's pages, by whether a look has reached them."""

from __future__ import annotations

from sqlalchemy import ColumnElement, delete, select, update

from streamspider.store.watches.look import BATCH, Look
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages, lastmods, sightings

_known = known_pages.c


def unreached(look: Look) -> ColumnElement[bool]:
    is_kept = _known.state != PageState.ASIDE.value
    return (_known.watch == look.name) & (_known.look != look.task) & is_kept


def reached(look: Look, *states: PageState) -> ColumnElement[bool]:
    is_so = _known.state.in_([one.value for one in states])
    return (_known.watch == look.name) & (_known.look == look.task) & is_so


def set_pages(look: Look, keys: list[int], /, *only: ColumnElement[bool], **values: object) -> None:
    if keys:
        these = _known.watch == look.name, _known.page_key.in_(keys), *only
        look.connection.execute(update(known_pages).where(*these).values(values))


def forget(look: Look, *which: ColumnElement[bool]) -> bool:
    """Deletes a batch of pages with all that is kept of them. True if there may be more."""
    rows = look.next_rows(select(_known.page_key).where(*which), _known.page_key)
    if keys := [row.page_key for row in rows]:
        for table in sightings, lastmods, known_pages:
            look.connection.execute(
                delete(table).where(table.c.watch == look.name, table.c.page_key.in_(keys))
            )
    return len(rows) == BATCH
