"""Adds to a page what tells a wall from it, and what its copies are known by."""

from __future__ import annotations

from dataclasses import replace

from turbohtml import Document

from streamspider.extract.copies import canonical_of, likeness_of
from streamspider.extract.page import Content
from streamspider.extract.walls import verdict_of
from streamspider.model import Parsed
from streamspider.parse.html import title_of

_LONGEST_STUB = 200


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
    notice = "" if document is None else f"{content.title} {content.text}"
    likeness = likeness_of(content.url, headline, content.text, notice=notice, canonical=canonical)
    items = [{**item, "duplicate_of": None} for item in parsed.items]
    return replace(parsed, items=items, verdict=verdict, likeness=likeness, canonical=canonical)
