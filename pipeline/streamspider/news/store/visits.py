"""How the earlier fetches of some URLs ended, in any task."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from streamspider.store.database import AnyRow, Database
from streamspider.store.statements import rows_among
from streamspider.store.tables import pages
from streamspider.store.values import clean, in_groups, short_hash

_ENDING = (pages.c.url_hash, pages.c.status, pages.c.failed, pages.c.content_type, pages.c.verdict)
_VISITS = (
    select(*_ENDING, func.count(), func.max(pages.c.fetched_at))
    .where(pages.c.url_hash.in_(bindparam("hashes", expanding=True)))
    .group_by(*_ENDING)
)


class Visits(NamedTuple):
    """The fetches of one URL that ended alike."""

    status: int | None
    failed: bool
    content_type: str | None
    times: int
    last: datetime
    verdict: str | None = None


def visits_of(database: Database, urls: Sequence[str]) -> dict[str, list[Visits]]:
    found: dict[str, list[Visits]] = {}
    for group in in_groups(urls):
        by_hash = {short_hash(clean(url)): url for url in group}
        rows = database.run(partial(_grouped, list(by_hash)))
        for row in rows:
            url_hash, status, failed, content_type, verdict, times, last = row
            visits = Visits(status, failed, content_type, times, last, verdict)
            found.setdefault(by_hash[url_hash], []).append(visits)
    return found


def _grouped(hashes: list[int], connection: Connection) -> Sequence[AnyRow]:
    # Most links were never fetched, and this cheaper query shows that.
    if not rows_among(connection, "SELECT count(*) FROM pages WHERE url_hash", hashes)[0][0]:
        return []
    return connection.execute(_VISITS, {"hashes": hashes}).all()
