"""The Changes view, in real Chromium, and its API."""

import csv
import json

import pytest
from playwright.sync_api import expect

from tests.support.changes import PriceList, publish_prices
from tests.web.test_pages import fill, follow, press

NASTY = '<img src=x onerror="alert(1)"> a/b?c=d&e#f %41 +'
TEXT = "A kettle that boils water quickly and quietly, for all the family. " * 20


@pytest.fixture
def shop(rig, site, tmp_path):
    return PriceList(rig, site, tmp_path)


def test_the_api_pages_through_changes_and_gives_an_items_numbers(web, shop):
    shop.look({"a": "£12.50", "b": 1, "c": 1, "d": 1})
    shop.look({"b": 1, "c": 1, "d": 1})
    shop.look({"a": "11 €", "b": 1, "c": 1, "d": 1})
    last = shop.look({"a": "£9.90", "b": 2, "c": 1, "d": 1})
    assert web.read("/api/watches/shop")["present"] == 4
    assert [one["name"] for one in web.read("/api/watches", task=last.id)] == ["shop"]
    assert web.read("/api/watches", task="another") == []
    first = web.read("/api/watches/shop/changes", key="a", limit=3)
    rest = web.read("/api/watches/shop/changes", key="a", before=first["cursor"])
    kinds = [row["change"] for row in first["rows"] + rest["rows"]]
    assert (kinds, rest["cursor"]) == (["changed", "new", "gone", "new"], None)
    (series,) = web.read("/api/watches/shop/numbers", key="a")
    assert [point["value"] for point in series["points"]] == [12.5, None, None, 9.9]
    state = web.get("/api/watches/shop/export", params={"latest": True}).text.splitlines()
    assert len(state) == 4
    looked = web.get("/api/watches/shop/export", params={"look": last.id}).text.splitlines()
    assert sorted(json.loads(line)["key"] for line in looked) == ["a", "b"]
    assert web.get("/api/watches/shop/export?latest=true&kind=new").status_code == 400
    for path in "", "/changes", "/numbers?key=a", "/export":
        answer = web.get(f"/api/watches/shpo{path}")
        assert answer.status_code == 404 and "there are: shop" in answer.json()["detail"]
    assert web.get("/api/watches/shop/changes?kind=lost").status_code == 400
    assert web.read("/api/watches/shop/changes", before=10**30)["rows"][0]["cursor"] == 8


def test_a_watch_is_started_from_the_form_and_reached_from_its_task(web, page, shop, site):
    page.goto(f"{web.url}#/changes")
    expect(page.get_by_text("No watches yet")).to_be_visible()
    follow(page, "New task")
    fill(page, "Addresses", publish_prices(site, {"kettle": 5}))
    page.get_by_label("Spider", exact=True).select_option("prices")
    fill(page, "Delay", "0")
    fill(page, "Watch", " my-shop ")
    page.get_by_label("Ask again for").select_option("adaptive")
    press(page, "Start task")
    expect(page.locator(".tiles").last).to_contain_text("New1")
    follow(page, "See changes")
    expect(page.locator("h1")).to_have_text("my-shop")
    expect(page.locator("article")).to_contain_text("kettle")


def test_changes_are_read_filtered_charted_and_downloaded(web, page, shop):
    others = {f"sku-{n}": 1 for n in range(60)}
    shop.look(others | {NASTY: {"price": "£12.50", NASTY: TEXT + "Ships in 3 days."}, "old": 1})
    changed = others | {NASTY: {"price": "£9.90", NASTY: TEXT + "Ships in <b>5</b> days."}}
    shop.look(changed)
    page.goto(web.url)
    follow(page, "Changes")
    follow(page, "shop")
    expect(page.locator("article")).to_have_count(50)
    press(page, "Show more")
    expect(page.get_by_text("64 changes, newest first")).to_be_visible()
    page.reload()
    expect(page.locator("article")).to_have_count(64)
    page.get_by_label("Show", exact=True).select_option("changed")
    expect(page.locator("del")).to_have_text(["£12.50", "3"])
    expect(page.locator("ins")).to_have_text(["£9.90", "<b>5</b>"])
    with page.expect_download() as download:
        follow(page, "JSON Lines")
    lines = download.value.path().read_text().splitlines()
    assert [json.loads(line)["key"] for line in lines] == [NASTY]

    page.set_viewport_size({"width": 360, "height": 700})
    follow(page, NASTY)
    expect(page.locator("h1")).to_have_text(NASTY)
    expect(page.get_by_role("img", name="price (£): now 9.9, from 9.9 to 12.5")).to_be_visible()
    expect(page.locator("article")).to_have_count(2)
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        follow(page, "CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["change"] for row in csv.DictReader(file)] == ["new", "changed"]

    shop.look(changed | {NASTY: {"price": "£8"}})
    press(page, "There are newer changes: show them")
    expect(page.locator("article")).to_have_count(3)
    shop.look({})
    follow(page, "Changes")
    expect(page.locator("tbody")).to_contain_text("held back")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    follow(page, "shop")
    expect(page.locator("main .warn")).to_contain_text("press “Accept what is gone”")
    press(page, "Accept what is gone")
    expect(page.get_by_text("The next look holds nothing back")).to_be_visible()
    assert shop.look({}).counts["gone"] == 61
    press(page, "Remove")
    expect(page.get_by_text("No watches yet")).to_be_visible()
