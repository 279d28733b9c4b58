"""What `--download` allows the files of a crawled page: any host, and one step past the depth.

Such a request shares its seen key with a plain link to the same URL, so each is fetched once.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from streamspider.model import Entry, Request
from streamspider.parse.media_types import is_among, type_of_url
from streamspider.policy.listings import CHOSEN, voucher_of, vouching

EMBEDDED = "embedded"  # a file that a page shows, plays or loads
LINKED = "linked"  # a file that a page links to
FILE_VOUCHERS = (EMBEDDED, LINKED, CHOSEN)

_PAGE_TYPES = ("text/html", "application/xhtml+xml")


def is_file_request(request: Request) -> bool:
    return voucher_of(request) in FILE_VOUCHERS


def is_wanted(media_type: str, wanted: Iterable[str]) -> bool:
    """A web page is never a file, even under `*/*`."""
    return bool(media_type) and media_type not in _PAGE_TYPES and is_among(media_type, wanted)


def vouched_if_file(target: Entry, wanted: Iterable[str]) -> Entry:
    """For a link such as `/download/7`, whose redirect shows that it leads to a file."""
    request = target.request
    if target.seed or request.context or not is_wanted(type_of_url(request.url), wanted):
        return target
    return replace(target, request=replace(request, context=vouching(LINKED)))


def may_be_page(entry: Entry) -> bool:
    """Whether a file's URL could be a page's too, as `/wiki/File:Tea.jpg` is."""
    voucher = voucher_of(entry.request)
    return voucher == LINKED or (
        voucher == EMBEDDED and type_of_url(entry.request.url) in ("", *_PAGE_TYPES)
    )


def as_link(entry: Entry) -> Entry:
    return replace(entry, request=replace(entry.request, context={}))
