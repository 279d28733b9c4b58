"""A watch's pages, by whether a look has reached them."""

from __future__ import annotations

from sqlalchemy import ColumnElement, update

from streamspider.store.watches.look import Look
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages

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
