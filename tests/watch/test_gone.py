"""`gone` is true."""

import pytest

from tests.support.shop import LISTS, SPIDER, WALL, PricedLists, Shop, Watcher, start_with
from tests.support.waiting import wait_for
from tests.support.webserver import Answer, Reset


@pytest.fixture
def shop(site):
    return Shop(site, products=9)


@pytest.fixture
def watcher(rig, tmp_path, shop):
    start_with(rig, tmp_path)
    watcher = Watcher(rig, shop.url, spider="shop")
    assert len(watcher.look()) == 9
    return watcher


def test_no_trouble_with_a_list_makes_its_products_gone(shop, watcher, new_site):
    shop.broken["/login"] = Answer("<title>Log in</title><form><input type=password></form>")
    troubles = [
        Answer("oops", 500),
        Answer("not found", 404),
        Answer(""),
        WALL,
        Answer("<title>Down for maintenance</title><h1>We'll be back soon</h1>"),
        Answer(status=302, headers={"Location": "/login"}),
        Answer(status=302, headers={"Location": new_site().url("/out-of-scope")}),
        Reset(),
    ]
    for price, trouble in enumerate(troubles):
        shop.broken["/list/2"], shop.prices["A-8"] = trouble, price
        assert watcher.look() == [("changed", "A-8")], trouble
        assert "/list/2" in watcher.warnings


def test_a_product_page_in_trouble_keeps_its_item_and_hides_no_other_loss(shop, watcher):
    shop.broken |= {"/p/A-0": WALL, "/p/A-1": Answer("oops", 500), "/p/B": Answer("oops", 500)}
    shop.prices["B"] = 1
    shop.unlisted.add("A-5")
    assert watcher.look() == [("gone", "A-5")]
    assert "its page failed" in watcher.warnings
    assert f"a new page failed, such as {shop.site.url('/p/B')}" in watcher.warnings
    del shop.broken["/p/A-0"], shop.broken["/p/A-1"]
    assert watcher.look() == []


def test_an_outage_makes_nothing_gone(shop, watcher):
    shop.site.close()
    assert watcher.look() == []
    assert watcher.task.fetched == 0
    assert watcher.warnings


def test_a_stage_that_raises_makes_nothing_gone(rig, tmp_path, watcher):
    start_with(
        rig, tmp_path, SPIDER.replace("def listing(response):", "def listing(response):\n    1/0")
    )
    assert watcher.look() == []
    assert "ZeroDivisionError" in repr(rig.pages(watcher.task))


def test_a_spent_budget_records_changes_and_no_loss(shop, watcher):
    shop.prices["A-0"], shop.broken["/p/A-1"] = 1, Answer("", 404)
    assert watcher.look(max_pages=5) == [("changed", "A-0")]
    assert "cut short" in watcher.warnings
    assert watcher.look() == [("gone", "A-1")]


def test_a_cancelled_look_records_changes_and_no_loss(rig, shop, watcher):
    shop.prices["A-0"], shop.broken["/p/A-1"] = 1, Answer("", 404)
    shop.broken["/list/1"] = Answer("later", 503, {"Retry-After": "1"})
    task = rig.submit(shop.url, spider="shop", watch="w", retries=20, high="/p/")
    wait_for(lambda: rig.client.task(task).items == 2)
    rig.client.cancel(task)
    assert watcher.result(rig.wait(task)) == [("changed", "A-0")]
    assert watcher.task.state == "cancelled"


def test_a_broken_link_does_not_keep_items_for_ever(shop, watcher):
    shop.extra = "<a class=next href=/dead>x</a><a class=next href=/none>x</a>"
    shop.broken["/dead"] = Answer("oops", 500)
    shop.unlisted.add("A-8")
    assert [watcher.look() for _ in range(4)] == [[], [], [], [("gone", "A-8")]]


def test_a_broken_selector_is_held_back_until_it_is_accepted(rig, tmp_path, watcher):
    start_with(rig, tmp_path, SPIDER.replace("a.product", "a.renamed"))
    for _ in range(2):
        assert watcher.look() == []
        assert "held back" in watcher.warnings
    rig.client.accept_watch("w")
    assert [kind for kind, _ in watcher.look()] == ["gone"] * 9
    assert not watcher.warnings


def test_a_site_that_answers_404_to_everything_is_held_back(shop, watcher):
    shop.body = lambda path: None
    assert watcher.look() == []
    assert "held back" in watcher.warnings


def test_a_watch_of_two_items_can_lose_both(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site, products=2)
    watcher = Watcher(rig, site.url("/p/A-0"), site.url("/p/A-1"), spider="content")
    watcher.look()
    shop.prices.clear()
    assert [kind for kind, _ in watcher.look()] == ["gone", "gone"]


def test_a_narrower_look_leaves_the_rest_alone(rig, shop, watcher):
    shop.site.visits.clear()
    assert watcher.look(exclude="A-[12]") == []
    assert "/p/A-1" not in shop.site.paths()
    assert "other seeds or options" in watcher.warnings
    assert watcher.look() == []
    assert watcher.look(shop.site.url("/list/1")) == []
    del shop.prices["A-8"]
    assert watcher.look(shop.site.url("/list/1")) == [("gone", "A-8")]
    rig.client.accept_watch("w")
    assert watcher.look(shop.site.url("/list/1")) == [("gone", f"A-{n}") for n in range(3)]


@pytest.mark.parametrize("spider", ["pages", "shop"])
def test_a_page_that_robots_txt_now_forbids_is_not_gone(rig, tmp_path, shop, spider):
    start_with(rig, tmp_path)
    watcher = Watcher(rig, shop.url, spider=spider)
    watcher.look()
    shop.broken["/robots.txt"] = Answer(
        "User-agent: *\nDisallow: /list/2", content_type="text/plain"
    )
    with rig.redis.client() as redis:
        redis.delete(*redis.keys("spider:origin:*"))
    start_with(rig, tmp_path)
    assert watcher.look() == []
    assert shop.site.count("/list/2") == 1
    assert "robots.txt" in watcher.warnings


def test_a_notice_on_many_pages_is_no_change(rig, shop):
    watcher = Watcher(rig, shop.url, spider="content")
    watcher.look()
    notice = Answer("<title>Shop</title><p>Our elves are counting the stock. Do come by again.</p>")
    shop.broken |= {f"/p/A-{number}": notice for number in range(6)}
    assert [watcher.look(), watcher.look()] == [[], []]
    shop.broken.clear()
    assert watcher.look() == []


def test_the_404_of_a_last_list_page_is_no_loss_while_the_one_before_fails(rig, tmp_path, site):
    start_with(rig, tmp_path, LISTS)
    shop = PricedLists(site, products=7)
    watcher = Watcher(rig, shop.url, spider="shop")
    watcher.look()
    del shop.prices["A-0"]
    shop.broken["/list/1"] = Answer("oops", 500)
    assert watcher.look() == []
    assert "/list/1" in watcher.warnings
    shop.broken.clear()
    assert watcher.look() == [("gone", "A-0")]


def test_nor_is_it_where_the_pages_are_seeds_without_links(rig, tmp_path, site):
    start_with(rig, tmp_path, LISTS)
    skus, broken = list("ABCDE"), set()

    def serve(visit):
        if visit.path in broken:
            return Answer("oops", 500)
        at = 2 * int(visit.path.partition("page=")[2] or 9)
        rows = "".join(f"<li><a>{sku}</a> <b>5</b>" for sku in skus[at : at + 2])
        return Answer(f"<title>Shop</title><p>All we sell.</p>{rows}", 200 if rows else 404)

    site.fallback(serve)
    watcher = Watcher(rig, *(site.url(f"/?page={n}") for n in range(3)), spider="shop")
    assert len(watcher.look()) == 5
    skus.remove("A")
    broken.add("/?page=1")
    assert watcher.look() == []
    broken.clear()
    assert watcher.look() == [("gone", "A")]


def test_a_sitemap_that_is_half_written_makes_nothing_gone(rig, shop, site):
    entries = "".join(f"<url><loc>{site.url(f'/p/{sku}')}</loc></url>" for sku in shop.prices)
    whole = f'<?xml version="1.0"?><urlset>{entries}</urlset>'
    watcher = Watcher(rig, site.page("/sitemap.xml", whole), spider="content")
    assert len(watcher.look()) == 9
    site.page("/sitemap.xml", whole[: whole.rindex("<url>")])
    assert watcher.look() == []
    assert "cut short" in watcher.warnings


def test_a_spider_that_pages_by_a_global_reads_its_lists_in_full(rig, tmp_path, shop):
    by_count = 'SEEN.append(1); yield response.follow(f"/list/{len(SEEN)}")'
    source = "SEEN = []" + SPIDER.replace("yield response.follow(link)", by_count)
    start_with(rig, tmp_path, source)
    watcher = Watcher(rig, shop.url, spider="shop")
    watcher.look()
    shop.unlisted.add("A-4")
    start_with(rig, tmp_path, source)
    assert watcher.look() == [("gone", "A-4")]
