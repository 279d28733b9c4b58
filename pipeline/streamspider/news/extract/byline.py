"""The short texts around a headline, where a page shows its date, source and author."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from streamspider.news.extract.prose import is_paragraph

_UNSEEN = frozenset(("script", "style", "noscript", "template", "option", "button", "title"))
_DAY_OR_TIME = re.compile(r"\d[-/月]\d|\d\.\d\d?\.\d|\d, 20\d\d|[a-z] 20\d\d| ago$|[时钟天]前")
_BYLINE_PIECES = 40
_MOST_BYLINE_DATES = 4


def texts_below(headline: Element) -> list[str]:
    """The short texts between the headline and the story."""
    # A summary may come before the byline; a column of dates belongs to a list.
    for paragraphs in (2, 1):
        pieces = list(_short_texts(headline.following, paragraphs))
        if sum(bool(_DAY_OR_TIME.search(piece)) for piece in pieces) <= _MOST_BYLINE_DATES:
            return pieces
    return []


def texts_above(headline: Element) -> list[str]:
    return list(islice(_short_texts(headline.preceding, 1), 6))[::-1]


def _short_texts(nodes: Iterator[Node], paragraphs: int) -> Iterator[str]:
    """Texts in order, until this many paragraphs have gone by."""
    count = 0
    for node in islice(nodes, 1500):
        if isinstance(node, Text):
            text = node.data
            if text.isspace() or getattr(node.parent, "tag", "") in _UNSEEN:
                continue
            text = " ".join(text.split())
        elif isinstance(node, Element) and node.tag == "time":
            text = node.attr("datetime") or ""
        else:
            continue
        if is_paragraph(text):
            paragraphs -= 1
        elif text:
            count += 1
            yield text
        if not paragraphs or count == _BYLINE_PIECES:
            return
