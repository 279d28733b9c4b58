"""Manuals from DocBook and Sphinx, whose generators say exactly where the content is.

Guessing would only do harm there: their class names and ids come from their subject.
"""

from __future__ import annotations

from turbohtml import Document, Element

_SPHINX = "div.body[role=main]"
_DOCBOOK = 'meta[name=generator][content^="DocBook" i]'


def is_manual(document: Document) -> bool:
    return document.select_one(f"{_SPHINX}, {_DOCBOOK}") is not None


def manual_content(document: Document, page: Element) -> Element | None:
    """Cuts down `page`, a copy of the body or its main part. None if this is no such manual."""
    if document.select_one(_DOCBOOK):
        parts = [one for one in page.children if isinstance(one, Element)]
        if any(part.matches(".navheader, .navfooter") for part in parts):  # else a site wraps it
            page.remove(".navheader, .navfooter")
            return page
    return page if page.matches(_SPHINX) else page.select_one(_SPHINX)
