"""Sitemaps and feeds, which lead to pages and are no content themselves."""

from __future__ import annotations

import re
from collections.abc import Iterable

from streamspider.errors import PageError
from streamspider.model import Entry, Parsed, Request
from streamspider.parse.compression import gunzip_if_needed
from streamspider.parse.feeds import MAX_SITEMAP_BYTES, is_listing, read_listing
from streamspider.parse.urls import normalize
from streamspider.policy.listings import DECLARED, INDEXED, voucher_of, vouching, with_vouchers

_ADDRESS_FIRST = re.compile(rb"\W*https?://", re.IGNORECASE)
_PROSE_LINE = re.compile(rb"\n[ \t]*+(?!https?://)\S", re.IGNORECASE)
_PACKED_LISTING = re.compile(r"(sitemap.*|\.xml)\.gz($|\?)", re.IGNORECASE)


def sitemap_requests(addresses: Iterable[str], url: str) -> list[Request]:
    """For those that the robots.txt of this URL names."""
    found = filter(None, (normalize(address, url) for address in addresses))
    return [Request(one, high=True, context=vouching(DECLARED)) for one in found]


def listed_pages(
    entry: Entry, body: bytes, content_type: str, routes: bool = False
) -> Parsed | None:
    """None if this is not a listing. Raises PageError if it was named as one."""
    url = entry.request.url
    is_named = voucher_of(entry.request) in (DECLARED, INDEXED)
    if is_named or _PACKED_LISTING.search(url):
        body = gunzip_if_needed(body, MAX_SITEMAP_BYTES)
    if not is_listing(body):
        if is_named:
            raise PageError("it is named as a sitemap, but is none: its pages may be missed")
        return None
    if not is_named and _ADDRESS_FIRST.match(body) and _PROSE_LINE.search(body):
        return None  # a text that only begins with an address
    links, requests = [], []
    for one, voucher in with_vouchers(read_listing(body, content_type, url), entry, routes):
        if voucher:
            requests.append(Request(one.url, high=voucher == INDEXED, context=vouching(voucher)))
        else:
            links.append(one.url)
    return Parsed(low_links=links, requests=requests)
