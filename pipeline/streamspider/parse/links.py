"""The links of a page, as a browser resolves them."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple, cast
from urllib.parse import quote

from turbohtml import Document, Element, Namespace, XPath

from streamspider.errors import PageError
from streamspider.model import Headers
from streamspider.parse.robots import agent_name, says_nofollow
from streamspider.parse.urls import MAX_URL_LENGTH, normalize, redirect_target, resolve

MAX_LINK_CHARACTERS = 40_000_000  # of one page; a long <base> multiplies them
_CACHE_BYTES = 16 * 2**20
_ENTRY_BYTES = 200  # beside its two strings
# Anchors can nest, so reading the text of each could cost far more than the page's size.
_TEXT_BUDGET = 2_000_000
# A page with more visible text than this is worth keeping, whatever its meta refresh says.
_EMPTY_PAGE_CHARACTERS = 300

_PAGE_IN_URL = re.compile(
    r"[?&](?:paged?|pg|pn|(?:cur|current)_?page|page_?(?:no|num|number|index))=\d+(?:&|$)"
    r"|/page[/_-]?\d+(?:\.s?html?|/)?(?:\?|$)|/index_\d{1,4}\.s?html?$",
    re.IGNORECASE,
)
_NEXT_WORDS = frozenset(
    {"next", "next page", "older", "older posts", "older entries", "more results", "load more"}
    | {"下一页", "下页", "后一页", "后页", "下一頁", "下頁", "後一頁", "加载更多"}
)
# One search of all labels for these spares most pages a look at each anchor.
_NEXT_HINTS = ("next", "older", "more results", "load more", "页", "頁", "加载")
_LABELS = XPath("/descendant::a/descendant::text()")
_DECORATION = " \t\r\n\xa0\u3000>»›→[]【】"
_ROOT_RELATIVE = re.compile(r"/(?![/\\\t\r\n])")
_ABSOLUTE = ("http://", "https://")
_NEVER_PAGES = ("#", "javascript:", "mailto:", "tel:", "data:")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# Where Python's codec of the same name is missing, or smaller than a browser's.
_CODECS = {
    "GBK": "gb18030",
    "Big5": "cp950",
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "ISO-8859-8-I": "iso8859-8",
}
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*+(?:url\s*=\s*+)?+["']?([^"']+)""", re.IGNORECASE)


class Links(NamedTuple):
    high: list[str]  # pagination
    low: list[str]
    refresh_to: str | None


class _Resolved(dict[str, tuple[str, bool]]):
    """Maps an href to its URL or path, and to whether that looks like pagination.

    Most links repeat a site's navigation. An absolute href means the same on every page, and one
    that starts with "/" gives the same path on every origin, so one cache serves the whole
    process, however many sites and tasks it has.
    """

    size = 0

    def resolve(self, href: str, base: str, encoding: str | None) -> tuple[str, bool]:
        if not href or href.startswith(_NEVER_PAGES):
            return "", False
        rooted = _ROOT_RELATIVE.match(href)
        target = resolve_href(href, "http://a/" if rooted else base, encoding) or ""
        if rooted:
            target = target.removeprefix("http://a")
        result = target, _PAGE_IN_URL.search(target) is not None
        if (rooted or href.startswith(_ABSOLUTE)) and (href.isascii() or "?" not in href):
            self.size += len(href) + len(target) + _ENTRY_BYTES
            if self.size > _CACHE_BYTES:
                self.clear()
                self.size = 0
            else:
                self[href] = result
        return result


_resolved = _Resolved()


class LinkFinder:
    def __init__(self, user_agent: str = "streamspider") -> None:
        self._agent = agent_name(user_agent)

    def find(self, document: Document, url: str, headers: Headers = ()) -> Links:
        base = base_of(document, url)
        inert = _inert_elements(document)
        refresh_to = _refresh_target(document, url, base, headers)
        if self._forbids_following(document, headers, inert):
            return Links([], [], refresh_to)
        hrefs, next_hrefs = _hrefs(document, inert)
        if len(base) * len(hrefs) > MAX_LINK_CHARACTERS:
            raise _too_many_links()
        root = base[: base.index("/", 8)]
        room = MAX_URL_LENGTH - len(root)
        known, encoding = _resolved.get, document.encoding
        high: dict[str, None] = {}
        low: dict[str, None] = {}
        for href in hrefs:
            target, is_page = known(href) or _resolved.resolve(href, base, encoding)
            if not target:
                continue
            if target[0] == "/":
                if len(target) > room:
                    continue
                target = root + target
            (high if is_page or href in next_hrefs else low)[target] = None
        for target in high:
            low.pop(target, None)
        return Links(list(high), list(low), refresh_to)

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
            return resolve(base.attr("href") or "", url) or url
    return url


def resolve_href(href: str, base: str, encoding: str | None) -> str | None:
    """Like `normalize`, but a query is sent in the page's own encoding, as browsers do."""
    if encoding and not href.isascii() and not encoding.startswith("UTF-"):
        path, mark, query = href[: 4 * MAX_URL_LENGTH].partition("#")[0].partition("?")
        href = path + mark + _NON_ASCII.sub(lambda match: _escape(match[0], encoding), query)
    return normalize(href, base)


def _escape(character: str, encoding: str) -> str:
    try:
        codec = codecs.lookup(_CODECS.get(encoding, encoding)).name
    except LookupError:
        codec = "utf-8"
    return quote(character.encode(codec, "xmlcharrefreplace"), safe="")


def _inert_elements(document: Document) -> set[Element]:
    """What lies in templates, which a browser neither shows nor follows."""
    inert: set[Element] = set()
    for template in document.select("template"):
        if template not in inert and template.attr("shadowrootmode") is None:
            inert.update(template.iter_elements())
    return inert


def _hrefs(document: Document, inert: set[Element]) -> tuple[dict[str, None], set[str]]:
    """The distinct hrefs to follow, and those of them that are marked as the next page."""
    anchors = document.select("a[href]") + document.select("area[href]")
    skipped = set(inert)
    next_hrefs: set[str] = set()
    for tag in ("a", "area", "link"):
        skipped.update(document.select(f'{tag}[rel*="nofollow" i]'))
        anchors += (marked := document.select(f'{tag}[rel~="next" i][href]'))
        next_hrefs.update(_distinct_hrefs(marked))
    if skipped:
        anchors = [anchor for anchor in anchors if anchor not in skipped]
    hrefs = _distinct_hrefs(anchors)
    next_hrefs.update(_labelled_next(document, anchors))
    for frame in document.select("frame[src]") + document.select("iframe[src]"):
        if frame not in inert:
            hrefs[frame.attr("src") or ""] = None
    return hrefs, next_hrefs


def _distinct_hrefs(elements: list[Element]) -> dict[str, None]:
    hrefs: dict[str, None] = {}
    budget = MAX_LINK_CHARACTERS  # the parser repeats an unclosed anchor in each later paragraph
    for element in elements:
        hrefs[href := element.attr("href") or ""] = None
        if (budget := budget - len(href)) < 0:
            raise _too_many_links()
    return hrefs


def _too_many_links() -> PageError:
    return PageError(f"the page's links add up to more than {MAX_LINK_CHARACTERS:,} characters")


def _labelled_next(document: Document, anchors: list[Element]) -> Iterator[str]:
    labels = "".join(cast("list[str]", _LABELS(document))).lower()
    if not any(hint in labels for hint in _NEXT_HINTS):
        return
    budget = _TEXT_BUDGET
    for anchor in anchors:
        text = anchor.text
        if text.strip(_DECORATION).lower() in _NEXT_WORDS:
            yield anchor.attr("href") or ""
        if (budget := budget - len(text)) < 0:
            return


def _refresh_target(document: Document, url: str, base: str, headers: Headers) -> str | None:
    target = None
    for name, value in headers:
        if name == "refresh" and (found := _REFRESH.match(value)):
            target = redirect_target(found[1], url)
    meta = document.select_one('meta[http-equiv="refresh" i][content]')
    match = meta and not meta.closest("template") and _REFRESH.match(meta.attr("content") or "")
    if match and not target:
        target = normalize(match[1], base, keep_session=True)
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
