"""What a page shows beside its menus and banners."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from turbohtml import Document, Element, Node, Text

_MOST_NODES = 4000
_UNSEEN = {"script", "style", "template", "noscript", "svg", "select", "textarea", "title"}
_FURNITURE = {"nav", "footer", "aside", "dialog"}
_MEDIA = {"img", "video", "audio", "iframe", "object", "embed", "canvas", "input", "frame"}
_BLOCKS = {"p", "li", "td", "dd", "pre", "blockquote"}
_TELLING = {"ol", "h2", "h3", "button", "input", "textarea"}
_BANNER = re.compile(r"(?i)(cookie|consent|gdpr).?(banner|bar|notice|popup|modal)|onetrust|logo")


@dataclass
class Shape:
    headings: list[str] = field(default_factory=list)  # h1
    subheadings: list[str] = field(default_factory=list)  # h2
    pieces: list[str] = field(default_factory=list)  # all text but links, h1 and times
    blocks: list[str] = field(default_factory=list)  # the pieces in paragraphs, lists and tables
    size: int = 0
    links: int = 0
    media: int = 0
    parts: list[Element] = field(default_factory=list)  # those of `_TELLING`

    @property
    def text(self) -> str:
        return " ".join(self.pieces)


def size_of(text: str) -> int:
    """A Chinese character says as much as about three Latin letters, and takes three bytes."""
    return (
        len(text) if text[len(text) // 2 :][:1] < "\u2e80" else len(text.encode(errors="replace"))
    )


def shape_of(document: Document, most_text: int) -> Shape | None:
    """None for a page that holds more."""
    shape, body = Shape(), document.select_one("body")
    waiting: list[tuple[Node, bool]] = [(body, False)] if body else []
    for _ in range(_MOST_NODES):
        if not waiting:
            return shape
        node, in_block = waiting.pop()
        if isinstance(node, Text):
            if text := " ".join(node.text.split()):
                shape.pieces.append(text)
                shape.blocks += [text] * in_block
                shape.size += size_of(text)
                if shape.size > most_text:
                    break
        elif isinstance(node, Element) and not is_furniture(node):
            tag = node.tag
            shape.media += tag in _MEDIA
            if tag in _TELLING:
                shape.parts.append(node)
            if tag == "a":
                shape.links += 1
            elif tag == "h1":
                shape.headings.append(node.text[:300])
            elif tag != "time":
                if tag == "h2":
                    shape.subheadings.append(node.text[:300])
                inside = in_block or tag in _BLOCKS
                waiting += ((child, inside) for child in reversed(list(node.children)))
    return None


def is_in_frame(element: Element) -> bool:
    """Whether it is part of the site's menus, header or footer."""
    frame = element.closest("nav, footer, aside, dialog, header")
    return frame is not None and is_furniture(frame)


def is_furniture(element: Element) -> bool:
    tag = element.tag
    if tag in _UNSEEN or tag in _FURNITURE:
        return True
    if tag == "header":
        return element.closest("main, article") is None
    if tag == "body":
        return False
    names = f"{element.attr('id') or ''} {element.attr('class') or ''}"
    return element.attr("role") in ("dialog", "navigation") or bool(_BANNER.search(names))
