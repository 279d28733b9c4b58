"""`try` and `streamspider.testing` on a Scrapy spider."""

import importlib
from pathlib import Path

import pytest

from streamspider.testing import run_stage
from tests.support.tasks import command

SPIDER = """
import scrapy
from scrapy.exceptions import CloseSpider

class Teas(scrapy.Spider):
    name = "teas"
    allowed_domains = ["HOST"]
    start_urls = ["HOME", "HOMEmore"]
    custom_settings = {"DOWNLOAD_DELAY": 0}
    handle_httpstatus_list = [302, 404]

    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url, self.listing, cb_kwargs={"shop": "Ann's"})

    def listing(self, response, shop="Bo's"):
        self.logger.info("reading")
        yield {"shop": shop, "status": response.status}
        yield from response.follow_all(css="a", callback=self.detail, cb_kwargs={"shop": shop})

    def detail(self, response, shop="none"):
        yield {"shop": shop, "name": response.css("h1::text").get()}
        raise CloseSpider("enough")

    def closed(self, reason):
        print("closed:", reason)
"""


@pytest.fixture
def tried(site):
    Path("teas.py").write_text(SPIDER.replace("HOME", site.url()).replace("HOST", site.host))
    return lambda *words: command("try", "--spider", "teas.py", *words)


def test_without_a_url_the_first_start_request_is_tried(tried, site):
    site.page("/", "<a href=/green></a><a href=https://far.test/></a>")
    done = tried("--json")
    assert done.json["items"] == [{"shop": "Ann's", "status": 200}]
    assert [*done.json["high"], *done.json["low"]] == [site.url("/green")]
    assert list(done.json["left_out"].values()) == [1]
    for words in "first of 2 start requests", "INFO teas: reading", "closed: finished":
        assert words in done.err


@pytest.mark.parametrize("status", [302, 404])
def test_a_url_takes_the_place_of_the_start_urls_and_handled_statuses_arrive(tried, site, status):
    url = site.page("/odd", "<p>", status, {"Location": "/"})
    assert tried(url, "--json").json["items"] == [{"shop": "Ann's", "status": status}]


def test_a_callback_is_a_stage_and_may_end_the_task(tried):
    Path("green.html").write_text("<h1>Green</h1>")
    done = tried("green.html", "--stage", "detail")
    assert '{"shop": "none", "name": "Green"}' in done.out
    assert "The spider ends its task here: enough" in done.out


def test_a_callback_runs_in_a_test(tried, site, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    teas = importlib.import_module("teas").Teas
    assert run_stage(teas, "<h1>Green", teas.detail).items == [{"shop": "none", "name": "Green"}]
    listing = run_stage(teas, "<a href=/1>", teas.listing, url=site.url())
    found = run_stage("teas.py", "<h1>Black", request=listing.requests[0])
    assert found.items == [{"shop": "Bo's", "name": "Black"}]
