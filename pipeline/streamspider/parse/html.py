"""From bytes to the tree that a browser would build."""

from __future__ import annotations

import re
from functools import lru_cache

import turbohtml
from turbohtml import Document, Namespace
from turbohtml.detect import detect

from streamspider.errors import PageError

MAX_TAGS = 500_000
MAX_TITLE_LENGTH = 1000

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "*/*", "unknown/unknown", "application/unknown", "application/octet-stream")
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
    rb"<(?:!--|(?:!doctype html|html|head|meta|title|script|style|body|div|table|h1|p|a)[\s>])",
    re.IGNORECASE,
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w-]+)""")
_XML_ONLY = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)"
    rb"""|<(?P<name>[A-Za-z][\w:-]*+)(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+(?<=/)>""",
    re.DOTALL,
)
_VOID = frozenset(b"area base br col embed frame hr img input link meta source track wbr".split())
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\ufeff]")


def is_html(content_type: str, body: bytes) -> bool:
    """Goes by the declared type, and by the first bytes only if that says nothing."""
    media_type = content_type.partition(";")[0].partition(",")[0].strip().lower()
    if media_type in _VAGUE_TYPES:
        return _HTML_START.match(body, 0, 1024) is not None
    return media_type in _HTML_TYPES


def parse_html(body: bytes, content_type: str) -> Document:
    """The encoding comes from a byte-order mark, the header, a meta tag or the bytes, in turn.

    Like a browser, the parser nests 512 elements deep and makes deeper ones siblings. So time is
    linear, and the number of tags is what bounds memory.
    """
    check_tag_count(body)
    encoding = _declared_encoding(content_type)
    if "xhtml+xml" in content_type.lower():
        body = _XML_ONLY.sub(_as_html, body)
        if not encoding and (declared := _XML_ENCODING.match(body)):
            encoding = _declared_encoding(f"charset={declared[1].decode()}")
    return turbohtml.parse(
        body,
        encoding=encoding,
        detect_encoding=True,
        positions=False,
        allow_declarative_shadow_roots=False,  # keeps their content within reach of selectors
    )


def check_tag_count(body: bytes) -> None:
    if _has_too_many_tags(body):
        raise PageError(f"the page has more than {MAX_TAGS:,} tags")


def _has_too_many_tags(body: bytes) -> bool:
    if len(body) <= len("<p>") * MAX_TAGS or (marks := body.count(b"<")) <= MAX_TAGS:
        return False
    return marks - body.count(b"</") > MAX_TAGS


def _as_html(found: re.Match[bytes]) -> bytes:
    """HTML would leave `<script/>` open, and take the rest of the page for its text."""
    name = found["name"]
    if name is None or name.lower() in _VOID:
        return found[0]
    return b"%s></%s>" % (found[0][:-2], name)


def decode_text(body: bytes, content_type: str) -> str:
    """The body as text, decoded as `parse_html` would."""
    declared = _declared_encoding(content_type)
    found = detect(body[:3] if declared else body)
    codec = f"whatwg-{declared}" if declared and not found.bom else found.codec
    return body.decode(codec or "utf-8", "replace").removeprefix("\ufeff")


def title_of(document: Document) -> str | None:
    """The page's title on one line, or else the title it offers to social networks."""
    title = document.select_one("title")  # which spares most pages a walk of the whole tree
    if title is not None and not _is_pages_own(title):
        title = next(filter(_is_pages_own, document.select("title")), None)
    if title is not None and (text := _one_line(title.text)):
        return text
    meta = document.select_one('meta[property="og:title"]')
    return (meta and _one_line(meta.attr("content") or "")) or None


def _is_pages_own(title: turbohtml.Element) -> bool:
    return title.namespace is Namespace.HTML and not title.closest("template")


def _one_line(text: str) -> str:
    start = text.lstrip()[: 8 * MAX_TITLE_LENGTH]
    return " ".join(_CONTROLS.sub("", start).split())[:MAX_TITLE_LENGTH]


@lru_cache(maxsize=64)
def _declared_encoding(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    try:
        return turbohtml.parse(b"", encoding=match[1]).encoding if match else None
    except LookupError:  # browsers ignore a name that they do not know
        return None
