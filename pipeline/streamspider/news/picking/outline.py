"""A page as a list of tag names and texts. It has no attribute, so nothing in it runs or loads."""

from __future__ import annotations

from dataclasses import dataclass

from turbohtml import Document, Element, Node, Text

MAX_PIECES = 30_000
_UNSEEN = (
    "head, script, style, noscript, template, iframe, object, embed, svg, canvas, video, audio, "
    "select, textarea, noembed, noframes"
)


@dataclass(frozen=True, slots=True)
class Piece:
    """An element, or without a tag a text. Its number is its place in the list."""

    parent: int | None
    tag: str
    text: str


def outline(document: Document) -> dict[Node, Piece]:
    """In the page's order, and at most `MAX_PIECES`."""
    unseen = set(document.select(_UNSEEN))
    pieces: dict[Node, Piece] = {}
    waiting: list[tuple[Node, int | None]] = [(body, None) for body in document.select("body")[:1]]
    while waiting and len(pieces) < MAX_PIECES:
        node, parent = waiting.pop()
        if isinstance(node, Text):
            if node.data.strip() or (parent is not None and node.previous_sibling):
                pieces[node] = Piece(parent, "", node.data if node.data.strip() else " ")
        elif isinstance(node, Element) and node not in unseen:
            # Scripts often fill in a time from its attribute.
            stated = node.tag == "time" and not node.text.strip() and node.attr("datetime")
            waiting += [(child, len(pieces)) for child in reversed(list(node.children))]
            pieces[node] = Piece(parent, node.tag, stated or "")
    return pieces
