"""What a look fetches, stores and records."""

import itertools
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from functools import partial

import pytest
from sqlalchemy import func, select

from streamspider import InputError
from streamspider.cli.main import main
from streamspider.store import tables
from streamspider.store.watches.tables import known_pages, metadata
from streamspider.watch.recall import Recall
from tests.support.browser import need_browser
from tests.support.crawling import Rig
from tests.support.shop import SPIDER, Shop, Watcher, start_with, with_etag
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.waiting import wait_for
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


@pytest.mark.parametrize("etags", [True, False])
@pytest.mark.parametrize("spider", ["pages", "content", "shop"])
def test_an_unchanged_page_is_not_stored_again(rig, tmp_path, site, spider, etags):
    start_with(rig, tmp_path)
    shop = Shop(site, etags=etags)
    shop.broken["/old"] = Answer(status=301, headers={"Location": "/p/A-1"})
    shop.extra = "<a class=product href=/old>old</a>"
    watcher = Watcher(rig, shop.url, spider=spider)
    assert watcher.look()
    before, first = stored_rows(rig), watcher.task
    assert watcher.look() == []
    assert stored_rows(rig) == before
    assert (watcher.task.fetched, watcher.task.items) == (first.fetched, first.items)
    answer = rig.client.why(site.url("/p/A-1"))[0]
    assert (answer.verdict, answer.task) == ("fetched", watcher.task.id)


def test_a_changed_spider_reads_all_again(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site, products=2)
    watcher = Watcher(rig, shop.url, spider="shop")
    watcher.look()
    start_with(rig, tmp_path, SPIDER.replace('"seen":', '"unit": "EUR", "seen":'))
    assert watcher.look() == [("changed", "A-0"), ("changed", "A-1")]
    assert 304 not in shop.statuses


def test_a_price_that_a_list_hands_on_is_seen_though_the_page_is_unchanged(rig, tmp_path, site):
    source = """
from streamspider import Spider
spider = Spider("shop")

@spider.stage
def listing(response):
    price, token = response.css("b::text").get(), {"Authorization": "Bearer hunter2"}
    yield response.follow("/item", product, context={"price": price}, headers=token)

@spider.stage
def product(response):
    yield {"price": response.context["price"]}
"""
    start_with(rig, tmp_path, source)
    prices = [1, 2]
    site.route("/", lambda visit: with_etag(visit, f"<b>{prices.pop(0)}</b>"))
    item = site.route("/item", lambda visit: with_etag(visit, "<p>A thing.</p>"))
    watcher = Watcher(rig, site.url("/"), spider="shop")
    watcher.look()
    assert watcher.look() == [("changed", item)]
    rows = rig.client._backend.store.database.rows(select(known_pages))
    assert "hunter2" not in repr([(row.entry, Recall.unpack(row.recall)) for row in rows])


@pytest.mark.parametrize(("age", "asks"), [(0, False), (5, True)])
def test_a_date_is_trusted_only_if_its_second_had_passed(rig, site, age, asks):
    dates = {"Date": formatdate(1e9 + age, usegmt=True)}
    dates["Last-Modified"] = formatdate(1e9, usegmt=True)
    watcher = Watcher(rig, site.page("/", "<p>A page.</p>", headers=dates))
    watcher.look(), watcher.look()
    assert site.visits[-1].headers["If-Modified-Since"] == (
        dates["Last-Modified"] if asks else None
    )


@pytest.mark.parametrize("spider", ["pages", "content", "news"])
def test_built_in_spiders_compare_the_content_and_no_clock(rig, site, spider):
    numbers, fee = itertools.count(10), ["12"]

    def page(visit):
        number = next(numbers)
        story = f"<p>The council has voted that a ticket costs {fee[0]} euros from May on.</p>"
        more = "".join(
            f"<p>Part {n} of the plan is to be debated at length, it said.</p>" for n in range(9)
        )
        return Answer(
            f"<title>Council raises fares</title><meta name=csrf content={number}>"
            f"<aside class=advert>Buy {number}</aside><article><h1>Council raises fares</h1>"
            f"<p class=byline>By Ann Lee, {number} minutes ago</p>{story}{more}"
            f"<p>11:03:{number}</p><ins class=adsbygoogle>Shoes for {number} euros, today.</ins>"
            f"<p>Generated at 12:03:{number}</p></article><footer>{number}</footer>"
        )

    url = site.route("/2026/05/01/council-raises-fares", page)
    watcher = Watcher(rig, url, spider=spider)
    assert watcher.look() == [("new", url)]
    assert watcher.look() == []
    fee[0] = "15"
    assert watcher.look() == [("changed", url)]
    assert "15 euros" in watcher.rows[0].after["text"]


def test_a_scrapy_spider_is_watched_by_the_key_option(rig, tmp_path, site):
    source = """
import scrapy

class Shop(scrapy.Spider):
    name = "shop"

    def parse(self, response):
        yield from response.follow_all(css="a.product", callback=self.product)
        yield from response.follow_all(css="a.next")

    def product(self, response):
        yield {"sku": response.css("h1::text").get(), "price": response.css(".price::text").get()}
"""
    start_with(rig, tmp_path, source)
    shop = Shop(site)
    watcher = Watcher(rig, shop.url, spider="shop", key="sku")
    assert len(watcher.look()) == 6
    shop.prices["A-4"], shop.statuses = 1, []
    assert watcher.look() == [("changed", "A-4")]
    assert shop.statuses.count(304) == 7
    del shop.prices["A-5"]
    assert watcher.look() == [("gone", "A-5")]


def test_the_rounds_of_a_repeating_task_are_looks(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site, products=2)
    watcher = Watcher(rig)
    rig.submit(shop.url, spider="shop", watch="w", every="1s")
    wait_for(lambda: (watch := watcher.changes.find("w")) and watch.looks)
    shop.prices["A-0"] = 1
    wait_for(lambda: watcher.present()["A-0"]["price"] == "1")
    assert watcher.changes.watch("w").cursor == 3


def test_two_looks_of_one_watch_take_turns(rig, tmp_path, site):
    start_with(rig, tmp_path, workers=2)
    watcher, url = Watcher(rig), Shop(site).url
    ids = [rig.submit(url, spider="shop", watch="w") for _ in range(2)]
    assert sorted(len(watcher.result(rig.wait(one))) for one in ids) == [0, 6]


def test_a_look_that_another_job_takes_over_says_so(rig, tmp_path, site):
    shop = Shop(site, products=2)
    shop.broken["/p/A-1"] = Answer("later", 503, {"Retry-After": "1"})
    first = rig.start().submit(shop.url, watch="w", retries=20)
    wait_for(lambda: site.count("/p/A-1"))
    rig.client.pause(first)
    shop.broken.clear()
    with Rig(tmp_path / "other", store=rig.store_url) as other:
        assert len(Watcher(other, shop.url).look()) == 3
    rig.client.resume(first)
    watcher = Watcher(rig)
    assert watcher.result(rig.wait(first)) == []
    assert "another job" in watcher.warnings


def test_a_rendered_page_is_drawn_again_though_its_document_is_unchanged(rig, site):
    need_browser()
    script = "fetch('/price').then(r => r.text()).then(text => app.textContent = text)"
    shell = f"<title>Kettle</title><div id=app></div><script>{script}</script>"
    url = site.route("/", lambda visit: with_etag(visit, shell))
    prices = ["A kettle for 30 euros."]
    site.route("/price", lambda visit: with_etag(visit, prices[0]))
    watcher = Watcher(rig, url, spider="content", render="auto")
    assert [watcher.look(), watcher.look()] == [[("new", url)], []]
    prices[0] = "A kettle for 25 euros."
    assert watcher.look() == [("changed", url)]
    assert "25 euros" in watcher.rows[0].after["text"]
    site.page("/price", "no", 403)
    assert watcher.look() == []
    assert watcher.warnings


def test_a_watch_that_has_nothing_to_compare_says_so(rig, tmp_path, site):
    start_with(rig, tmp_path)
    watcher = Watcher(rig, Shop(site, products=0).url, spider="shop")
    assert watcher.look() == []
    assert "the watch is empty" in watcher.warnings


def test_a_retry_adds_what_failed_and_fetches_nothing_else(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site, products=3)
    watcher = Watcher(rig, shop.url, spider="shop")
    watcher.look()
    shop.prices["B"], shop.broken["/list/1"] = 1, Answer("oops", 500)
    watcher.look()
    shop.broken["/list/1"] = Answer(shop.body("/list/1") + "<a class=product href=/p/A-0>a</a>")
    site.visits.clear()
    assert watcher.result(rig.wait(rig.client.retry(watcher.task.id))) == [("new", "B")]
    assert site.paths() == ["/list/1", "/p/B"]


def test_pruning_leaves_a_watch_whole_and_removing_it_leaves_nothing(rig, tmp_path, site, capsys):
    start_with(rig, tmp_path)
    watcher = Watcher(rig, Shop(site).url, spider="shop")
    watcher.look()
    store = rig.client._backend.store
    store.prune(datetime.now(UTC) + timedelta(days=1))
    assert (watcher.look(), len(watcher.present())) == ([], 6)
    assert not main(["watch", "list", *rig.flags])
    assert watcher.task.id in capsys.readouterr().out
    assert not main(["watch", "remove", "w", *rig.flags])
    assert not any(store.database.rows(select(one)) for one in metadata.tables.values())
    assert len(watcher.look()) == 6


def test_pruning_frees_no_id_that_a_watch_still_names(rig, site):
    watcher, store = Watcher(rig, site.page("/", "<p>A page.</p>")), rig.client._backend.store
    for name in "changes", "quiet", "last":
        watcher.look(id=name)
    saved = partial(store.database.rows, select(tables.tasks.c.id).order_by("id"))
    wait_for(lambda: len(saved()) == 3)
    store.prune(datetime.now(UTC) + timedelta(days=1))
    assert [row.id for row in saved()] == ["changes", "last"]


@pytest.mark.parametrize("option", [{"key": "a"}, {"ignore_fields": "a"}, {"revisit": "adaptive"}])
def test_options_of_a_watch_are_refused_without_one(rig, site, option):
    with pytest.raises(InputError, match="add --watch NAME"):
        rig.submit(site.url("/"), **option)
