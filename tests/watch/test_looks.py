"""What a look fetches, stores and records."""

import pytest
from sqlalchemy import func, select

from streamspider.store import tables
from tests.support.crawling import Rig
from tests.support.shop import Shop, Watcher, start_with
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.webserver import Answer


def stored_rows(rig):
    database = rig.client._backend.store.database
    counted = tables.pages, tables.bodies, tables.items, tables.fingerprints
    rows = [database.rows(select(func.count()).select_from(one))[0][0] for one in counted]
    with rig.redis.client() as redis:
        return [*rows, redis.xlen("spider:log")]


@pytest.mark.parametrize("kind", KINDS)
def test_looks_give_new_changed_and_gone_items(kind, tmp_path, site):
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        start_with(rig, tmp_path)
        shop = Shop(site, products=9)
        watcher = Watcher(rig, shop.url, spider="shop")
        assert watcher.look() == [("new", f"A-{number}") for number in range(9)]
        before, shop.statuses = stored_rows(rig), []

        assert watcher.look() == []
        assert shop.statuses == [304] * 12
        assert (watcher.task.fetched, watcher.task.items) == (12, 9)
        assert watcher.task.counts == {"unchanged": 9, "unchanged_pages": 12}
        assert stored_rows(rig) == before

        shop.prices |= {"A-1": 5, "B-1": 7}
        shop.unlisted.add("A-2")
        assert watcher.look() == [("changed", "A-1"), ("gone", "A-2"), ("new", "B-1")]
        (changed,) = (row for row in watcher.rows if row.change == "changed")
        assert (changed.before["price"], changed.after["price"]) == ("11", "5")
        assert not watcher.warnings

        shop.broken["/"] = Answer("oops", 500)
        del shop.prices["A-7"]
        assert watcher.look() == [("gone", "A-7")]
        assert watcher.rows[0].reason == "HTTP 404"
        assert [row.cursor for row in watcher.changes.oldest_first("w")] == list(range(1, 14))
        assert len(watcher.present()) == 8
