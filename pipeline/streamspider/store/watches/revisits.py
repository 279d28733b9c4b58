"""What a worker reads to decide whether an adaptive look asks for a page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, select

from streamspider.store.database import AnyRow, Database
from streamspider.store.values import clean, in_groups, short_hash
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages, lastmods, watches

_watch, _known, _said = watches.c, known_pages.c, lastmods.c
_STANDING = (
    select(_watch.looks, _watch.last_look, _watch.asks_all, _watch.accepted, _said.lastmod)
    .add_columns(_known.look.label("said_in"))
    .select_from(watches)
    .outerjoin(lastmods, (_said.watch == _watch.name) & (_said.url_hash == bindparam("url")))
    .outerjoin(
        known_pages,
        (_known.watch == _said.watch)
        & (_known.page_key == _said.page_key)
        & (_known.state == PageState.READ.value),
    )
    .where(_watch.name == bindparam("watch"))
)


def standing(database: Database, watch: str, url: str) -> Sequence[AnyRow]:
    """The watch's row, once for each sitemap with the URL. The look `said_in` read that last."""
    values = {"watch": watch, "url": short_hash(clean(url))}
    return database.run(lambda connection: connection.execute(_STANDING, values).all())


def knows_all(database: Database, watch: str, urls: Iterable[str]) -> bool:
    query = select(_known.url_hash).where(_known.watch == watch).distinct()
    return all(
        len(database.rows(query.where(_known.url_hash.in_(group)))) == len(group)
        for group in in_groups([short_hash(clean(url)) for url in urls])
    )
