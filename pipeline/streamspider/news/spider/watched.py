"""What a watch compares of an article."""

from __future__ import annotations

from streamspider.model import HttpResponse, Json, Parsed
from streamspider.news.model import Article, Sequel, is_stated
from streamspider.news.store.corrections import stored_article
from streamspider.store.store import Store


def watched(url: str, response: HttpResponse, body: bytes, parsed: Parsed) -> list[Json]:
    found = (one.article if isinstance(one, Sequel) else one for one in parsed.attachments)
    return [_fields(one) for one in found if isinstance(one, Article)]


def watched_earlier(store: Store, url: str) -> Json | None:
    article = stored_article(store, url)
    return _fields(article) if article else None


def _fields(article: Article) -> Json:
    published = article.published if is_stated(article.published, article.published_raw) else None
    return {
        **article.extra,
        "url": article.url,
        "title": article.title,
        "text": article.text,
        "author": article.author,
        "published": published.isoformat() if published else None,
    }
