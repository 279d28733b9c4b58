"""What holds for a page that a look leaves for a later one."""

import pytest

from streamspider.cli.main import main
from streamspider.control.choices import choices
from streamspider.watch.revisit.pace import WITHIN_LOOKS
from tests.support.apps import PAGE_SECONDS
from tests.support.browser import need_browser
from tests.support.crawling import Rig, links
from tests.support.shop import Shop, Watcher, start_with, with_etag
from tests.support.sql_servers import KINDS, fresh_store_url
from tests.support.webserver import Answer


def settled(rig, url, **options):
    """A watch that has learnt that nothing changes."""
    watcher = Watcher(rig, url, revisit="adaptive", **options)
    for _ in range(3):
        watcher.look()
    return watcher


def asked_by(watcher, site, expected, **options):
    site.visits.clear()
    assert watcher.look(**options) == expected
    return site.paths()


@pytest.mark.parametrize("kind", KINDS)
def test_lists_are_always_read_and_left_products_stay(kind, tmp_path, site, capsys):
    with Rig(tmp_path, store=fresh_store_url(kind)) as rig:
        start_with(rig, tmp_path)
        shop = Shop(site, products=12, per_page=5)
        watcher = settled(rig, shop.url, spider="shop")
        shop.prices["B-1"] = 7
        shop.unlisted.add("A-11")
        asked = asked_by(watcher, site, [("gone", "A-11"), ("new", "B-1")])
        assert {"/", "/list/1", "/list/2", "/p/B-1"} <= set(asked)
        left = [sku for sku in watcher.present() if f"/p/{sku}" not in asked]
        assert len(watcher.present()) == watcher.task.items == 12
        assert choices(watcher.task) == [
            f"{len(left)} x a page was left for a later look: it seldom changes"
        ]
        assert watcher.task.fetched == len(asked)
        main(["why", site.url(f"/p/{left[0]}"), *rig.flags])
        assert "left for a later look, since it seldom changes" in capsys.readouterr().out

        shop.prices[left[0]] = 1
        asked = asked_by(watcher, site, [("changed", left[0])], revisit="all")
        assert len(asked) == 15


def test_each_page_has_its_turn(rig, tmp_path, site):
    start_with(rig, tmp_path)
    shop = Shop(site, products=20, per_page=20)
    watcher = settled(rig, shop.url, spider="shop")
    del shop.prices["A-3"]
    shop.broken["/"] = Answer(shop.body("/") + "<a class=product href=/p/A-3>A-3</a>")
    shop.prices = dict.fromkeys(shop.prices, 1)
    found = [one for _ in range(WITHIN_LOOKS) for one in watcher.look()]
    assert sorted(found) == [*(("changed", sku) for sku in sorted(shop.prices)), ("gone", "A-3")]


def test_left_pages_spend_no_budget(rig, tmp_path, site):
    start_with(rig, tmp_path)
    watcher = settled(rig, Shop(site, products=20, per_page=20).url, spider="shop")
    assert len(asked_by(watcher, site, [], max_pages=15)) == watcher.task.fetched
    assert (watcher.task.items, watcher.warnings) == (20, "")


def test_a_rendered_page_is_left_undrawn_and_is_drawn_again_in_its_turn(rig, tmp_path, site):
    """Its document never changes, and answers 304 if it is asked to."""
    need_browser()
    start_with(rig, tmp_path, timeout=PAGE_SECONDS)
    shop = Shop(site, products=1)
    drawing = "<h1>A-0</h1><p class=price></p><script src=/price.js></script>"
    shop.broken["/p/A-0"] = lambda visit: with_etag(visit, drawing)
    shop.broken["/price.js"] = lambda visit: Answer(
        f"document.querySelector('.price').append({shop.prices['A-0']})",
        content_type="text/javascript",
    )
    watcher = settled(rig, shop.url, spider="shop", render="always")
    while "/p/A-0" in asked_by(watcher, site, []):
        pass
    assert watcher.task.counts["rendered"] == watcher.task.fetched == 1
    shop.prices["A-0"] = 7
    assert any(watcher.look() for _ in range(WITHIN_LOOKS))
    assert watcher.present()["A-0"]["price"] == "7"


class Wiki:
    """Every page has a text and may have links."""

    def __init__(self, site):
        self.links = {"/": [f"/{n}" for n in range(8)], "/leaf": []}
        self.links |= {f"/{n}": ["/"] for n in range(8)}
        site.fallback(self._serve)

    def _serve(self, visit):
        if visit.path not in self.links:
            return Answer("not found", 404)
        text = f"<main><p>{f'All that is known of {visit.path} is on this page. ' * 9}</main>"
        return with_etag(visit, f"{text}<nav>{links(*self.links[visit.path])}</nav>")


def test_a_page_whose_link_has_moved_to_a_left_page_is_not_gone(rig, site):
    wiki = Wiki(site)
    wiki.links["/"].append("/leaf")
    watcher = settled(rig, site.url("/"))
    # Each page has one turn in ten looks, so one that is asked for now is left next time.
    while not (had_turn := set(asked_by(watcher, site, [])) - {"/", "/leaf"}):
        pass
    wiki.links["/"].remove("/leaf")
    wiki.links[new_parent := had_turn.pop()].append("/leaf")
    assert new_parent not in asked_by(watcher, site, [])
    assert "the next look asks for all pages" in watcher.warnings
    assert len(asked_by(watcher, site, [])) == 10
    assert not watcher.warnings
    assert len(watcher.present()) == 10


def test_a_page_that_is_unlinked_for_good_is_gone_one_look_later(rig, site):
    wiki = Wiki(site)
    watcher = settled(rig, site.url("/"))
    wiki.links["/"].remove("/0")
    assert watcher.look() == []
    assert watcher.look() == [("gone", site.url("/0"))]
    assert len(asked_by(watcher, site, [])) < 8


def test_a_page_that_brings_a_new_page_is_then_asked_for_in_each_look(rig, site):
    wiki = Wiki(site)
    watcher = settled(rig, site.url("/"))
    wiki.links["/0"].append("/leaf")
    assert any(watcher.look() == [("new", site.url("/leaf"))] for _ in range(WITHIN_LOOKS))
    wiki.links["/0"].append("/twig")
    wiki.links["/twig"] = []
    assert watcher.look() == [("new", site.url("/twig"))]
