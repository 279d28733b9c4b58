"""Changes for tests of those who read them: from real looks, or written as a look writes them."""

import json
from datetime import UTC, datetime

from sqlalchemy import delete, insert, select, update

from streamspider import Seed
from streamspider.store.values import short_hash, to_json
from streamspider.store.watches.tables import changes, present, watches

SPIDER = """
from streamspider import Spider

spider = Spider("prices")

@spider.stage(key="sku")
def products(response):
    yield from response.json()
"""


class PriceList:
    """One page of products, and a job that knows its spider. Its watch is named `shop`."""

    def __init__(self, rig, site, folder):
        self.rig, self.site, self.file = rig, site, folder / "prices.py"
        self.file.write_text(SPIDER)
        self.start()

    def start(self):
        self.rig.start(files=[self.file])

    def look(self, prices, meta=None, **options):
        seed = Seed(publish_prices(self.site, prices), meta=meta or {})
        return self.rig.crawl(seed, **{"spider": "prices", "watch": "shop", **options})


def publish_prices(site, prices):
    """By sku, each product's price or all its fields."""
    products = [
        {"sku": sku, **(one if isinstance(one, dict) else {"price": one})}
        for sku, one in prices.items()
    ]
    return site.page("/prices", json.dumps(products), content_type="application/json")


def write_look(store, watch, task, rows, *, at=None, stage="", warning=None):
    """Each row is a key, the item before and the item after."""
    at = at or datetime.now(UTC)

    def write(connection):
        named = watches.c.name == watch
        if not connection.execute(select(watches).where(named)).first():
            connection.execute(insert(watches).values(name=watch, changes=0, looks=0))
        serial = connection.execute(select(watches.c.changes).where(named)).scalar()
        added, kept = [], []
        for key, before, after in rows:
            serial += 1
            shared = {
                "watch": watch,
                "serial": serial,
                "key_hash": short_hash(key),
                "url": f"http://127.0.0.1/{serial}",
            }
            added.append(
                shared
                | {
                    "task": task,
                    "kind": "new" if before is None else "gone" if after is None else "changed",
                    "stage": stage,
                    "item_key": key,
                    "changed_at": at,
                    "before_fields": None if before is None else to_json(before),
                    "after_fields": None if after is None else to_json(after),
                    "reason": "HTTP 404" if after is None else None,
                }
            )
            if before is not None:
                its = present.c.watch == watch, present.c.key_hash == short_hash(key)
                connection.execute(delete(present).where(*its))
            if after is not None:
                kept.append(shared)
        for table, values in (changes, added), (present, kept):
            if values:
                connection.execute(insert(table), values)
        ended = {"last_look": task, "looked_at": at, "warning": warning}
        connection.execute(
            update(watches).where(named).values(changes=serial, looks=watches.c.looks + 1, **ended)
        )

    store.database.transact(write)
