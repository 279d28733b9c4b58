"""The steps from a page to its main content."""

from __future__ import annotations

import copy
from dataclasses import dataclass

from turbohtml import Document, Element, PlainText

from streamspider.parse.links import base_of

_FURNITURE = (
    "script, style, noscript, template, svg, iframe, button, select, nav, aside, footer, "
    "[role=navigation], [hidden]"
)


@dataclass(frozen=True, slots=True)
class MainContent:
    root: Element  # a tree of its own, with absolute links
    text: str  # one block a line; empty if the page has no content


def main_content(document: Document, url: str, *, story: bool) -> MainContent:
    """Leaves the document as it is.

    A `story` is running text alone, without its headline, byline, captions and comments.
    """
    found = document.main_content() if story else document.select_one("main, [role=main]")
    root = copy.deepcopy(found or document.select_one("body") or Element("div"))
    root.tag = "div"
    root.remove(f"{_FURNITURE}, h1, figcaption" if story else _FURNITURE)
    root.resolve_links(base_of(document, url))
    lines = root.to_text(PlainText(layout="strict", bullet="")).split("\n")
    return MainContent(root, "\n".join(line.rstrip() for line in lines if line.strip()))
