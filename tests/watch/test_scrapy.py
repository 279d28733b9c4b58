"""Scrapy spiders whose pages depend on each other, or lose a part of what they give."""

import pytest

from tests.support.shop import Shop, Watcher, start_with

SOURCE = """
import pathlib, scrapy

def check(name):
    if pathlib.Path({folder!r}, name).exists():
        raise OSError(name)

class Saving:
    def process_item(self, item):
        check("save-" + item["sku"])
        return item

class Shop(scrapy.Spider):
    name = "shop"
    custom_settings = dict(ITEM_PIPELINES=dict([(Saving, 1)]))
    page = 0

    def parse(self, response):
        for link in response.css("a.product"):
            check("link-" + link.css("::text").get())
            yield response.follow(link, self.product)
        if response.css("a.next"):
            {paging}

    def product(self, response):
        yield dict(sku=response.css("h1::text").get(), price=response.css(".price::text").get())
"""
BY_LINK = 'yield from response.follow_all(css="a.next")'
BY_COUNTER = 'self.page += 1; yield response.follow(f"/list/{self.page}")'


def watching(rig, folder, shop, paging):
    start_with(rig, folder, SOURCE.format(folder=str(folder), paging=paging))
    watcher = Watcher(rig, shop.url, spider="shop", key="sku")
    assert len(watcher.look()) == 9
    return watcher


@pytest.mark.parametrize("fault", ["link-A-7", "save-A-7"])
def test_an_error_that_scrapy_passes_over_makes_nothing_gone(rig, tmp_path, site, fault):
    shop = Shop(site, products=9)
    watcher = watching(rig, tmp_path, shop, BY_LINK)
    (tmp_path / fault).touch()
    shop.extra, shop.prices["A-7"] = "<p>Sale</p>", 1
    assert "gone" not in dict(watcher.look())
    assert "OSError" in watcher.warnings
    (tmp_path / fault).unlink()
    watcher.look()
    assert watcher.present()["A-7"]["price"] == "1"
    assert (watcher.changes.watch("w").cursor, watcher.warnings) == (10, "")


def test_a_spider_that_keeps_state_on_self_reads_its_pages_in_full(rig, tmp_path, site):
    shop = Shop(site, products=9)
    watcher = watching(rig, tmp_path, shop, BY_COUNTER)
    shop.unlisted.add("A-4")
    assert watcher.look() == [("gone", "A-4")]
