"""What the sitemaps of a watch say of its pages."""

from __future__ import annotations

from streamspider.errors import PageError
from streamspider.parse.compression import gunzip_if_needed
from streamspider.parse.feeds import MAX_SITEMAP_BYTES, is_listing, read_listing
from streamspider.parse.urls import normalize
from streamspider.store.values import clean, short_hash

_LONGEST = 64


def lastmods_in(body: bytes, content_type: str, url: str) -> dict[int, str] | None:
    """By the hash of each page's URL. None if this is no sitemap or feed."""
    try:
        body = gunzip_if_needed(body, MAX_SITEMAP_BYTES)
        if not is_listing(body):
            return None
        return {
            short_hash(clean(target)): clean(one.changed[:_LONGEST])
            for one in read_listing(body, content_type, url)
            if one.kind == "page" and one.changed and (target := normalize(one.url, url))
        }
    except PageError:  # its spider may have wanted it as a file
        return None
