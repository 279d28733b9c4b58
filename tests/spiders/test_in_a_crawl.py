from collections import Counter

import pytest

from streamspider import InputError, Seed
from streamspider.parse.seeds import read_seeds
from tests.support import example_sites
from tests.support.crawling import links
from tests.support.example_sites import SHOP_ITEMS, SHOP_PAGES, SHOP_SPIDER
from tests.support.tasks import Gate, events
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

MOODY = """
from streamspider import Blocked, Retry, Spider
spider = Spider("moody")

@spider.start
def start(seed):
    yield spider.request(seed.url or 1 / 0)

@spider.stage
def page(response):
    if "later" in response.text:
        raise Retry("not yet")
    if "captcha" in response.text:
        raise Blocked("a captcha")
    yield {"price": int(response.text)}
"""
MEMBER = """
import requests
from streamspider import Spider
spider = Spider("member")

@spider.session
def log_in():
    session = requests.Session()
    session.auth = ("ann", "secret")
    return session

@spider.stage
def page(response):
    yield from response.follow_all(response.css("a"))
    yield response.follow("/form", form={"q": "茶"}, headers={"X-Step": "2"})
"""


@pytest.fixture
def spiders(tmp_path):
    (tmp_path / "spiders").mkdir()
    (tmp_path / "spiders/moody.py").write_text(MOODY)
    (tmp_path / "spiders/member.py").write_text(MEMBER, "utf-8")
    return [tmp_path / "spiders", SHOP_SPIDER]


def fields_of(rig, task):
    return sorted((item.fields for item in rig.client.items(task)), key=lambda one: one["sku"])


def test_the_shop_is_crawled_in_stages_that_complete_in_order(rig, site, spiders):
    seed = Seed(example_sites.serve_shop(site), meta={"customer": 9})
    task = rig.start(files=spiders, workers=2).submit(seed, spider="shop")
    assert rig.wait(task).items == len(SHOP_ITEMS)
    assert fields_of(rig, task) == SHOP_ITEMS
    for item in rig.client.items(task):
        assert item.meta == {"customer": 9, "category": item.fields["category"]}
        assert (item.stage, item.url) == ("detail", site.url(f"/p/{item.fields['sku']}"))
    stages = rig.client.task(task).stages
    assert {one.name: one.crawled for one in stages} == SHOP_PAGES
    assert [one["stage"] for one in events(rig, task)] == ["", *SHOP_PAGES, ""]


def test_a_stage_with_nothing_left_waits_for_the_stages_that_feed_it(rig, new_site, spiders):
    shop, annex = new_site(), new_site()
    late = Gate(annex, "/late")
    menu = annex.page("/", '<nav class="categories"><a href="/late">Late</a></nav>')
    task = rig.start(files=spiders).submit(example_sites.serve_shop(shop), menu, spider="shop")
    wait_for(lambda: rig.client.task(task).items == len(SHOP_ITEMS))
    late.wait_until_reached()
    assert [(one.state, one.crawled, one.uncrawled) for one in rig.client.task(task).stages] == [
        ("completed", 2, 0),
        ("running", 5, 1),
        ("running", 12, 0),
    ]
    late.open()
    assert {one.state for one in rig.wait(task).stages} == {"completed"}


def test_the_rank_of_each_keyword_is_stored(rig, site, tmp_path):
    spider, seeds = example_sites.serve_search(site, tmp_path)
    task = rig.start(files=[spider]).crawl(*read_seeds(seeds, pytest.fail), spider="keyword_rank")
    found = [item.fields for item in rig.client.items(task.id)]
    assert sorted(found, key=example_sites.RANK_ITEMS.index) == example_sites.RANK_ITEMS


def test_a_spider_fails_a_page_or_asks_for_it_again_and_the_task_goes_on(rig, new_site, spiders):
    site, guarded = new_site(), new_site()
    good, broken = site.page("/good", "7"), site.page("/broken", "seven")
    shy = site.route("/shy", lambda visit: Answer("later" if site.count("/shy") == 1 else "8"))
    seeds = good, broken, shy, site.page("/never", "later"), Seed(keyword="tea")
    rig.start(files=spiders)
    blocked = rig.submit(guarded.page("/", "captcha"), spider="moody", retries=0)
    task = rig.crawl(*seeds, spider="moody", retries=1)
    assert (task.state, task.fetched, task.failed) == ("completed", 2, 3)
    assert sorted(item.fields["price"] for item in rig.client.items(task.id)) == [7, 8]
    pages = rig.pages(task)
    assert pages[broken].error.startswith("ValueError: invalid literal")
    assert 'File "moody.py", line 15, in page' in pages[broken].error
    assert pages["keyword:tea"].error.startswith("ZeroDivisionError")
    assert "not yet" in pages[site.url("/never")].error
    assert (site.count("/shy"), site.count("/never"), site.count("/broken")) == (2, 2, 1)
    assert "a captcha" in rig.pages(rig.wait(blocked))[guarded.url()].error


def test_a_spiders_own_session_keeps_to_robots_the_delay_and_the_limits(rig, site, spiders):
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    site.page("/big", "x" * 5000)
    site.page("/form", "")
    seed = site.page("/", links("/private", "/big"))
    task = rig.start(files=spiders).crawl(seed, spider="member", delay=0.1, max_body=1000)
    assert site.paths() == ["/robots.txt", "/", "/big", "/form"]
    assert site.shortest_gap() >= 0.099
    assert all(one.headers["Authorization"].startswith("Basic ") for one in site.visits[1:])
    posted = site.visits[-1]
    assert (posted.method, posted.body, posted.headers["X-Step"]) == ("POST", b"q=%E8%8C%B6", "2")
    assert Counter(bool(page.error) for page in rig.pages(task).values()) == {True: 2, False: 2}


def test_a_spiders_own_session_is_behind_the_address_guard(rig, site, spiders):
    rig.start(files=spiders, allow_private=False)
    task = rig.crawl(site.page("/", ""), spider="member")
    assert "private" in rig.pages(task)[site.url()].error
    assert site.visits == []


def test_only_the_spiders_of_the_job_are_accepted_and_a_task_outwaits_a_job_without_its_own(
    rig, site, spiders
):
    rig.start(files=spiders)
    with pytest.raises(InputError, match="it has: pages, news, content, member, moody, shop"):
        rig.submit(site.url(), spider="shops")
    rig.stop()
    task = rig.submit(site.page("/", "7"), spider="moody")
    rig.start()
    assert 'no spider "moody"' in wait_for(lambda: rig.client.task(task).note)
    rig.stop()
    rig.start(files=spiders).client.resume(task)
    assert rig.wait(task).items == 1


def test_a_retry_goes_on_from_the_failures_without_fetching_the_rest_again(rig, site, spiders):
    seed = Seed(example_sites.serve_shop(site), meta={"customer": 9})
    site.page("/c/0?page=2", "", 404)
    site.page("/p/1-0", "", 404)
    first = rig.start(files=spiders).crawl(seed, spider="shop", queue="default")
    assert (first.failed, first.items) == (2, 7)

    example_sites.serve_shop(site)
    site.page("/p/0-6", "", 404)
    site.visits.clear()
    second = rig.wait(rig.client.retry(first.id))
    assert sorted(site.paths()) == [
        *("/c/0?page=2", "/c/0?page=3", "/p/0-3", "/p/0-4", "/p/0-5", "/p/0-6", "/p/1-0")
    ]
    assert (second.queue, second.failed, second.items) == ("default", 1, 4)

    example_sites.serve_shop(site)
    site.visits.clear()
    third = rig.wait(rig.client.retry(second.id, id="third"))
    assert site.paths() == ["/p/0-6"]
    assert fields_of(rig, None) == SHOP_ITEMS
    assert {item.meta["customer"] for item in rig.client.items()} == {9}
    with pytest.raises(InputError, match="no failed URL"):
        rig.client.retry(third.id)


def test_a_retry_keeps_the_scope_and_does_not_follow_links_to_fetched_pages(rig, new_site):
    site, outside = new_site(), new_site()
    seed = site.page("/", links("/a", "/b"))
    site.page("/a", "")
    first = rig.crawl(seed)
    site.page("/b", links("/", "/a", "/c", outside.url()))
    site.page("/c", "")
    assert set(rig.pages(rig.wait(rig.client.retry(first.id)))) == {site.url("/b"), site.url("/c")}


def test_a_retry_sends_no_credentials_to_where_a_seed_redirected(rig, new_site):
    site, elsewhere = new_site(), new_site()
    seed = site.page("/", "", 302, {"Location": elsewhere.url("/landing")})
    first = rig.crawl(seed, headers=["Authorization: Bearer secret"])
    elsewhere.page("/landing", links("/next"))
    elsewhere.page("/next", "")
    assert rig.wait(rig.client.retry(first.id)).fetched == 2
    assert {visit.headers["Authorization"] for visit in elsewhere.visits} == {None}
