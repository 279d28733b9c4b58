"""Scrapy spiders through the real commands."""

import json
import subprocess
import sys
from itertools import pairwise

import pytest

from tests.spiders.scrapy_bridge.shop import serve_shop
from tests.support.commands import Shell
from tests.support.shared import ROOT

EXAMPLE = ROOT / "examples" / "scrapy_quotes.py"
SPIDER = """
import scrapy
from ..items import MallItem

SLOT = {"download_slot": "a"}

class Teas(scrapy.Spider):
    name = "teas"

    def start_requests(self):
        yield scrapy.Request(f"{self.site}/list/3", meta=SLOT)

    def parse(self, response):
        yield from response.follow_all(css="li.product a", callback=self.product)

    def product(self, response):
        manual = response.urljoin(f"/manual/{response.url[-1]}.pdf")
        yield MallItem(name=response.css("h1::text").get(), file_urls=[manual])

    def closed(self, reason):
        self.logger.warning("closed as %s", reason)
"""
ITEMS = """
import scrapy

class MallItem(scrapy.Item):
    name = scrapy.Field()
    file_urls = scrapy.Field()
    files = scrapy.Field()
"""
PIPELINES = """
class Lines:
    def open_spider(self, spider):
        self.file = open("names.txt", "w", encoding="utf-8")

    def process_item(self, item, spider):
        self.file.write(item["name"] + "\\n")
        return item

    def close_spider(self, spider):
        self.file.close()
"""
SETTINGS = """
DOWNLOAD_DELAY = 0.2
FILES_STORE = "manuals"
ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 1, "mall.pipelines.Lines": 2}
"""


def serve_quotes(site):
    def quote(text, author):
        by = f'<small class="author">{author}</small> <a href="/author/{author}">about</a>'
        return (
            f'<div class="quote"><span class="text">{text}</span>{by}<a class="tag">wit</a></div>'
        )

    following = '<li class="next"><a href="page/2/">Next</a></li>'
    site.page("/tag/wit/", quote("“One”", "Ann") + quote("", "Bo") + following)
    site.page("/tag/wit/page/2/", quote("“Two”", "Ann"))
    for author, born in ("Ann", "1900"), ("Bo", "1950"):
        site.page(f"/author/{author}", f'<span class="author-born-date">{born}</span>')


def test_the_example_keeps_each_quote_with_its_authors_birth(rig, site):
    serve_quotes(site)
    rig.start(files=[EXAMPLE], workers=2)
    task = rig.crawl(spider="quotes", arguments=[f"site={site.url('')}", "tag=wit"])
    quotes = sorted((item.fields for item in rig.client.items(task.id)), key=str)
    same = {"author": "Ann", "tags": ["wit"], "born": "1900"}
    assert quotes == [{"text": "One", **same}, {"text": "Two", **same}]
    assert task.counts["dropped:by TidyText"] == 1


def test_try_runs_a_page_through_a_callback(tmp_path, site):
    serve_quotes(site)
    with Shell(tmp_path) as shell:
        tried = shell.run("try", site.url("/tag/wit/"), "--spider", EXAMPLE, "--json")
    paths = "/author/Ann", "/author/Bo", "/tag/wit/page/2/"
    assert json.loads(tried.stdout)["low"] == list(map(site.url, paths))


@pytest.mark.flink
def test_a_spider_of_a_new_project_crawls_by_its_name(tmp_path, new_site):
    serve_shop(site := new_site(), new_site())
    command = [sys.executable, "-m", "scrapy", "startproject", "mall", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    for name, text in ("spiders/teas", SPIDER), ("items", ITEMS), ("pipelines", PIPELINES):
        (tmp_path / "mall" / f"{name}.py").write_text(text)
    with (tmp_path / "mall" / "settings.py").open("a") as settings:
        settings.write(SETTINGS)

    with Shell(tmp_path) as shell:
        crawl = shell.run("crawl", "--spider", "teas", "-a", f"site={site.url('')}")
        items = shell.export("--items")
    assert "Warning" not in crawl.stderr
    assert "closed as finished" in crawl.stderr
    assert "download_slot" in crawl.stderr  # which only the request shows
    stored = {one["name"]: tmp_path / "manuals" / one["files"][0]["path"] for one in items}
    assert {name: path.read_text() for name, path in stored.items()} == {
        "Thé 5": "%PDF 5",
        "Thé 6": "%PDF 6",
    }
    assert sorted((tmp_path / "names.txt").read_text().splitlines()) == ["Thé 5", "Thé 6"]
    assert min(b.start - a.end for a, b in pairwise(site.visits)) >= 0.19
