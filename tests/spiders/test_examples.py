import re
from collections import Counter
from dataclasses import replace

import pytest

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import InputError, PageError
from streamspider.fetch.polite import PoliteFetcher
from streamspider.model import Entry, Seed
from streamspider.parse.seeds import read_seeds
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.handler import Services
from streamspider.spiders.loading import read_sources, spider_name
from streamspider.spiders.trial import request_for, try_request
from tests.support import example_sites
from tests.support.shared import ROOT
from tests.support.webserver import WebServer

WORKER, TASK = WorkerOptions(allow_private=True), TaskOptions(delay=0)


@pytest.fixture
def site():
    with WebServer() as server:
        yield server


def try_url(url, handler, stage, worker, task):
    return try_request(request_for(url, handler, stage), handler, worker, task)


def handler_of(path):
    catalog = Catalog(read_sources(path), Services())
    return catalog.handler(TaskOptions(spider=spider_name(path)))


def walk(handler, seeds):
    """All items, and the number of pages of each stage."""
    items, pages = [], Counter()
    with PoliteFetcher(WORKER, TASK) as fetcher:
        for seed in seeds:
            waiting = [(request, seed.meta) for request in handler.start(seed)]
            for request, inherited in waiting:
                request = replace(request, meta={**inherited, **request.meta})
                fetched = fetcher.get(request)
                found = handler.handle(Entry(request), fetched.response, fetched.body)
                pages[request.stage or next(iter(handler.stages))] += 1
                items += found.items
                waiting += [(further, request.meta) for further in found.requests]
    return items, pages


def test_the_shop_spider_finds_every_product(site):
    seed = Seed(example_sites.serve_shop(site))
    items, pages = walk(handler_of(example_sites.SHOP_SPIDER), [seed])
    assert sorted(items, key=lambda item: item["sku"]) == example_sites.SHOP_ITEMS
    assert pages == example_sites.SHOP_PAGES


def test_the_rank_spider_finds_each_target_or_says_that_it_is_absent(site, tmp_path):
    spider, seeds = example_sites.serve_search(site, tmp_path)
    items, _ = walk(handler_of(spider), read_seeds(seeds, pytest.fail))
    assert items == example_sites.RANK_ITEMS


def test_the_spider_of_the_manual_works(site, tmp_path):
    manual = (ROOT / "docs/spiders.md").read_text("utf-8")
    (tmp_path / "prices.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    example_sites.serve_shop(site)
    items, _ = walk(handler_of(tmp_path / "prices.py"), [Seed(site.url("/c/0?page=1"))])
    assert len(items) == 7
    assert items[0] == {"name": "Tea no. 0", "price": "$ 995.50"}


def test_a_trial_shows_one_page_of_any_stage(site):
    example_sites.serve_shop(site)
    handler = handler_of(example_sites.SHOP_SPIDER)
    moved = site.page("/tea", "", 302, {"Location": "/c/0?page=1"})
    found = try_url(moved, handler, "listing", WORKER, TASK).parsed
    assert [(request.url, request.stage, request.high) for request in found.requests[2:]] == [
        (site.url("/p/0-2"), "detail", False),
        (site.url("/c/0?page=2"), "listing", True),
    ]
    assert site.paths() == ["/robots.txt", "/tea", "/c/0?page=1"]


def test_a_trial_says_why_it_has_no_result(site):
    handler = handler_of(example_sites.SHOP_SPIDER)
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    site.page("/captcha", "<form id=captcha>")
    site.page("/empty", "<h1>Tea</h1>")
    reasons = {"/captcha": "block", "/empty": "retry", "/absent": "404", "/private": "robots"}
    for path, reason in reasons.items():
        with pytest.raises(PageError, match=reason):
            try_url(site.url(path), handler, "detail", WORKER, TASK)
    with pytest.raises(InputError, match="choose from category, listing, detail"):
        try_url(site.url(), handler, "details", WORKER, TASK)
