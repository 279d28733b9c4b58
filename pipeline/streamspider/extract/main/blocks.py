"""A page as a tree of the blocks that hold text, each with its measures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, cast

from turbohtml import Element, NodeFilter, NodeIterator, Text

from streamspider.extract.main.roles import HIDDEN, roles_in, roles_of
from streamspider.extract.main.text import SENTENCE_MARK, weight

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q rb "  # noqa: SIM905
    "ruby s samp small span strike strong sub sup time tt u var wbr".split()
)
_SENTENCE_HOLDERS = HEADINGS | {"p", "dt", "td"}
_NEVER_IN_A_SENTENCE = re.compile("caption|credit|editsection")
_SHORTEST_SENTENCE = 25
_SMALL_PRINT = re.compile(
    r"版权所有|ICP[备证]|未经.{0,12}(?:授权|许可)|免责声明|不代表.{0,12}(?:观点|立场)"
)
_SMALL_PRINT_START = re.compile(r"特别声明|[(（【\[]?(?:责任编辑|责编|编辑|原标题)")
_LONGEST_SMALL_PRINT = 600


class Block:
    """An element that starts a line. Sizes are weights of text."""

    __slots__ = (
        "children", "depth", "element", "end", "held", "linked", "own", "own_linked", "own_prose",
        "parent", "pieces", "prose", "roles", "size", "small_print", "start", "tag", "text",
    )  # fmt: skip

    def __init__(self, element: Element, tag: str, parent: Block | None, start: int) -> None:
        self.element, self.tag, self.parent = element, tag, parent
        self.roles = roles_of(element, tag) if tag != "body" else 0
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: list[Block] = []
        self.start = self.end = start  # its place among all blocks, and its last descendant's
        self.pieces: list[str] = []
        self.text = ""  # directly in it, as are the three sizes named "own"
        self.own = self.own_linked = self.own_prose = 0
        self.size = self.linked = self.prose = 0
        self.small_print = False
        self.held = 0  # the prose of the paragraphs that it is the holder of

    def holds(self, other: Block) -> bool:
        return self.start <= other.start <= self.end

    def lineage(self) -> Iterator[Block]:
        """Itself, then its ancestors."""
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    def drop(self) -> None:
        """Takes it out of the page, and out of its ancestors' sizes."""
        self.element.extract()
        size, linked, prose = self.size, self.linked, self.prose
        for block in self.lineage():
            block.size -= size
            block.linked -= linked
            block.prose -= prose

    def kept_children(self) -> list[Block]:
        return [child for child in self.children if child.size]

    def walk(self) -> Iterator[Block]:
        """What is left below it, in order. It does not enter a block that is dropped meanwhile."""
        waiting = self.children[::-1]
        while waiting:
            block = waiting.pop()
            if block.size:
                yield block
                if block.size:
                    waiting += block.children[::-1]


def read_blocks(page: Element) -> list[Block]:
    """In document order. The first is the page itself."""
    blocks = [Block(page, page.tag, None, 0)]
    # For each element: the block that its text belongs to, and whether that text is a link.
    places: dict[object, tuple[Block, bool]] = {page: (blocks[0], False)}
    for node in cast(Iterator[Text], NodeIterator(page, NodeFilter.SHOW_TEXT)):
        if not (text := node.data.strip()):
            continue
        parent = node.parent
        block, in_link = places.get(parent) or _place(parent, places, blocks)
        size = len(text) if text.isascii() else weight(text)
        block.pieces.append(text)
        block.own += size
        if in_link:
            block.own_linked += size
    for block in reversed(blocks):
        if block.own:
            _measure(block)
        if above := block.parent:
            above.size += block.size
            above.linked += block.linked
            above.prose += block.prose
            above.end = above.children[-1].end
    return blocks


def _place(
    node: Any, places: dict[object, tuple[Block, bool]], blocks: list[Block]
) -> tuple[Block, bool]:
    unplaced = [node]
    while (place := places.get(node := node.parent)) is None:  # the page itself has one
        unplaced.append(node)
    block, in_link = place
    for element in reversed(unplaced):
        tag = element.tag
        if tag == "a":
            in_link = in_link or _leads_away(element, block)
        elif block.tag != "pre" and (tag not in _INLINE or _stands_apart(element, tag, block)):
            inner = Block(element, tag, block, len(blocks))
            block.children.append(inner)
            blocks.append(block := inner)
        places[element] = block, in_link
    return block, in_link


def _leads_away(link: Element, block: Block) -> bool:
    address = link.attr("href")
    return address is not None and not (block.tag in HEADINGS and address.startswith("#"))


def _stands_apart(element: Element, tag: str, block: Block) -> bool:
    """Styles make blocks of spans too, but a span within a sentence is part of it."""
    if tag != "span" or not (names := element.attr("class")):
        return False
    roles = roles_in(names[:300])
    if not roles:
        return False
    if block.tag in _SENTENCE_HOLDERS:
        return bool(roles & HIDDEN or _NEVER_IN_A_SENTENCE.search(names))
    return element.closest("code") is None


def _is_small_print(text: str, size: int) -> bool:
    if "©" in text or "ights reserved" in text or "ights Reserved" in text:
        return True
    may_be_chinese = size > 1.1 * len(text)
    return may_be_chinese and bool(_SMALL_PRINT_START.match(text) or _SMALL_PRINT.search(text))


def _has_sentence(text: str) -> bool:
    return ", " in text or text[-1] == "." or SENTENCE_MARK.search(text) is not None


def _measure(block: Block) -> None:
    block.text = " ".join(block.pieces)
    plain = block.own - block.own_linked
    if plain and block.own < _LONGEST_SMALL_PRINT and _is_small_print(block.text, block.own):
        block.small_print = True
    elif block.tag in ("td", "pre") and plain < _SHORTEST_SENTENCE:
        block.own_prose = plain // 2
    elif plain > 0.4 * block.own and block.tag not in HEADINGS:
        if plain >= _SHORTEST_SENTENCE:
            block.own_prose = plain if _has_sentence(block.text) else plain // 4
        elif block.tag == "p" or block.text[-1] in "。，！？":
            block.own_prose = plain // 4
    block.size += block.own
    block.linked += block.own_linked
    block.prose += block.own_prose
