"""What the news spider attaches to a page."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from streamspider.model import Attachment, Json


@dataclass(frozen=True, slots=True)
class Article(Attachment):
    is_item = True

    url: str  # as fetched
    title: str
    text: str
    html: str = ""
    canonical_url: str | None = None
    published: datetime | None = None  # naive if neither the page nor the site gives a zone
    published_raw: str | None = None
    source: str | None = None
    author: str | None = None
    language: str | None = None
    site: str = ""
    extra: Json = field(default_factory=dict)
    aliases: tuple[str, ...] = ()  # other URLs that lead to it: redirects, further pages
    markdown: str = ""
    paywalled: bool | None = False  # None if it was stored before that was noted
    duplicate_of: str | None = None  # the URL of the article that it is a near copy of
    videos: str = field(default="", compare=False)  # tell short stories apart; not stored


@dataclass(frozen=True, slots=True)
class Sequel(Attachment):
    """An article with one more page. It takes the place of what is stored of it so far."""

    article: Article


@dataclass(frozen=True, slots=True)
class Correction(Attachment):
    """A stored article as it is now. It goes with that `Article`, and brings its row up to date."""

    article: Article


@dataclass(frozen=True, slots=True)
class Memo(Attachment):
    """What a site's next round needs to know of a list page, feed or sitemap."""

    site: str
    url: str
    data: Json


def is_stated(published: datetime | None, raw: str | None) -> bool:
    """False of a date that is worked out from "3 hours ago", and so moves with the clock."""
    return published is not None and str(published.year) in (raw or "")
