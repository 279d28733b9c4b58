"""Counts the links of a list that look like articles, but that the rules take for none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from streamspider.news.extract.addresses import looks_like_article
from streamspider.news.rules.health import START_PAGES, STRAYS
from streamspider.news.spider.links import Lead
from streamspider.news.spider.roles import Role
from streamspider.parse.domains import top_domain
from streamspider.parse.urls import host_of, place_of

_MOST_SHAPES = 30
_FOLDER = re.compile(r"/[^/?]{1,40}/")


def stray_counts(url: str, leads: Iterable[Lead], role: Callable[[str], Role]) -> dict[str, int]:
    """By the first folder of their addresses."""
    domain = top_domain(host_of(url))
    strays = {
        lead.url
        for lead in leads
        if lead.kind in ("link", "story")
        and role(lead.url) in (Role.UNMATCHED, Role.LIST)
        and (lead.kind == "story" or looks_like_article(lead.url))
        and top_domain(host_of(lead.url)) == domain
    }
    shapes = Counter(STRAYS + _shape(one) for one in sorted(strays))
    return {START_PAGES: 1, **dict(shapes.most_common(_MOST_SHAPES))}


def _shape(url: str) -> str:
    folder = _FOLDER.match(place_of(url))
    return re.sub(r"\d+", "N", folder[0]) if folder else "/"
