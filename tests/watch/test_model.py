"""A shop that changes and fails at random, and a watch that must keep to the truth."""

import random

import pytest

from tests.support.shop import LISTS, SPIDER, WALL, PricedLists, Watcher, start_with
from tests.support.webserver import Answer

SCRAPY = """
import scrapy

class Shop(scrapy.Spider):
    name = "shop"

    def parse(self, response):
        for one in response.css("li"):
            given = {"price": one.css("b::text").get()}
            yield response.follow(one.css("a")[0], self.product, cb_kwargs=given)
        yield from response.follow_all(css="a.next")

    def product(self, response, price):
        yield {"sku": response.css("h1::text").get(), "price": price}
"""
TROUBLES = [Answer("oops", 500), Answer("no", 403), Answer(""), WALL]


def mutate(shop, chance):
    """Products come, go and come back anywhere in the lists, so that the paging shifts."""
    prices = list(shop.prices.items())
    for _ in range(chance.randrange(4)):
        at, sku = chance.randrange(len(prices)), f"A-{chance.randrange(14)}"
        if chance.random() < 0.3:
            prices[at] = prices[at][0], chance.randrange(5)
        elif sku not in dict(prices):
            prices.insert(at, (sku, chance.randrange(5)))
        elif len(prices) > 7:
            del prices[at]
    shop.prices = dict(prices)


@pytest.mark.parametrize(
    ("seed", "looks"), [(1, 10), pytest.param(2, 60, marks=pytest.mark.large)], ids=["few", "many"]
)
@pytest.mark.parametrize("source", [SPIDER, LISTS, SCRAPY], ids=["products", "lists", "scrapy"])
def test_every_change_is_true_and_none_is_missed(rig, tmp_path, site, source, seed, looks):
    start_with(rig, tmp_path, source)
    shop, chance = PricedLists(site, products=10), random.Random(seed)
    watcher, known = Watcher(rig, shop.url, spider="shop", key="sku"), {}
    for _ in range(looks):
        truth = {sku: str(price) for sku, price in shop.prices.items()}
        changes = watcher.look()
        assert len({key for _, key in changes}) == len(changes)
        for row in watcher.rows:
            before, after = (one and one["price"] for one in (row.before, row.after))
            assert before == known.pop(row.key, None) != after, row
            assert after == truth.get(row.key), (row, shop.broken)
            known |= {row.key: after} if after else {}
        assert {key: item["price"] for key, item in watcher.present().items()} == known
        assert known == truth or (shop.broken and watcher.warnings), shop.broken

        mutate(shop, chance)
        paths = ["/", "/list/1", "/list/2", "/list/3"] * 2 + [f"/p/{sku}" for sku in shop.prices]
        failing = chance.sample(paths, chance.choice([0, 1, 3]))
        shop.broken = {path: chance.choice(TROUBLES) for path in failing}
