"""Adds to a page what tells a wall from it, and what its copies are known by."""

from __future__ import annotations

import re
from dataclasses import replace

import orjson
from turbohtml import Document

from streamspider.extract.copies import canonical_of, likeness_of, videos_of
from streamspider.extract.page import Content
from streamspider.extract.prices import has_price
from streamspider.extract.walls import verdict_of
from streamspider.model import Parsed
from streamspider.parse.html import title_of

_LONGEST_STUB = 200
_PICTURE = re.compile(r"!\[[^\]\n]{0,300}\]\(([^)?\s]{1,300})")
_LONGEST_CAPTION = 450  # with so little text, the pictures are the content
_LONGEST_PRICE, _SEARCHED = 40, 5000
_PRODUCT = re.compile(r'Product(?:Group)?"')
_CHOSEN = "option[selected], input[type=radio][checked], [role=radio][aria-checked=true]"


def screened(parsed: Parsed, content: Content, document: Document | None = None) -> Parsed:
    """A file, such as a PDF, has no document."""
    verdict, canonical, headline = None, None, content.title or ""
    if document is not None:
        verdict = verdict_of(document, title_of(document))
        canonical = canonical_of(document, content.url)
        # All of them, since the first may be the site's name.
        headline = " ".join(one.text for one in document.select("h1")[:3]).strip() or headline
    if verdict and verdict.kind == "empty" and len(content.text) > _LONGEST_STUB:
        verdict = None
    own = _pictures_of(content) if len(content.text) <= _LONGEST_CAPTION else ""
    if document is not None:
        own += _product_of(content, document) + videos_of(document, content.text)
    # Entries of a manual may well share a sentence, under titles of their own.
    notice = "" if document is None else f"{content.title} {content.text}"
    likeness = likeness_of(
        content.url, headline, content.text, notice=notice, canonical=canonical, own=own
    )
    items = [{**item, "duplicate_of": None} for item in parsed.items]
    return replace(parsed, items=items, verdict=verdict, likeness=likeness, canonical=canonical)


def _product_of(content: Content, document: Document) -> str:
    """All that a product's page shows, since its variants may differ in any one detail."""
    data = orjson.dumps([content.data["json_ld"], content.data["microdata"]]).decode()
    opengraph = content.data["opengraph"]
    is_declared = _PRODUCT.search(data) or "product" in str(opengraph.get("og:type")).lower()
    if not is_declared and not _shows_a_price(content.text):
        return ""
    chosen = [one.attr("value") or one.text[:100] for one in document.select(_CHOSEN)[:20]]
    pictures = _pictures_of(content), opengraph.get("og:image")
    return f"{content.title} {content.text} {data} {pictures} {chosen}"


def _shows_a_price(text: str) -> bool:
    """On a line of its own, unlike an amount in a story."""
    lines = text[:_SEARCHED].split("\n")
    return any(has_price(line) for line in lines if len(line) < _LONGEST_PRICE)


def _pictures_of(content: Content) -> str:
    return " ".join(_PICTURE.findall(content.markdown[:_SEARCHED]))
