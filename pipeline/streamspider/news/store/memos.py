"""What a site's rounds note for the next one, by site and URL."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import Connection

from streamspider.model import Json
from streamspider.news.model import Memo
from streamspider.news.store.tables import memos
from streamspider.store.statements import BulkInsert, Values, rows_among
from streamspider.store.store import Store
from streamspider.store.values import clean, from_json, long_hash, to_json

_put_memos = BulkInsert(memos, key=("memo_hash",))
_DATA = "SELECT data FROM site_memos WHERE memo_hash"


def read_memo(store: Store, site: str, url: str) -> Json | None:
    hashes = [_hash(site, url)]
    rows = store.database.run(lambda connection: rows_among(connection, _DATA, hashes))
    return from_json(rows[0].data) if rows else None


def store_memos(connection: Connection, found: Sequence[tuple[Values, Memo]]) -> None:
    _put_memos(connection, [_row(page, memo) for page, memo in found])


def _hash(site: str, url: str) -> str:
    return long_hash(f"{clean(site)}\0{clean(url)}")


def _row(page: Values, memo: Memo) -> Values:
    return {
        "memo_hash": _hash(memo.site, memo.url),
        "site": clean(memo.site),
        "url": clean(memo.url),
        "fetched_at": page["fetched_at"],
        "data": to_json(memo.data),
    }
