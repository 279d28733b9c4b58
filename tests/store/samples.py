"""Records with plain defaults."""

from datetime import UTC, datetime

from streamspider.model import Article, Page, Record

NOW = datetime(2025, 3, 5, 12, 30, 15, 123456, tzinfo=UTC)


def page(key=1, task="t", **fields):
    defaults = {"url": f"http://a.test/{key}", "fetched_at": NOW, "status": 200}
    return Page(task=task, key=key, **defaults | fields)


def record(key=1, task="t", items=(), memo=None, **fields):
    return Record(page(key, task, **fields), items, memo=memo)


def story(number):
    return f"Story {number} goes on and on. " * 20


def article_record(key=1, task="t", fetched_at=NOW, **fields):
    defaults = {"url": f"http://a.test/{key}", "title": f"Title {key}", "text": story(key)}
    article = Article(**defaults | fields)
    return Record(page(key, task, url=article.url, fetched_at=fetched_at), article=article)
