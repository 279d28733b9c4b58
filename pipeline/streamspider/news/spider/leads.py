"""The links that pages, feeds and sitemaps offer to the news spider."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC

from turbohtml import Document

from streamspider.news.extract.dates import Clock, find_date
from streamspider.news.spider.links import Lead
from streamspider.parse.feeds import read_listing
from streamspider.parse.links import Links, base_of
from streamspider.parse.urls import normalize

_FEEDS = (
    "link[rel~=alternate i][href]"
    ':is([type*="rss+xml" i], [type*="atom+xml" i], [type*="feed+json" i])'
)
_MOST_FEEDS = 10


def page_leads(links: Links) -> list[Lead]:
    return [Lead(url, "next") for url in links.high] + [Lead(url) for url in links.low]


def feed_leads(document: Document, url: str) -> list[Lead]:
    hrefs = (link.attr("href") or "" for link in document.select(_FEEDS)[:_MOST_FEEDS])
    feeds = (normalize(href, base_of(document, url)) for href in hrefs if "comment" not in href)
    return [Lead(feed, "feed") for feed in feeds if feed]


def sitemap_leads(sitemaps: Iterable[str], url: str) -> list[Lead]:
    return [Lead(found, "sitemap") for one in sitemaps if (found := normalize(one, url))]


def listing_leads(body: bytes, content_type: str, url: str, clock: Clock) -> Iterator[Lead]:
    for listed in read_listing(body, content_type, url):
        target = normalize(listed.url, url)
        if target is None:
            continue
        changed = None
        if listed.changed and (found := find_date(listed.changed, clock)):
            when = found.when if found.when.tzinfo else found.when.replace(tzinfo=UTC)
            # A bare day lasts until its end.
            changed = when.timestamp() + (0 if found.has_time else 86399)
        yield Lead(target, listed.kind, changed, listed.published[:100])


def distinct(leads: Iterable[Lead]) -> Iterator[Lead]:
    seen: set[str] = set()
    for lead in leads:
        if lead.url not in seen:
            seen.add(lead.url)
            yield lead
