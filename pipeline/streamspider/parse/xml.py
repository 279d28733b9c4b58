"""From the bytes of a feed, a sitemap or other XML to a tree."""

from __future__ import annotations

import html
import re
from collections import Counter
from contextlib import suppress
from html.entities import html5

import turbohtml

from streamspider.parse.html import check_tag_count, decode_text

_XML_TYPE = re.compile(r"\s*[\w.-]+/(?:[\w.-]+\+)?xml\s*(?:[;,]|\Z)", re.IGNORECASE)
_LISTING_ROOTS = (b"urlset", b"sitemapindex", b"rss", b"feed", b"rdf:rdf")
_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<([^\W\d][\w:.-]*)", re.DOTALL)
_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w-]+)""")
_TO_ESCAPE = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?P<entity>#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)?",
    re.DOTALL,
)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAME = r"[^\W\d][\w.-]*+(?::[^\W\d][\w.-]*+)?"
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<\?[^<>]*+>"
    rf"""|<(?P<end>/?)(?P<name>{_NAME})(?P<rest>(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
    r"|(?P<text><|[^<]+)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"""(?<![\w.:-])({_NAME})\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_IN_QUOTES = str.maketrans({'"': "&quot;", "<": "&lt;"})


def is_xml(content_type: str, body: bytes) -> bool:
    """XHTML is not. Feeds and sitemaps are, however their server labels them."""
    start = body[:4096].replace(b"\0", b"")
    first = _first_tag(start.decode("latin-1"))
    root = first[1].lower().encode("latin-1", "replace") if first else b""
    if root == b"html" or "xhtml" in content_type.lower():
        return False
    if _XML_TYPE.match(content_type):
        return True
    start = start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if root in _LISTING_ROOTS:
        return start.startswith(b"<")
    return start.startswith(b"<?xml") and "html" not in content_type.lower()


def parse_xml(body: bytes, content_type: str) -> turbohtml.Document | None:
    """Mends the usual faults, and gives None for what is beyond that. No DTD is read."""
    check_tag_count(body)
    if "charset" not in content_type.lower():
        declared = _ENCODING.search(body, 0, 1024)
        content_type = f"charset={declared[1].decode() if declared else 'utf-8'}"
    text = decode_text(body, content_type)
    text = text[max(text.find("<?xml ", 0, 4096), 0) :]  # a server's warnings may come first
    if not (first := _first_tag(text)):
        return None
    text = _FORBIDDEN.sub("", _TO_ESCAPE.sub(_escaped, text[first.start() :]))
    with suppress(turbohtml.HTMLParseError):
        return turbohtml.parse_xml(text)
    with suppress(turbohtml.HTMLParseError):
        return turbohtml.parse_xml(_mended(text))
    return None


def _first_tag(text: str) -> re.Match[str] | None:
    return next((tag for tag in _FIRST_TAG.finditer(text) if tag[1]), None)


def _escaped(found: re.Match[str]) -> str:
    """CDATA joins the text around it, HTML's entities count, and a bare "&" is one."""
    if found[0] == "&":
        return "&amp;"
    if found["data"] is not None:
        return html.escape(found["data"], quote=False)
    if found[0].startswith("<"):
        return found[0]
    entity = found["entity"] or ""
    text = html.unescape(found[0]) if entity.startswith("#") else html5.get(entity, found[0])
    return "".join(f"&#{ord(one)};" for one in _FORBIDDEN.sub("", text))


def _mended(text: str) -> str:
    """Well-formed, with no element lost: libxml2's repair drops all that follows a stray tag."""
    tokens = _TOKEN.finditer(text)
    first = next(tokens)
    if not (root := first["name"]):
        return ""
    written: list[str] = []
    opened: list[str] = []  # but for the root, which stays open to the end
    counts: Counter[str] = Counter()
    names = {root, *_values(first["rest"])}
    for token in tokens:
        name = token["name"]
        if not name:
            if token["text"]:
                written.append(token["text"].replace("<", "&lt;").replace(">", "&gt;"))
        elif token["end"]:
            while counts[name]:
                written.append(f"</{opened[-1]}>")
                counts[closed := opened.pop()] -= 1
                if closed == name:
                    break
        else:
            values = _values(token["rest"])
            names.update([name], values)
            if token["rest"].endswith("/"):
                written.append(f"<{name}{_attributes(values)}/>")
            else:
                written.append(f"<{name}{_attributes(values)}>")
                opened.append(name)
                counts[name] += 1
    prefixes = {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}
    declared = {f"xmlns:{one}": f"urn:{one}" for one in sorted(prefixes)} | _values(first["rest"])
    return "".join(
        [
            f"<{root}{_attributes(declared)}>",
            *written,
            *(f"</{name}>" for name in reversed([root, *opened])),
        ]
    )


def _values(attributes: str) -> dict[str, str]:
    values = {name: "".join(value) for name, *value in _ATTRIBUTE.findall(attributes)}
    return {name: text for name, text in values.items() if text or not name.startswith("xmlns:")}


def _attributes(values: dict[str, str]) -> str:
    return "".join(f' {name}="{value.translate(_IN_QUOTES)}"' for name, value in values.items())
