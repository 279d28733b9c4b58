"""What an address suggests about its page, before it is fetched."""

from __future__ import annotations

import re

from streamspider.parse.urls import place_of

_HOME = re.compile(r"/(?:(?:index|default|home)\.\w+)?$")
_LIST = re.compile(
    r"/(?:tags?|topics?|category|categories|authors?|search|lists?|column|channel)(?:[/_?.]|$)"
    r"|/page/\d|/(?:index|list|node|default)[_-]\d+\.\w+$|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$"
    r"|/index\d\d?\d?\.\w+$|/archives?(?:\.\w+|/)?$",
    re.IGNORECASE,
)
_SLUG = re.compile(r"-[^/?&-]+-[^/?&-]+-[^/?&-]|(?<!\d)\d{5}")
_NUMBERED = re.compile(
    r"\d{4}|/(?=[a-z]{0,20}\d)[a-z\d]{10}|/(?:news|articles?|story|stories|posts?|a|p|n)/[^?]{0,200}\d"
    r"|[?&](?:[a-z]{0,20}_?id|p)=\d",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(
    r"(?:(_|[?&](?:page|pg|pn|p|pageno)=|/page/?)|-p?|/(?=\d+/?$))\d\d?(?=(?:\.\w+|/)?$)",
    re.IGNORECASE,
)
# Without `-2` and `?p=2`, which also number different stories.
_SURE_PAGE_NUMBER = re.compile(
    r"(?:/page/|/|_|[?&](?:page|pg|pageno)=)(\d\d?)(?=(?:\.\w+|/)?$)", re.IGNORECASE
)


def page_number(url: str, first: str) -> int | None:
    """Its number, if the address is that of a further page of `first`."""
    number = _SURE_PAGE_NUMBER.search(url)
    if not number:
        return None
    stem = (url[: number.start()] + url[number.end() :]).rstrip("/")
    return int(number[1]) if stem == re.sub("[?&]page=1$", "", first).rstrip("/") else None


def is_home(url: str) -> bool:
    return bool(_HOME.match(place_of(url)))


def looks_like_list(url: str) -> bool:
    path = place_of(url)
    listed = _LIST.search(path)
    return bool(_HOME.match(path) or (listed and not _SLUG.search(path, listed.end())))


def looks_like_article(url: str) -> bool:
    path = place_of(url)
    return bool(_NUMBERED.search(path) or _SLUG.search(path)) and not looks_like_list(url)


def first_pages_of(url: str) -> list[str]:
    """Where page 1 would be, if the address ends in a number as `story_2.html` does."""
    number = _PAGE_NUMBER.search(url, url.find("/", 8))
    if not number:
        return []
    start, end = url[: number.start()], url[number.end() :]
    candidates = [start + end, f"{start}{number[1]}1{end}"] if number[1] else [start + end]
    return [candidate for candidate in candidates if candidate != url]
