"""The stream of articles. A column's name and type are public."""

from __future__ import annotations

from datetime import datetime

from pyflink.common import Types

from streamspider.flink.streams.rows import Column, Layout, Stream, instant
from streamspider.news.flink.reader import ArticleReader
from streamspider.store.values import to_json


def _wall_time(moment: datetime | None) -> str | None:
    return moment.replace(tzinfo=None).isoformat() if moment else None


ARTICLES = Stream(
    "articles",
    ArticleReader,
    Layout(
        id=Column(Types.LONG, "id"),
        task=Column(Types.STRING, "task"),
        page_key=Column(Types.LONG, "key"),
        url=Column(Types.STRING, "article.url"),
        canonical_url=Column(Types.STRING, "article.canonical_url"),
        site=Column(Types.STRING, "article.site"),
        fetched_at=Column(Types.INSTANT, "fetched_at", instant),
        published=Column(Types.INSTANT, "article.published", instant),
        published_local=Column(Types.STRING, "article.published", _wall_time),
        source=Column(Types.STRING, "article.source"),
        author=Column(Types.STRING, "article.author"),
        language=Column(Types.STRING, "article.language"),
        title=Column(Types.STRING, "article.title"),
        text=Column(Types.STRING, "article.text"),
        html=Column(Types.STRING, "article.html"),
        extra=Column(Types.STRING, "article.extra", to_json),
        meta=Column(Types.STRING, "meta", to_json),
        markdown=Column(Types.STRING, "article.markdown"),
        paywalled=Column(Types.BOOLEAN, "article.paywalled"),
        duplicate_of=Column(Types.STRING, "article.duplicate_of"),
    ),
)
