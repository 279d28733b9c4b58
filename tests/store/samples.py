"""Records with plain defaults."""

from datetime import UTC, datetime

from streamspider.model import Page, Record
from streamspider.news.model import Article
from streamspider.news.store.feed import ArticleFeed

NOW = datetime(2025, 3, 5, 12, 30, 15, 123456, tzinfo=UTC)


def page(key=1, task="t", **fields):
    defaults = {"url": f"http://a.test/{key}", "fetched_at": NOW, "status": 200}
    return Page(task=task, key=key, **defaults | fields)


def record(key=1, task="t", items=(), memo=None, **fields):
    return Record(page(key, task, **fields), items, [memo] if memo else ())


def story(number):
    return f"Story {number} goes on and on. " * 20


def article_record(key=1, task="t", fetched_at=NOW, **fields):
    defaults = {"url": f"http://a.test/{key}", "title": f"Title {key}", "text": story(key)}
    article = Article(**defaults | fields)
    return Record(page(key, task, url=article.url, fetched_at=fetched_at), attachments=[article])


def stored_page(results, task, key, bodies=False):
    return results.pages_by_id([(task, key)], bodies)[task, key]


def stored_articles(store, pages):
    return {page: one.article for page, one in ArticleFeed(store).by_page(pages).items()}
