"""Content whose tag or name makes it look like the site's frame."""

from __future__ import annotations

from collections import Counter

from streamspider.extract.main.blocks import HEADINGS, Block
from streamspider.extract.main.roles import BESIDE, HIDDEN
from streamspider.extract.prices import has_price

_NEVER = frozenset(("nav", "footer", "header", "dialog"))
_FEWEST_ENTRIES = 3
_LONGEST_OFFER = 300


class Misnamed:
    """`declared` says that the root is marked as the page's main part."""

    def __init__(self, root: Block, declared: bool) -> None:
        self._half, self._declared = 0.5 * (root.size - root.linked), declared
        self._entries: dict[int, set[str]] = {}

    def __contains__(self, block: Block) -> bool:
        if block.roles & HIDDEN or block.tag in _NEVER or block.linked > 0.5 * block.size:
            return False
        return self._is_offer(block) or self._is_entry(block) or self._is_chapter(block)

    def _is_offer(self, block: Block) -> bool:
        """The price stands in the form that buys, or in a box of its own."""
        if block.size > _LONGEST_OFFER or not (self._declared or block.tag == "form"):
            return False
        if block.roles & BESIDE and block.linked:  # other products
            return False
        return has_price(block.element.text) or "price" in (block.element.attr("class") or "")

    def _is_entry(self, block: Block) -> bool:
        """One of a row that is most of the page, such as dishes on a menu, or small ads."""
        if (parent := block.parent) is None or len(parent.children) < _FEWEST_ENTRIES:
            return False
        if parent.start not in self._entries:
            counts, sizes = Counter[str](), Counter[str]()
            for child in parent.children:
                counts[name := _first_class(child)] += 1
                sizes[name] += child.size - child.linked
            self._entries[parent.start] = {
                name
                for name, count in counts.items()
                if name and count >= _FEWEST_ENTRIES and sizes[name] >= self._half
            }
        return _first_class(block) in self._entries[parent.start]

    def _is_chapter(self, block: Block) -> bool:
        """Its id is its heading, as in a manual's chapter on cookies."""
        if not (self._declared and block.prose and block.children) or _first_class(block):
            return False
        heading = block.children[0]
        name = "-".join(heading.text.lower().split())
        return heading.tag in HEADINGS and name == block.element.attr("id")


def _first_class(block: Block) -> str:
    return (block.element.attr("class") or "").strip().partition(" ")[0]
