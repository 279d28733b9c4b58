"""What `--render auto` draws in a crawl, and what it learns."""

import json
import threading

import pytest

from streamspider.control.choices import choices
from streamspider.render.auto.decisions import _is_probe
from tests.support.apps import PAGE_SECONDS, SPIDERS, plain_shop, react_shop
from tests.support.browser import need_browser
from tests.support.commands import Shell
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

MENU = '<nav><a href="/">Shop</a></nav>'
ABOUT = "<p>" + "It is made of brass, and gives a warm light. " * 50 + "</p>"
IDLE = "<script>window.visited = true</script>"
FILL = """<script>document.body.insertAdjacentHTML("beforeend", '<b class=price>9</b>')</script>"""
COUNTING = """
from pathlib import Path
from streamspider import Spider

spider = Spider("prices")

@spider.stage
def page(response):
    with Path({log!r}).open("a") as log:
        print(response.url, file=log)
    if price := response.css(".price").text:
        yield {{"price": price, "about": response.css("i").text or "-"}}
"""


def lamps(site):
    """Paths of one shape, none of which is among the 1 in 20 that are drawn anyway."""
    return (f"/lamps/{n}" for n in range(1000) if not _is_probe(site.url(f"/lamps/{n}")))


@pytest.fixture
def prices(rig, site, tmp_path):
    """Crawls pages in their order. Gives the task, and which pages were drawn."""
    need_browser()
    (tmp_path / "prices.py").write_text(COUNTING.format(log=str(tmp_path / "runs")))
    rig.start(workers=2, files=[tmp_path / "prices.py"], timeout=PAGE_SECONDS)
    site.page("/robots.txt", "", content_type="text/plain")

    def crawl(bodies):
        paths = lamps(site)
        urls = [site.page(next(paths), MENU + body) for body in bodies]
        task = rig.crawl(*urls, spider="prices", render="auto", delay=0.001)
        pages = rig.pages(task)
        assert [*pages] == urls
        return task, [pages[url].subrequests is not None for url in urls]

    return crawl


def test_a_site_whose_pages_give_their_data_needs_no_browser(rig, site, tmp_path):
    app = plain_shop(site)
    rig.start(files=[SPIDERS / "shop.py"], browser=str(tmp_path / "no-browser"))
    for spider in "shop", "pages", "content":
        task = rig.crawl(app.url, spider=spider, render="auto")
        assert {url for url, page in rig.pages(task).items() if not page.error} == app.pages
        assert task.state == "completed" and "rendered" not in task.counts
    assert not any(path.startswith("/assets/") for path in site.paths())


def test_drawing_stops_where_it_adds_nothing_and_says_so_but_a_shell_is_drawn(rig, prices):
    task, drawn = prices([ABOUT + IDLE] * 5 + ['<div id="app"></div>' + FILL])
    assert drawn == [True, True, True, False, False, True]
    assert len(list(rig.client.items(task.id))) == 1
    assert any(line.startswith("2 x") and "--render always" in line for line in choices(task))


def test_what_one_worker_has_learnt_holds_for_the_others(rig, site, prices, tmp_path):
    paths, replaced = lamps(site), threading.Event()
    urls = [site.page(next(paths), MENU + ABOUT + IDLE) for _ in range(3)]
    urls.append(site.route(next(paths), lambda _: replaced.wait() and Answer(MENU + ABOUT + IDLE)))
    try:
        task = rig.submit(*urls, spider="prices", render="auto", delay=0.001)
        wait_for(lambda: len(rig.pages(task)) == 3, "three pages", 100)
        rig.stop()
    finally:
        replaced.set()
    rig.start(files=[tmp_path / "prices.py"])
    assert rig.wait(task).counts["left_plain"] == 1
    assert [page.subrequests for page in rig.pages(task).values()] == [0, 0, 0, None]


def test_where_a_tenth_of_the_sites_need_scripts_it_gives_the_items_of_always(rig, new_site):
    apps = [make(new_site(), products=1) for make in [react_shop] + [plain_shop] * 9]
    rig.start(workers=2, files=[SPIDERS / "shop.py"], timeout=PAGE_SECONDS)
    expected = {app.site.url("/products/0"): app.items[0] for app in apps}
    for render, drawn in ("auto", 2), ("always", 20):
        task = rig.crawl(*(app.url for app in apps), spider="shop", render=render, timeout=200)
        assert {item.url: item.fields for item in rig.client.items(task.id)} == expected
        assert task.counts["rendered"] == drawn


def test_pages_with_other_scripts_are_not_judged_by_those_drawn_in_vain(rig, site, prices):
    site.page("/fill.js", FILL[8:-9], content_type="text/javascript")
    task, drawn = prices([ABOUT + IDLE] * 4 + [ABOUT + '<script src="/fill.js"></script>'])
    assert drawn == [True, True, True, False, True]
    assert len(list(rig.client.items(task.id))) == 1


def test_once_drawing_has_helped_the_stage_runs_once_even_on_pages_that_look_whole(
    rig, prices, tmp_path
):
    teaser = f"{ABOUT}<b class=price>1</b><i></i><script>document.querySelector('i').append('x')"
    task, drawn = prices([ABOUT + FILL] * 2 + [teaser + "</script>"])
    assert drawn == [True] * 3
    assert len((tmp_path / "runs").read_text().split()) == 2 + 1 + 1
    assert [item.fields["about"] for item in rig.client.items(task.id)] == ["-", "-", "x"]


def test_one_shell_among_whole_pages_costs_few_drawings(rig, prices):
    shell, whole = '<div id="app"></div>' + FILL, f"{ABOUT}<b class=price>1</b>{IDLE}"
    task, drawn = prices([shell, *[whole] * 5, ABOUT + FILL])
    assert drawn == [True, True, True, True, False, False, True]
    assert len(list(rig.client.items(task.id))) == 7


def test_try_says_what_auto_has_decided_and_why(tmp_path, new_site):
    drawn, plain = react_shop(new_site()), plain_shop(new_site())
    with Shell(tmp_path) as shell:
        said = shell.run("try", drawn.url, "--render", "auto").stdout
        as_json = shell.run("try", plain.url, "--render", "auto", "--json").stdout
    assert "Auto: rendered, since it is an empty shell" in said
    assert drawn.site.url("/products/0") in said
    assert json.loads(as_json)["auto"] == "not rendered, since it gives its data as it is"
