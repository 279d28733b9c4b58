"""What `site:NAME` stands for, on each database."""

from datetime import UTC, datetime, timedelta, timezone

from streamspider.model import Page, Record
from streamspider.news.model import Article
from streamspider.store.task_names import stands_for
from streamspider.submission import new_task_id

NOW = datetime(2024, 3, 20, tzinfo=UTC)


def put(store, task, number, published=None):
    url = f"http://news.test/{number}"
    article = Article(url, f"Story {number}", f"Text {number}", published=published)
    store.write([Record(Page(task, number, url, NOW, 200), attachments=[article])])


def searched(results, task, text=""):
    titles, before = [], None
    while True:
        found = results.search_items(task, text, before, limit=1)
        titles += [int(item.fields["title"].split()[1]) for item in found.rows]
        if (before := found.cursor) is None:
            return titles


def test_a_site_has_its_own_archives_and_not_those_of_a_longer_name(store, results):
    own = ["site:新闻@1", new_task_id("archive:新闻"), "site:新闻@2", new_task_id("archive:新闻")]
    others = [new_task_id("archive:新闻-2"), "site:新闻-2@1", "archive:新闻-mine"]
    for number, task in enumerate(own + others):
        put(store, task, number)
    assert [task for task in own + others if stands_for("site:新闻", task)] == own
    assert sorted(item.task for item in results.items("site:新闻")) == sorted(own)
    assert sorted(page.task for page in results.pages("site:新闻")) == sorted(own)
    assert sorted(searched(results, "site:新闻")) == [0, 1, 2, 3]
    assert searched(results, "site:新闻@1") == [0]
    first = results.search_pages("site:新闻", limit=3)
    rest = results.search_pages("site:新闻", before=first.cursor)
    assert sorted(page.key for page in first.rows + rest.rows) == [0, 1, 2, 3]


def test_a_sites_articles_are_listed_by_publication(store, results, monkeypatch):
    monkeypatch.setattr("streamspider.store.by_date._SORTED_AT_ONCE", 3)
    east = timezone(timedelta(hours=8))
    dates = {
        1: datetime(2024, 3, 5, 12, tzinfo=UTC),
        2: datetime(2024, 3, 9),
        3: None,  # goes by its fetch
        4: datetime(2024, 3, 5, 19, tzinfo=east),
        5: datetime(2024, 3, 9),
        6: datetime(1999, 1, 1, tzinfo=UTC),
        11: datetime(2024, 3, 7, tzinfo=UTC),
    }
    for number, published in dates.items():
        put(
            store, "site:daily@1" if number % 2 else new_task_id("archive:daily"), number, published
        )
    put(store, "site:daily@2", 5, dates[5])
    assert searched(results, "site:daily") == [3, 5, 2, 11, 1, 4, 6]
    assert searched(results, "site:daily", "text 6") == [6]
    assert searched(results, "site:daily", "story") == [3, 5, 2, 11, 1, 4, 6]
