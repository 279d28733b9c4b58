"""Sitemaps, sitemap indexes, and RSS, Atom and JSON feeds. XML is read as a stream."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import orjson

from streamspider.errors import PageError
from streamspider.parse.html import decode_text
from streamspider.parse.urls import resolve

MAX_LISTED = 200_000  # four times what the sitemap protocol allows
MAX_SITEMAP_BYTES = 64 * 2**20  # unpacked; the protocol allows 50 MB
MAX_JSON_FEED = 10_000_000  # it is read whole

_ROOTS = (b"urlset", b"sitemapindex", b"rss", b"feed", b"rdf")
_PARENTS = ("urlset", "sitemapindex", "channel", "rss", "rdf", "feed")
_FIRST_TAG = re.compile(rb"<!--.*?(?:-->|\Z)|<(?:\w+:)?(\w+)", re.DOTALL)
_ADDRESS_FIRST = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*https?://", re.IGNORECASE)
_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w-]+)")
_PROLOG = re.compile(r"<!--.*?(?:-->|\Z)|(<[A-Za-z])", re.DOTALL)
# Escaping every other "&" saves `?a=1&b=2` from the parser's repair, and disarms entities.
_BARE_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(&)(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});)",
    re.DOTALL,
)
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_JSON_VERSION = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')
_FILE = re.compile(r"\.(?:pdf|epub|docx?|mp[34]|m4a|jpe?g|png|zip)(?:$|[?#])", re.IGNORECASE)
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_CHUNK = 1 << 16


class Listed(NamedTuple):
    """`url` and the dates are as written, but for `xml:base`."""

    url: str
    kind: Literal["page", "story", "sitemap"]  # a story is a feed's entry, or a published page
    changed: str = ""
    published: str = ""


def is_listing(body: bytes) -> bool:
    """Goes by the content, since servers label these files in every way."""
    start = body[:16384].replace(b"\0", b"")
    if _ADDRESS_FIRST.match(start):
        return True
    if _JSON_START.match(start):
        return _JSON_VERSION.search(body) is not None
    root = next((tag[1] for tag in _FIRST_TAG.finditer(start) if tag[1]), b"")
    return root.lower() in _ROOTS


def read_listing(body: bytes, content_type: str = "", url: str = "") -> Iterator[Listed]:
    """`url` is the listing's own address, which a relative `xml:base` needs."""
    if "charset" not in content_type.lower():
        declared = _ENCODING.search(body, 0, 1024)
        content_type = f"charset={declared[1].decode() if declared else 'utf-8'}"
    text = decode_text(body, content_type)
    if _ADDRESS_FIRST.match(body[:16384].replace(b"\0", b"")):
        entries = (Listed(line[0].strip(), "page") for line in re.finditer(r"\S[^\r\n]*", text))
    elif _JSON_START.match(body, 0, 16384):
        entries = (entry for entry in _json_entries(text) if entry.url)
    else:
        entries = (entry for element in _elements(text) if (entry := _entry(element, url)).url)
    return islice(entries, MAX_LISTED)


def _elements(text: str) -> Iterator[Any]:
    from lxml import etree

    text = _BARE_AMPERSAND.sub(lambda match: "&amp;" if match[1] else match[0], text)
    start = next((tag.start() for tag in _PROLOG.finditer(text) if tag[1]), len(text))
    parser = etree.XMLPullParser(
        tag=("{*}url", "{*}sitemap", "{*}item", "{*}entry"),
        recover=True,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    for offset in range(start, len(text), _CHUNK):
        parser.feed(text[offset : offset + _CHUNK].replace("\0", "").encode(errors="replace"))
        for _, element in parser.read_events():
            parent = element.getparent()
            if parent is not None and _name(parent) in _PARENTS:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del parent[0]


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def _entry(element: Any, url: str) -> Listed:
    values: dict[str, str] = {}
    links: list[tuple[int, str, Any]] = []
    for child in element:
        name, text = _name(child), (child.text or "").strip()
        if name in ("link", "guid"):
            if link := _link(child, name, text):
                links.append((*link, child))
        elif text:
            values.setdefault(name, text)
        elif name != "video":  # a sitemap's extension dates the page, but this one its video
            for date in (one.text for one in child if _name(one) == "publication_date"):
                values.setdefault("published", (date or "").strip())
    published = values.get("published") or values.get("pubdate") or values.get("date", "")
    changed = published or values.get("lastmod") or values.get("updated", "")
    match _name(element):
        case "sitemap":
            return Listed(values.get("loc") or (element.text or "").strip(), "sitemap", changed)
        case "url":
            kind: Literal["story", "page"] = "story" if published else "page"
            return Listed(values.get("loc", ""), kind, changed, published)
    if not links:
        return Listed(element.get(_ABOUT, ""), "story", changed, published)
    _, href, holder = min(links, key=itemgetter(0))
    return Listed(_against_base(href, holder, url), "story", changed, published)


def _link(element: Any, name: str, text: str) -> tuple[int, str] | None:
    """The address that it gives for the entry, after its rank: the lowest is taken."""
    if name == "guid":
        claims = (value for key, value in element.items() if key.lower() == "ispermalink")
        is_link = next(claims, "").strip().lower() != "false"
        return (3, text) if is_link and text.startswith(("http://", "https://", "/")) else None
    href = text or element.get("href", "").strip()
    if not href or element.get("rel", "").rpartition("/")[2].lower() not in ("", "alternate"):
        return None
    if media_type := element.get("type", "").lower():
        return 0 if "html" in media_type else 4, href
    return 2 if _FILE.search(href) else 0, href


def _against_base(href: str, element: Any, url: str) -> str:
    bases = [base for one in (element, *element.iterancestors()) if (base := one.get(_BASE))]
    if not bases:
        return href
    for base in reversed(bases):
        url = resolve(base, url) or url
    return resolve(href, url) or href


def _json_entries(text: str) -> Iterator[Listed]:
    if len(text) > MAX_JSON_FEED:
        raise PageError(f"the JSON Feed is longer than {MAX_JSON_FEED:,} characters")
    try:
        items = orjson.loads(text).get("items")
    except orjson.JSONDecodeError as error:
        raise PageError(f"the JSON Feed is not valid JSON: {error}") from None
    for item in items if isinstance(items, list) else ():
        if isinstance(item, dict):
            texts = {key: value.strip() for key, value in item.items() if isinstance(value, str)}
            named = texts.get("id", "")
            href = texts.get("url") or (named if named.startswith(("http://", "https://")) else "")
            published = texts.get("date_published", "")
            changed = published or texts.get("date_modified", "")
            yield Listed(href or texts.get("external_url", ""), "story", changed, published)
