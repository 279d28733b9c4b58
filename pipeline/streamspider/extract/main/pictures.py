"""Keep a story's pictures, although their captions and frames go."""

from __future__ import annotations

from turbohtml import Element

_EMPTY = ":is(div, span, section, figure, picture):empty"
_EMPTY_LEVELS = 3


def read_flow(root: Element) -> list[Element]:
    """Its paragraphs and the pictures between them, in order. A linked one is a teaser's."""
    return root.select("p, img:not(:is(a, p, li, td) img)")


def place_pictures(root: Element, flow: list[Element]) -> None:
    """Puts each picture of the `flow` before the next paragraph that is left."""
    kept = set(root.select("p"))
    if len(kept) > 1:
        waiting: list[Element] | None = None
        for element in flow:
            if element.tag == "img":
                element.extract()
                if waiting is not None:
                    waiting.append(element)
            elif element in kept:
                element.insert_before(*waiting or ())
                waiting = []
    for _ in range(_EMPTY_LEVELS):
        root.strip_tags(_EMPTY)  # not removed, as a space in one may part two words
