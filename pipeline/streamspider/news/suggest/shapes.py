"""Group a site's addresses by their shape, so that a few pages can stand for all."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from streamspider.news.extract.addresses import looks_like_article
from streamspider.parse.urls import place_of

WORD, NUMBER = "[^/?]+", r"\d+"
_ENDING = re.compile(r"\.[a-z]{2,5}$")
# Fewer spellings than this in one place are separate kinds of page; more are sections or names.
_VARIED = 3


class Address(NamedTuple):
    url: str
    parts: tuple[str, ...]  # of the path, between its slashes
    tail: str  # a pattern for what follows them: `\.html$`, `/$` or `\.php\?id`

    @classmethod
    def of(cls, url: str) -> Address:
        path, _, query = place_of(url).partition("?")
        ending = found[0] if (found := _ENDING.search(path)) else "/" * path.endswith("/")
        tail = _escape(ending) + (rf"\?{_escape(query.partition('=')[0])}" if query else "$")
        return cls(url, tuple(path.removesuffix(ending).split("/")[1:]), tail)


def form_of(part: str) -> str:
    """A pattern for this part of a path, whatever its numbers."""
    is_slug = part.count("-") >= 3 and re.search("[a-z]", part)
    if is_slug or len(re.findall(NUMBER, part)) > 2 or "%" in part:
        return WORD
    return re.sub(NUMBER, r"\\d+", _escape(part))


def by_layout(urls: Iterable[str]) -> list[list[Address]]:
    """Those with as many parts, numbers in the same places, and the same tail. Largest first."""
    groups: dict[object, list[Address]] = defaultdict(list)
    for address in map(Address.of, urls):
        groups[tuple(part.isdigit() for part in address.parts), address.tail].append(address)
    return sorted(groups.values(), key=len, reverse=True)


def forms_by_place(group: list[Address]) -> list[list[str]]:
    places = zip(*(address.parts for address in group), strict=True)
    return [sorted(set(map(form_of, parts))) for parts in places]


def shapes(urls: Iterable[str]) -> list[list[str]]:
    """Groups that are probably one kind of page each, the largest first."""
    found: dict[object, list[str]] = defaultdict(list)
    urls = list(urls)
    for look in True, False:
        for group in by_layout(url for url in urls if looks_like_article(url) == look):
            varied = [len(forms) >= _VARIED for forms in forms_by_place(group)]
            for url, parts, tail in group:
                forms = zip(map(form_of, parts), varied, strict=True)
                found[look, tail, *(WORD if wide else form for form, wide in forms)].append(url)
    return sorted(found.values(), key=len, reverse=True)


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")
