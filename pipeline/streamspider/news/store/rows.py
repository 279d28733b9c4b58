"""Between an article and its row."""

from __future__ import annotations

from datetime import timedelta, timezone

from streamspider.model import Json
from streamspider.news.model import Article
from streamspider.store.database import AnyRow
from streamspider.store.statements import Values
from streamspider.store.values import clean, clean_optional, from_json, to_json


def article_row(page: Values, article: Article) -> Values:
    published = article.published
    offset = published.utcoffset() if published else None
    return {
        "task": page["task"],
        "page_key": page["page_key"],
        "url": clean(article.url),
        "canonical_url": clean_optional(article.canonical_url),
        "site": clean(article.site),
        "title": clean(article.title),
        "published": None if offset is None else published,
        "published_local": published.replace(tzinfo=None) if published else None,
        "published_offset": None if offset is None else int(offset.total_seconds()),
        "published_raw": clean_optional(article.published_raw),
        "source": clean_optional(article.source),
        "author": clean_optional(article.author),
        "language": clean_optional(article.language),
        "fetched_at": page["fetched_at"],
        "meta": page["meta"],
        "extra": to_json(article.extra),
        "text": clean(article.text),
        "html": clean(article.html),
        "markdown": clean(article.markdown),
        "paywalled": article.paywalled,
        "duplicate_of": page["duplicate_of"],
    }


def read_article(row: AnyRow) -> Article:
    published = row.published_local
    if row.published_offset is not None:
        published = published.replace(tzinfo=timezone(timedelta(seconds=row.published_offset)))
    return Article(
        url=row.url,
        title=row.title,
        text=row.text,
        html=row.html,
        canonical_url=row.canonical_url,
        published=published,
        published_raw=row.published_raw,
        source=row.source,
        author=row.author,
        language=row.language,
        site=row.site,
        extra=from_json(row.extra),
        markdown=row.markdown or "",
        paywalled=row.paywalled,
        duplicate_of=row.duplicate_of,
    )


def article_fields(row: AnyRow) -> Json:
    """The article as an item."""
    article = read_article(row)
    fields = {
        "url": article.url,
        "title": article.title,
        "text": article.text,
        "published": article.published.isoformat() if article.published else None,
        "source": article.source,
        "author": article.author,
        "language": article.language,
        "site": article.site,
        "canonical_url": article.canonical_url,
        "published_raw": article.published_raw,
        "html": article.html,
    }
    for name, value in article.extra.items():
        while name in fields:
            name = f"extra_{name}"
        fields[name] = value
    return fields


def added_fields(row: AnyRow) -> Json:
    """Rule files were free to use these names, so such a field keeps its name and ours yields."""
    taken, fields = from_json(row.extra), {}
    for column in ("markdown", "paywalled", "duplicate_of"):
        name = column
        while name in taken:
            name = f"article_{name}"
        fields[name] = getattr(row, column)
    return fields
