"""Sitemaps, sitemap indexes, and RSS and Atom feeds, read as a stream."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from streamspider.parse.html import decode_text

MAX_LISTED = 200_000  # four times what the sitemap protocol allows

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
_CHUNK = 1 << 16


class Listed(NamedTuple):
    """`url` and the dates are as written."""

    url: str
    kind: Literal["page", "story", "sitemap"]  # a story is an entry of a feed or news sitemap
    changed: str = ""
    published: str = ""


def is_listing(body: bytes) -> bool:
    """Goes by the content, since servers label these files in every way."""
    start = body[:16384].replace(b"\0", b"")
    if _ADDRESS_FIRST.match(start):
        return True
    root = next((tag[1] for tag in _FIRST_TAG.finditer(start) if tag[1]), b"")
    return root.lower() in _ROOTS


def read_listing(body: bytes, content_type: str = "") -> Iterator[Listed]:
    if "charset" not in content_type.lower():
        declared = _ENCODING.search(body, 0, 1024)
        content_type = f"charset={declared[1].decode() if declared else 'utf-8'}"
    text = decode_text(body, content_type)
    if _ADDRESS_FIRST.match(body[:16384].replace(b"\0", b"")):
        entries = (Listed(line[0].strip(), "page") for line in re.finditer(r"\S[^\r\n]*", text))
    else:
        entries = (entry for element in _elements(text) if (entry := _entry(element)).url)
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


def _entry(element: Any) -> Listed:
    values: dict[str, str] = {}
    for child in element:
        name, text = _name(child), (child.text or "").strip()
        if name == "link" and not text and child.get("rel", "alternate") == "alternate":
            text = child.get("href", "").strip()
        elif name == "news":
            dates = (one.text or "" for one in child if _name(one) == "publication_date")
            name, text = "published", next(dates, "").strip()
        elif name == "guid" and not text.startswith(("http://", "https://", "/")):
            continue
        if text:
            values.setdefault(name, text)
    published = values.get("published") or values.get("pubdate") or values.get("date", "")
    changed = published or values.get("lastmod") or values.get("updated", "")
    match _name(element):
        case "sitemap":
            return Listed(values.get("loc") or (element.text or "").strip(), "sitemap", changed)
        case "url":
            return Listed(
                values.get("loc", ""), "story" if published else "page", changed, published
            )
        case _:
            return Listed(values.get("link") or values.get("guid", ""), "story", changed, published)
