"""The links of a page that a crawler should follow."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from turbohtml import Document, Element, Namespace

from streamspider.errors import PageError
from streamspider.model import Headers
from streamspider.parse.hrefs import Resolver
from streamspider.parse.robots import agent_name, says_nofollow
from streamspider.parse.routes import RouteResolver
from streamspider.parse.urls import normalize, redirect_target, resolve, with_route, without_route

# A page with more visible text than this is worth keeping, whatever its meta refresh says.
_EMPTY_PAGE_CHARACTERS = 300

_NEXT_WORDS = frozenset(
    {"next", "next page", "older", "older posts", "older entries", "more results", "load more"}
    | {"下一页", "下页", "后一页", "后页", "下一頁", "下頁", "後一頁", "加载更多"}
)
_DECORATION = " \t\r\n\xa0\u3000>»›→[]【】"
# Finds such a label among all of a page's, each after a NUL.
_INITIALS = "".join(sorted({word[0] + word[0].upper() for word in _NEXT_WORDS}))
_ANY_NEXT = re.compile(
    f"\0[{re.escape(_DECORATION)}]*+(?=[{_INITIALS}])(?i:{'|'.join(sorted(_NEXT_WORDS))})"
)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*+(?:url\s*=\s*+)?+["']?([^"']+)""", re.IGNORECASE)


class Links(NamedTuple):
    high: list[str]  # pagination
    low: list[str]
    refresh_to: str | None
    nofollow: Sequence[str] = ()  # those that the page asks crawlers not to follow


class LinkFinder:
    def __init__(self, user_agent: str = "streamspider", routes: bool = False) -> None:
        self._agent, self.routes = agent_name(user_agent), routes

    def find(self, document: Document, url: str, headers: Headers = ()) -> Links:
        base = base_of(document, url)
        inert = inert_elements(document)
        refresh_to = _refresh_target(document, url, base, headers, self.routes)
        anchors, to_next, marked = _anchors(document, inert)
        frames = document.select("frame[src]") + document.select("iframe[src]")
        frames = [frame for frame in frames if frame not in inert]
        resolver = (
            RouteResolver(base, document) if self.routes else Resolver(base, document.encoding)
        )
        hrefs = chain(_values(anchors, "href"), _values(frames, "src"))
        if self._forbids_following(document, headers, inert):
            held_back = _held_back(resolver, chain(hrefs, _values(marked, "href")))
            return Links([], [], refresh_to, held_back)
        urls = resolver.urls(hrefs)
        paging = resolver.numbered.union(resolver.urls(_values(to_next, "href")) if to_next else ())
        nofollow = _held_back(resolver, _values(marked, "href")) if marked else ()
        if not paging:
            return Links([], list(urls), refresh_to, nofollow)
        high = [url for url in urls if url in paging]
        return Links(high, [url for url in urls if url not in paging], refresh_to, nofollow)

    def _forbids_following(self, document: Document, headers: Headers, inert: set[Element]) -> bool:
        values = [value for name, value in headers if name == "x-robots-tag"]
        for meta in document.select("meta[name]"):
            name = (meta.attr("name") or "").strip().lower()
            if name in ("robots", self._agent) and meta not in inert:
                values.append(meta.attr("content") or "")
        return any(says_nofollow(value, self._agent) for value in values)


def base_of(document: Document, url: str) -> str:
    """The address against which the page's links are resolved."""
    for base in document.select("base[href]"):
        if not base.closest("template, svg, math"):
            return resolve(base.attr("href") or "", url) or without_route(url)
    return without_route(url)


def inert_elements(document: Document) -> set[Element]:
    """What lies in templates, which a browser neither shows nor follows."""
    inert: set[Element] = set()
    for template in document.select("template"):
        if template not in inert and template.attr("shadowrootmode") is None:
            inert.update(template.iter_elements())
    return inert


def _values(elements: list[Element], name: str) -> Iterator[str | None]:
    """Lazily, since a small page can repeat one huge value many times."""
    return map(Element.attr, elements, repeat(name))


def _held_back(resolver: Resolver, hrefs: Iterator[str | None]) -> list[str]:
    try:
        return list(resolver.urls(hrefs))
    except PageError:  # too many, but links that are not followed must not fail their page
        return []


def _anchors(
    document: Document, inert: set[Element]
) -> tuple[list[Element], list[Element], list[Element]]:
    """The elements to follow, those that lead to the next page, and those marked nofollow."""
    anchors = document.select("a[href]")
    to_next = _labelled_next(document, anchors)
    areas = document.select("area[href]")
    anchors += areas
    nofollow: list[Element] = []
    for tag in ("a", "area", "link") if areas else ("a", "link"):
        if document.select_one(f"{tag}[rel]"):
            nofollow += document.select(f'{tag}[rel*="nofollow" i]')
            anchors += (marked := document.select(f'{tag}[rel~="next" i][href]'))
            to_next += marked
    if skipped := inert.union(nofollow):
        anchors = [anchor for anchor in anchors if anchor not in skipped]
    return anchors, to_next, [one for one in nofollow if one not in inert]


def _labelled_next(document: Document, anchors: list[Element]) -> list[Element]:
    if document.select_one("a a"):
        # Reading each of many nested anchors would cost far more than the page's size.
        anchors = document.select("a[href]:not(a a)")
    labels = [one.text for one in anchors]
    if not _ANY_NEXT.search("\0".join(["", *labels])):
        return []
    pairs = zip(anchors, labels, strict=True)
    return [one for one, label in pairs if label.strip(_DECORATION).lower() in _NEXT_WORDS]


def _refresh_target(
    document: Document, url: str, base: str, headers: Headers, routes: bool
) -> str | None:
    target, written = None, ""
    for name, value in headers:
        if name == "refresh" and (found := _REFRESH.match(value)):
            target = redirect_target(written := found[1], url)
    meta = document.select_one('meta[http-equiv="refresh" i][content]')
    match = meta and not meta.closest("template") and _REFRESH.match(meta.attr("content") or "")
    if match and not target:
        target = normalize(written := match[1], base, keep_session=True)
    if target and routes:
        target = with_route(target, written)
    return target if target and target != url and _is_empty(document) else None


def _is_empty(document: Document) -> bool:
    body = document.select_one("body")
    if body is None or len(body.select("a[href]")) > 3:
        return False
    visible = len("".join(body.text.split()))
    for hidden in body.select("script, style"):
        if hidden.namespace is Namespace.HTML:  # those of SVG can nest
            visible -= len("".join(hidden.text.split()))
    return visible <= _EMPTY_PAGE_CHARACTERS
