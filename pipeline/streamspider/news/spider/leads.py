"""The links that pages, feeds and sitemaps offer to the news spider."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC

from turbohtml import Document

from streamspider.model import Entry
from streamspider.news.extract.dates import Clock, find_date
from streamspider.news.spider.links import Lead
from streamspider.parse.feeds import read_listing
from streamspider.parse.links import Links, base_of
from streamspider.parse.urls import host_of, normalize
from streamspider.policy.listings import DECLARED, with_vouchers

_FEEDS = (
    "link[rel~=alternate i][href]"
    ':is([type*="rss+xml" i], [type*="atom+xml" i], [type*="feed+json" i])'
)
_MOST_FEEDS = 10


def page_leads(links: Links) -> list[Lead]:
    return [Lead(url, "next") for url in links.high] + [Lead(url) for url in links.low]


def feed_leads(document: Document, url: str, is_seed: bool) -> list[Lead]:
    hrefs = (link.attr("href") or "" for link in document.select(_FEEDS)[:_MOST_FEEDS])
    feeds = (normalize(href, base_of(document, url)) for href in hrefs if "comment" not in href)
    return [
        Lead(feed, "feed", voucher=DECLARED if is_seed and host_of(feed) != host_of(url) else "")
        for feed in feeds
        if feed
    ]


def sitemap_leads(sitemaps: Iterable[str], url: str) -> list[Lead]:
    found = (normalize(one, url) for one in sitemaps)
    return [Lead(one, "sitemap", voucher=DECLARED) for one in found if one]


def listing_leads(
    body: bytes, content_type: str, entry: Entry, clock: Clock, routes: bool = False
) -> Iterator[Lead]:
    entries = read_listing(body, content_type, entry.request.url)
    for listed, voucher in with_vouchers(entries, entry, routes):
        changed = None
        if listed.changed and (found := find_date(listed.changed, clock)):
            when = found.when if found.when.tzinfo else found.when.replace(tzinfo=UTC)
            # A bare day lasts until its end.
            changed = when.timestamp() + (0 if found.has_time else 86399)
        yield Lead(listed.url, listed.kind, changed, listed.published[:100], voucher)


def distinct(leads: Iterable[Lead]) -> Iterator[Lead]:
    seen: set[str] = set()
    for lead in leads:
        if lead.url not in seen:
            seen.add(lead.url)
            yield lead
