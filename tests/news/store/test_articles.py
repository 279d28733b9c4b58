from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest

from streamspider.news.store.articles import article_by_id, known_articles
from tests.store.samples import NOW, article_record, record, stored_articles, story

ONE, TWO, OTHER = "http://a.test/1", "http://a.test/2", "http://a.test/other"
HOME = "http://a.test/"


def titles(results, task=None):
    return [item.fields["title"] for item in results.items(task)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"url": ONE}),
        ({}, {"text": story(1).replace(" ", "\n ")}),
        ({}, {"aliases": (ONE,)}),
        ({"aliases": (TWO,)}, {}),
        ({}, {"canonical_url": ONE, "title": "Title 1"}),
        ({"canonical_url": TWO}, {"title": "Title 1"}),
        ({"canonical_url": OTHER}, {"canonical_url": OTHER, "title": "Title 1"}),
    ],
)
def test_one_article_under_several_urls_is_stored_once(store, results, first, second):
    both = [article_record(1, **first), article_record(2, **second)]
    store.write(both)
    assert titles(results) == titles(results, "t") == ["Title 1"]
    urls = {record.attachments[0].url for record in both}
    assert known_articles(store, [*urls, "http://a.test/new"]) == urls


@pytest.mark.parametrize(
    "shared",
    [
        {"canonical_url": HOME},
        {"canonical_url": HOME, "title": "The Daily"},
        {"canonical_url": "http://a.test/index.html"},
        {"aliases": ("http://a.test/consent",)},
        {"text": "Subscribe to read on."},
        {"text": ""},
    ],
)
def test_different_articles_with_something_in_common_are_all_kept(store, results, shared):
    store.write([article_record(key, **shared) for key in (1, 2, 3)])
    assert len(titles(results)) == 3
    assert not known_articles(store, [HOME, "http://a.test/index.html", "http://a.test/consent"])


def test_a_home_page_is_never_known_as_an_article(store):
    store.write([article_record(canonical_url=HOME, aliases=("http://www.a.test",))])
    assert known_articles(store, [HOME, "http://www.a.test", ONE]) == {ONE}


def test_all_urls_of_an_article_are_known_and_listed(store, results):
    store.write([article_record(1, canonical_url=OTHER), article_record(2, text=story(1))])
    many = [f"http://a.test/{number}" for number in range(2000)]
    assert known_articles(store, [*many, OTHER]) == {ONE, TWO, OTHER}
    [item] = results.items()
    assert article_by_id(store, item.article_id).aliases == (TWO,)
    assert article_by_id(store, item.article_id + 1) is article_by_id(store, 2**70) is None


def test_a_second_crawl_exports_the_articles_that_it_fetched(store, results, shared_url, sql):
    store.write([article_record(1, "first"), article_record(2, "first")])
    store.write([article_record(2, "second"), article_record(3, "second")])
    assert titles(results, "second") == ["Title 2", "Title 3"]
    assert titles(results) == ["Title 1", "Title 2", "Title 3"]
    assert sql(shared_url, "SELECT count(*) FROM articles") == [(3,)]


def test_an_article_belongs_to_its_first_page_whatever_is_replayed(store, results):
    first, twin = article_record(1), article_record(2, text=story(1))
    replays = [twin, first, article_record(1, text="edited"), record(1), record(1, error="late")]
    store.write([first, twin])
    for replay in replays:
        store.write([replay])
        assert stored_articles(store, [("t", 2), ("t", 1), ("u", 1)]) == {
            ("t", 1): first.attachments[0]
        }
        assert titles(results) == ["Title 1"]


def test_publish_times_keep_their_offset_or_their_lack_of_one(store, results, shared_url, sql):
    shanghai = timezone(timedelta(hours=8))
    times = [
        datetime(2024, 3, 5, 7, 30, tzinfo=shanghai),
        datetime(2024, 3, 5, 7, 30),
        None,
        datetime(1, 1, 1, tzinfo=shanghai),
        datetime.max.replace(tzinfo=timezone(timedelta(hours=-3, minutes=-30))),
    ]
    store.write([article_record(key, published=time) for key, time in enumerate(times)])
    assert [item.fields["published"] for item in results.items()] == [
        "2024-03-05T07:30:00+08:00",
        "2024-03-05T07:30:00",
        None,
        "0001-01-01T00:00:00+08:00",
        "9999-12-31T23:59:59.999999-03:30",
    ]
    zone = "+00" if shared_url.startswith("postgresql") else ".000000"
    instant = f"SELECT page_key FROM articles WHERE published = '2024-03-04 23:30:00{zone}'"
    assert sql(shared_url, instant) == [(0,)]
    unknown = "SELECT page_key FROM articles WHERE published IS NULL ORDER BY page_key"
    assert sql(shared_url, unknown) == [(1,), (2,)]


def test_an_article_and_items_of_one_page_are_both_kept(store, results):
    store.write([replace(article_record(extra={"title": "own", "views": 7}), items=[{"n": 1}])])
    article, item = (item.fields for item in results.items())
    assert (article["title"], article["extra_title"], article["views"]) == ("Title 1", "own", 7)
    assert item == {"n": 1}


def test_a_pruned_article_stays_known_yet_can_be_stored_again(store, results):
    store.write([article_record(1, fetched_at=NOW - timedelta(days=60))])
    store.prune(NOW - timedelta(days=30))
    assert known_articles(store, ["http://a.test/1"]) == {"http://a.test/1"}
    store.write([article_record(2), article_record(1, "again")])
    assert [item.fields["title"] for item in results.items()] == ["Title 2", "Title 1"]
