"""Links to routes such as `#/guide`, which are pages of their own for a browser."""

from __future__ import annotations

import re

from turbohtml import Document

from streamspider.parse.hrefs import Resolver, is_numbered, resolve_href
from streamspider.parse.urls import with_route, without_route

DOCSIFY = 'script[src*="docsify"], #main.markdown-section'
_HEADING_ID = re.compile(r"(?<=[?&])id=[^&#]*&?")


def has_route(href: str) -> bool:
    return "#/" in href or "#!" in href


def without_heading(href: str) -> str:
    """On a docsify page, `#/guide?id=setup` is an anchor. Elsewhere `id` may well name a page."""
    address, mark, route = href.partition("#")
    return address + mark + _HEADING_ID.sub("", route)


class RouteResolver(Resolver):
    """Resolves the hrefs of one page, and keeps their routes."""

    def __init__(self, base: str, document: Document) -> None:
        super().__init__(base, document.encoding)
        self._is_docsify = document.select_one(DOCSIFY) is not None
        cached = self._known  # which has a link without its route
        self._known = lambda href: None if has_route(href) else cached(href)

    def url(self, href: str) -> str | None:
        url = resolve_href(without_route(href), self._base, self._encoding)
        return url and with_route(url, without_heading(href) if self._is_docsify else href)

    def _look_up(self, href: str) -> str:
        if not has_route(href):
            return super()._look_up(href)
        self._spend(len(href))
        if (target := self._targets.get(href)) is None:
            target = self._targets[href] = self.url(href) or ""
            self._spend(len(target))
            if is_numbered(target):
                self.numbered.add(target)
        return target
