"""The files that a page shows, plays or loads, and those that its links call files."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Document, Element

from streamspider.parse.hrefs import Resolver
from streamspider.parse.links import base_of, inert_elements
from streamspider.parse.media_types import bare_type

ANY_TYPE = "*/*"

_IMAGE = "image/*"
_KINDS = {"img": _IMAGE, "amp-img": _IMAGE, "picture": _IMAGE}
_KINDS |= {"video": "video/*", "audio": "audio/*"}
_LAZY = (
    *("data-src", "data-original", "data-lazy-src", "data-lazy", "data-original-src"),
    *("data-actualsrc", "data-echo", "data-full-src", "data-large_image", "data-zoom-image"),
)
_SETS = ("srcset", "data-srcset", "data-lazy-srcset", "data-original-set")
_BACKGROUNDS = ("data-bg", "data-background", "data-background-image")
# A selector, the attribute with the address, and what such a file is.
_PLACES = (
    ("video[poster]", "poster", _IMAGE),
    ('input[type="image" i]', "src", _IMAGE),
    ("svg image", "href", _IMAGE),
    ("svg image", "xlink:href", _IMAGE),
    ('meta[property="og:image"], meta[name="twitter:image"]', "content", _IMAGE),
    ("track[src]", "src", "text/vtt"),
    ('link[rel~="stylesheet" i]', "href", "text/css"),
    ("script[src]", "src", "*/javascript"),
    ("embed[src]", "src", ANY_TYPE),
    ("object[data]", "data", ANY_TYPE),
)
# An address may hold commas, so only one at its end or after its size parts two candidates.
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|[^,]*+)")
_CSS_URL = re.compile(r"""url\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^()\s]*+))""", re.IGNORECASE)
_NO_ADDRESS = re.compile(r"\{\{|\$\{|^(?:true|false|null|undefined|\d+)$")


def embedded_files(document: Document, url: str) -> dict[str, str]:
    """Each one's URL, with a pattern for the types that its place on the page allows."""
    inert = inert_elements(document)
    hrefs: dict[str, list[str]] = defaultdict(list)
    for element, href, kind in _references(document):
        if href and element not in inert and not _NO_ADDRESS.search(href):
            hrefs[kind].append(href.strip())
    resolver = Resolver(base_of(document, url), document.encoding)
    found = {one: kind for kind, some in hrefs.items() for one in resolver.urls(some)}
    found.pop(url, None)
    return found


def marked_files(document: Document, url: str) -> dict[str, str]:
    """The same for links with a `download` or a `type` attribute."""
    resolver = Resolver(base_of(document, url), document.encoding)
    return {
        one: bare_type(link.attr("type") or "") or ANY_TYPE
        for link in document.select('a[download], a[type*="/"]')
        for one in resolver.urls([link.attr("href")])
    }


def _references(document: Document) -> Iterator[tuple[Element, str | None, str]]:
    for element in document.select("img, amp-img, video, audio, source"):
        holder = element.parent if element.tag == "source" else element
        kind = _KINDS.get(holder.tag) if isinstance(holder, Element) else None
        if kind:
            yield from ((element, href, kind) for href in _sources(element))
    for selector, attribute, kind in _PLACES:
        yield from ((one, one.attr(attribute), kind) for one in document.select(selector))
    for element in document.select('[style*="url(" i]'):
        for found in _CSS_URL.finditer(element.attr("style") or ""):
            yield element, found[1] or found[2] or found[3], _IMAGE
    for attribute in _BACKGROUNDS:
        for element in document.select(f'[{attribute}*="/"]:not([{attribute}*="("])'):
            yield element, element.attr(attribute), _IMAGE


def _sources(element: Element) -> Iterator[str | None]:
    yield from map(element.attr, _LAZY)
    for attribute in _SETS:
        yield from (one.rstrip(",") for one in _CANDIDATE.findall(element.attr(attribute) or ""))
    is_counter = element.attr("width") in ("0", "1") and element.attr("height") in ("0", "1")
    if not is_counter:
        yield element.attr("src")
