"""What sitemaps and feeds are allowed beyond other pages: another domain, and a larger body.

A request for which the site or the user has vouched carries a voucher in its context. That takes
this request and its redirects past the scope, and nothing else: the scope does not grow, so the
page's own links stay outside, and credentials and the address guard are as for any URL.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from streamspider.config.settings import TaskOptions
from streamspider.errors import PageError
from streamspider.model import Entry, HttpResponse, Json, Request
from streamspider.parse.compression import decode_body
from streamspider.parse.feeds import MAX_SITEMAP_BYTES, Listed, is_listing
from streamspider.parse.urls import domain_of, normalize, with_route

DECLARED = "declared"  # a sitemap that a seed's robots.txt names, or a feed that a seed names
INDEXED = "indexed"  # a sitemap that an index lists
SEEDED = "seeded"  # an entry of a listing that is a seed
CONTINUED = "continued"  # the next part of a page, which carries the parts before it
CHOSEN = "chosen"  # a file that a user's spider has asked for, only to keep it
OFFSITE = "offsite"  # what a user's spider wants to read, wherever it is

_KEY = "@voucher"
_DEFAULT_MAX_BODY = TaskOptions().max_body
_LIKE_A_SITEMAP = re.compile(r"sitemap|\.xml(?:$|\?)", re.IGNORECASE)


def vouching(voucher: str) -> Json:
    """What to put in a request's context. An empty voucher adds nothing."""
    return {_KEY: voucher} if voucher else {}


def voucher_of(request: Request) -> str:
    return str(request.context.get(_KEY, "")) if request.context else ""


def with_vouchers(
    entries: Iterable[Listed], listing: Entry, routes: bool = False
) -> Iterator[tuple[Listed, str]]:
    """A listing's entries that can be crawled, normalised, each with its voucher or ""."""
    url = listing.request.url
    home = domain_of(url)
    usable: Iterable[Listed] = (
        one._replace(url=with_route(target, one.url) if routes else target)
        for one in entries
        if (target := normalize(one.url, url))
    )
    hosted_apart = False
    if listing.seed:
        usable = list(usable)
        hosted_apart = all(domain_of(one.url) != home for one in usable)
    # Only the first index may change domains, or a chain of them could lead anywhere.
    is_first = listing.seed or voucher_of(listing.request) == DECLARED
    for one in usable:
        if one.kind == "sitemap":
            yield one, INDEXED if is_first or domain_of(one.url) == home else ""
        else:
            yield one, SEEDED if listing.seed and (one.kind == "story" or hosted_apart) else ""


def body_limit(request: Request, max_body: int) -> int:
    """The most to download. A limit that the user has set holds for sitemaps too."""
    if max_body == _DEFAULT_MAX_BODY and (
        voucher_of(request) in (DECLARED, INDEXED) or _LIKE_A_SITEMAP.search(request.url)
    ):
        return max(max_body, MAX_SITEMAP_BYTES)
    return max_body


def body_of(request: Request, response: HttpResponse, max_body: int) -> bytes:
    """Decoded. Raises PageError if it is too large for what it turns out to be."""
    body = decode_body(response.raw, response.content_encoding, body_limit(request, max_body))
    if len(body) > max_body and not is_listing(body):
        raise PageError(f"the body is larger than {max_body:,} bytes")
    return body
