"""What a watch compares of an article."""

from __future__ import annotations

from streamspider.model import HttpResponse, Json, Parsed
from streamspider.news.model import Article, Sequel


def watched(url: str, response: HttpResponse, body: bytes, parsed: Parsed) -> list[Json]:
    found = (one.article if isinstance(one, Sequel) else one for one in parsed.attachments)
    return [_fields(one) for one in found if isinstance(one, Article)]


def _fields(article: Article) -> Json:
    # A date that is worked out from "3 hours ago" moves with the clock.
    is_stated = article.published and str(article.published.year) in (article.published_raw or "")
    return {
        **article.extra,
        "url": article.url,
        "title": article.title,
        "text": article.text,
        "author": article.author,
        "published": article.published.isoformat() if article.published and is_stated else None,
    }
