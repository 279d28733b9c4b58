"""What an item is known by, and what of it is compared."""

import json

import pytest

from streamspider import InputError, Spider
from streamspider.watch.volatile import steady
from tests.support.shop import Watcher, start_with, with_etag
from tests.support.webserver import Answer

SOURCE = """
from streamspider import Spider
spider = Spider("shop")

@spider.stage
def first(response):
    yield from response.json()
    if response.url.endswith("/a"):
        yield response.follow("/other", second)

@spider.stage
def second(response):
    yield from response.json()
"""


@pytest.fixture
def pages(site):
    """The items of each page, or its failure."""
    pages = {"/a": [], "/b": [], "/other": []}

    def serve(visit):
        found = pages.get(visit.path, Answer("", 404))
        if isinstance(found, Answer):
            return found
        return with_etag(visit, json.dumps(found), **{"Content-Type": "application/json"})

    site.fallback(serve)
    return pages


@pytest.fixture
def watcher(rig, tmp_path, site):
    start_with(rig, tmp_path, SOURCE)
    return Watcher(rig, site.url("/a"), site.url("/b"), spider="shop")


def test_moving_and_reordering_are_no_change(pages, watcher, site):
    pages["/a"] = [{"sku": 1, "size": "S", "price": 5.0}, {"sku": 1, "size": "M", "price": 5}]
    assert watcher.look(key=["sku", "size"]) == [("new", "1|M"), ("new", "1|S")]
    pages["/a"], pages["/b"] = pages["/a"][1:], Answer("oops", 500)
    assert watcher.look(key=["sku", "size"]) == []
    pages["/b"] = [{"price": 5, "size": "S", "sku": 1}]
    assert watcher.look(key=["sku", "size"]) == []
    assert {one.url for one in watcher.changes.latest("w")} == {site.url("/a"), site.url("/b")}


def test_rivals_for_a_key_give_one_row_and_do_not_take_turns(pages, watcher):
    watcher.options["key"] = "sku"
    pages["/a"], pages["/b"] = [{"sku": "A", "price": 1}], [{"sku": "A", "price": 2}]
    assert watcher.look() == [("new", "A")]
    assert "share a key" in watcher.warnings
    assert watcher.look() == []
    pages["/a"] = Answer("oops", 500)
    assert watcher.look() == []
    pages["/a"] = []
    assert watcher.look() == [("changed", "A")]
    assert watcher.present() == {"A": {"sku": "A", "price": 2}}


def test_equal_keys_in_two_stages_are_two_items(pages, watcher):
    pages["/a"] = [{"sku": "A", "price": 1}]
    watcher.look(key="sku")
    pages["/other"] = [{"sku": "A", "stars": 5}]
    assert watcher.look(key="sku") == [("new", "second:A")]
    pages["/other"] = [{"sku": "A", "stars": 4}]
    assert watcher.look(key="sku") == [("changed", "second:A")]


def test_items_without_a_key_keep_theirs_as_others_come_and_go(pages, watcher, site):
    pages["/a"] = [{"n": 1}]
    assert watcher.look() == [("new", site.url("/a"))]
    pages["/a"] = [{"n": 2}]
    assert watcher.look() == [("changed", site.url("/a"))]
    pages["/a"] = [{"n": 3}, {"n": 2}]
    watcher.look()
    assert [(row.change, row.after) for row in watcher.rows] == [("new", {"n": 3})]
    pages["/a"] = [{"n": 3}]
    assert watcher.look() == [("gone", site.url("/a"))]
    pages["/a"] = [{"n": 3}, {"n": 2}]
    assert [kind for kind, _ in watcher.look()] == ["new"]


def test_ignoring_a_field_from_now_on_changes_nothing(pages, watcher):
    pages["/a"] = [{"sku": "A", "offer": {"price": 1, "views": 1}}]
    watcher.look(key="sku")
    pages["/a"][0]["offer"]["views"] = 2
    assert watcher.look(key="sku", ignore_fields="offer.views") == []
    assert watcher.look(key="sku") == [("changed", "A")]
    assert "key or ignored fields" in watcher.warnings


def test_a_missing_key_and_an_emptied_field_are_loud(pages, watcher):
    pages["/a"] = [{"sku": sku, "price": 1} for sku in "ABC"] + [{"price": 9}]
    watcher.look(key="sku")
    assert 'lacks a field of its key, such as "sku"' in watcher.warnings
    pages["/a"] = [{"sku": sku, "price": None} for sku in "ABC"]
    watcher.look(key="sku")
    assert '"price" has turned empty' in watcher.warnings


def test_a_key_that_names_no_field_is_refused():
    with pytest.raises(InputError, match='key="sku"'):
        Spider("shop").stage(key=len)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Generated at 12:03:11", "Generated at 12:04:00"),
        (
            "Page generated on Tue, 29 Dec 2026 21:00:47 GMT",
            "Page generated on Wed, 30 Dec 2026 01:00:00 GMT",
        ),
        ("Server time: 2026-12-29T21:00:47Z", "Server time: 2026-12-30T01:10:07Z"),
        ("Rendered Tue Dec 29 21:00:47 2026", "Rendered Wed Dec 30 01:00:00 2026"),
        ("Last updated: 2026-12-29 21:00", "Last updated: 2026-12-30 09:10"),
        ("Text\n2026-12-29 21:00:47\nMore", "Text\n2026-12-30 01:10:07\nMore"),
        ("Text\nTue, 29 Dec 2026 21:00:47 GMT", "Text\nWed, 30 Dec 2026 01:10:07 GMT"),
        ("Text\n12:03:11\nMore", "Text\n12:04:00\nMore"),
        ("Text\n\n**Time:** 9:03:11 PM", "Text\n\n**Time:** 10:14:59 PM"),
        ("Ann · 23 hours ago · 999 views", "Ann · 1 day ago · 1,000 views"),
        ("11 months ago at 07:52 am", "1 year ago at 07:52 am"),
        ("Updated 23 hours ago by Ann", "Updated yesterday by Ann"),
        ("Posted 3 minutes ago.", "Posted an hour ago."),
        ("Request ID: 8f14e45fceea167a", "Request ID: c9f0f895fb98ab91"),
        ("csrf_token=8f14e45fceea167a", "csrf_token=c9f0f895fb98ab91"),
        ("[Buy](/buy?id=1&token=abc)", "[Buy](/buy?id=1&token=xyz)"),
        ("Text\nSponsored: shoes\nMore", "Text\nSponsored: hats\nMore"),
        ({"dateModified": "a", "price": 1}, {"dateModified": "b", "price": 1}),
    ],
)
def test_clocks_tokens_and_adverts_are_blanked(one, other):
    assert steady(one) == steady(other)


@pytest.mark.parametrize(
    "text",
    [
        "Lunch is served at 12:00",
        "The concert is now at 19:30",
        "Session 2026-05-01 starts at 2026-05-01T19:00:00.000Z",
        "Doors open\n2026-05-01 19:00:00\nMore",
        "She won in 2:03:11",
        "Updated: 5 May 2026",
        "It costs 12.50, or 3 for 30",
        "[Film](/watch?v=dQw4w9WgXcQ)",
        "To load: press Enter",
        "Results\n02:03:11\n02:04:12\n02:09:40",
        "01:23:45",
        "Orders placed 30 days ago cannot be returned",
        "Orders placed more than 30 days ago",
        "The mayor resigned 3 days ago.",
        "Starter\n10k pageviews\n100,000 page views\nUp to 10 users online\n500 views per month",
        "AD: the directory to log in with",
        "GET /share?expires=3600&max_token=100",
    ],
)
def test_prices_and_the_times_of_events_are_kept(text):
    assert steady(text) == text
