"""Group a site's addresses by their shape, and write a pattern for each group."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from streamspider.news.extract.addresses import looks_like_article
from streamspider.parse.urls import place_of

_WORD = "[^/]+"
_ENDING = re.compile(r"\.[a-z]{2,5}$")
# Fewer spellings than this in one place are separate kinds of page; more are sections or names.
_VARIED = 3


def shapes(urls: Iterable[str]) -> dict[str, list[str]]:
    """Pattern to addresses, the largest group first."""
    groups: dict[tuple[object, ...], list[tuple[str, list[str]]]] = defaultdict(list)
    for url in urls:
        path, _, query = place_of(url).partition("?")
        ending = found[0] if (found := _ENDING.search(path)) else "/" * path.endswith("/")
        parts = [_part(part) for part in path.removesuffix(ending).split("/")[1:]]
        tail = re.escape(ending) + (rf"\?{_escape(query.partition('=')[0])}" if query else "$")
        numeric = tuple(part == r"\d+" for part in parts)
        groups[looks_like_article(url), numeric, tail].append((url, parts))
    patterns: dict[str, list[str]] = defaultdict(list)
    for (*_, tail_of_group), members in groups.items():
        varied = [
            len(set(place)) >= _VARIED for place in zip(*(p for _, p in members), strict=True)
        ]
        for url, parts in members:
            parts = [_WORD if wide else part for part, wide in zip(parts, varied, strict=True)]
            anchor = "" if parts and parts[0][:1].isalpha() else "//[^/]+"
            patterns[anchor + "".join(f"/{part}" for part in parts) + str(tail_of_group)].append(
                url
            )
    return dict(sorted(patterns.items(), key=lambda group: -len(group[1])))


def _part(part: str) -> str:
    if part.count("-") >= 3 and re.search("[a-z]", part):
        return "[^/]+-[^/]+-[^/]+"
    if len(re.findall(r"\d+", part)) > 2 or "%" in part:
        return _WORD
    return re.sub(r"\d+", r"\\d+", _escape(part))


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")
