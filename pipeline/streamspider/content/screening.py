"""Adds to a page what tells a wall from it, and what its copies are known by."""

from __future__ import annotations

import re
from dataclasses import replace

import orjson
from turbohtml import Document

from streamspider.extract.copies import canonical_of, digest, likeness_of
from streamspider.extract.page import Content
from streamspider.extract.walls import verdict_of
from streamspider.model import Parsed
from streamspider.parse.html import title_of

_LONGEST_STUB = 200
_PICTURE = re.compile(r"!\[[^\]\n]{0,300}\]\(([^)?\s]{1,300})")
_LONGEST_CAPTION, _SEARCHED_MARKDOWN = 450, 5000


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
    # Products and entries of a manual may well share a sentence, under titles of their own.
    own = _product_of(content) + _pictures_of(content)
    notice = "" if document is None else f"{content.title} {own}{content.text}"
    headline = own + headline
    likeness = likeness_of(content.url, headline, content.text, notice=notice, canonical=canonical)
    items = [{**item, "duplicate_of": None} for item in parsed.items]
    return replace(parsed, items=items, verdict=verdict, likeness=likeness, canonical=canonical)


def _product_of(content: Content) -> str:
    """Variants may differ only in their data, as by a size or a price."""
    data = orjson.dumps([content.data["json_ld"], content.data["microdata"]])
    return f"{digest(data)} " if b'Product"' in data else ""


def _pictures_of(content: Content) -> str:
    """On a page with little text, they are the content."""
    if len(content.text) > _LONGEST_CAPTION:
        return ""
    addresses = _PICTURE.findall(content.markdown[:_SEARCHED_MARKDOWN])
    return f"{digest(' '.join(addresses))} " if addresses else ""
