"""Reads the pages that a watch knows. A look has no row in `pages` for an unchanged one."""

from __future__ import annotations

from collections.abc import Iterator

from sqlalchemy import ColumnElement, bindparam, select

from streamspider.model import Page
from streamspider.store.database import AnyRow, Database
from streamspider.store.values import clean, short_hash
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages, watches

_known = known_pages.c
_ONE = select(
    _known.look, _known.state, _known.detail, _known.stored_by, _known.recall, _known.pace
).where(_known.watch == bindparam("watch"), _known.page_key == bindparam("key"))
_ANSWERED = select(*(one for one in _known if one.name not in ("recall", "entry"))).where(
    _known.state.in_([PageState.READ.value, PageState.PARTLY_READ.value, PageState.REDIRECT.value])
)
_BATCH = 500


class KnownPages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def last_note(self, watch: str, key: int) -> AnyRow | None:
        values = {"watch": watch, "key": key}
        return self._database.run(lambda connection: connection.execute(_ONE, values).first())

    def answered(self, watch: str, key: int) -> list[Page]:
        """The page as its last look saw it, unless that was a failure."""
        return self._pages(_known.watch == watch, _known.page_key == key)

    def answered_at(self, url: str) -> list[Page]:
        """The same for each watch that knows this address."""
        names = [row.name for row in self._database.rows(select(watches.c.name))]
        found = self._pages(_known.watch.in_(names), _known.url_hash == short_hash(clean(url)))
        return [page for page in found if page.url == url]

    def to_inherit(self, watch: str, look: str) -> Iterator[Page]:
        """What the look has fetched, and the seeds, in case a later look has reached them."""
        its = _known.watch == watch, (_known.look == look) | (_known.depth == 0)
        after = 0
        while rows := self._database.rows(
            _ANSWERED.where(*its, _known.id > after).order_by(_known.id).limit(_BATCH)
        ):
            yield from map(_page, rows)
            after = rows[-1].id

    def _pages(self, *conditions: ColumnElement[bool]) -> list[Page]:
        return list(map(_page, self._database.rows(_ANSWERED.where(*conditions))))


def _page(row: AnyRow) -> Page:
    target = row.detail if row.state == PageState.REDIRECT else None
    place = {"stage": row.stage, "depth": row.depth}
    place["warning"] = row.detail if row.is_left else None  # why it was not asked for
    return Page(row.look, row.page_key, row.url, row.asked_at, redirect_to=target, **place)
