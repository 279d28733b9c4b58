"""What `site:NAME` stands for, on each database."""

from datetime import UTC, datetime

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
