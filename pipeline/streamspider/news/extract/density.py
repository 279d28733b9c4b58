"""Find a Chinese article's body by where its sentences are.

Chinese templates rarely use the class names that trafilatura looks for, but Chinese punctuation
marks running text well: menus and headlines have next to none.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from turbohtml import Document, Element, Text

from streamspider.news.extract.clean import NOT_CONTENT
from streamspider.news.extract.prose import SENTENCE_MARK, weight

_INLINE = frozenset("a b big code em font i label mark s small span strong sub sup u".split())  # noqa: SIM905
_FURNITURE = re.compile(
    r"(comment|\bfoot|footer)|copyright|recommend|related|sidebar|share|breadcrumb|login|popup"
    r"|disclaimer|statement|qrcode|\bnav|\bmenu",
    re.IGNORECASE,
)
_ASIDE = 'nav, aside, footer, [hidden], [style*="display:none" i], [style*="display: none" i]'
_SMALL_PRINT = re.compile(
    r"版权所有|ICP[备证]|未经.{0,12}(?:授权|许可)|免责声明|不代表.{0,12}(?:观点|立场)|©|^特别声明"
)
_LONGEST_SMALL_PRINT = 600
_SUMMARY = re.compile(
    r"summary|abstract|desc|intro|lead|zhaiyao|daodu|摘要|导读|导语|提示|编者按", re.I
)
# A sentence counts in full just below the headline. It counts for less above it, past each list
# of links, and outside the element that holds both the headline and the opening.
_COUNT_ABOVE = _COUNT_OUTSIDE = 0.15
_FADE_PAST_LINKS = 0.6
_LEAST_COUNT = 0.1
_OPENING = 300


@dataclass(slots=True, eq=False)
class _Block:
    element: Element
    parent: _Block | None
    pieces: list[str] = field(default_factory=list)  # its own text, links aside
    children: list[_Block] = field(default_factory=list)
    linked: int = 0
    size: int = 0
    own: float = 0.0  # weight of the sentences directly in it
    prose: float = 0.0  # and of those in its subtree
    unfaded: int = 0  # as `prose`, but with each sentence counted in full


def densest(document: Document, headline: Element | None) -> Element | None:
    """Changes the document."""
    page = document.select_one("body")
    if page is None:
        return None
    page.remove(NOT_CONTENT)
    blocks = _blocks(page, headline)
    whole = sum(block.own for block in blocks)
    aside = set(page.select(_ASIDE))
    for block in reversed(blocks):  # children before their parents
        block.prose += block.own
        if block.parent is None:
            break
        if _is_furniture(block, aside, whole):
            block.element.extract()
            continue
        block.parent.children.append(block)
        block.parent.prose += block.prose
        block.parent.unfaded += block.unfaded
        block.parent.linked += block.linked
        block.parent.size += block.size
    story = blocks[0]
    if not story.prose:
        return None
    while inner := _inner_story(story):
        story = inner
    _trim(story)
    return story.element


def _blocks(page: Element, headline: Element | None) -> list[_Block]:
    """In document order, each with the weight of the text directly in it."""
    blocks: list[_Block] = []
    places: dict[object, tuple[_Block | None, bool]] = {}
    start = 0
    for element in page.iter_elements(include_self=True):
        block, in_link = places.get(element.parent, (None, False))
        if block is None or element.tag not in _INLINE:
            block = _Block(element, block)
            blocks.append(block)
        in_link = in_link or (element.tag == "a" and element.attr("href") is not None)
        places[element] = block, in_link
        if element == headline:
            start = len(blocks)
        if text := "".join([child.data.strip() for child in element if isinstance(child, Text)]):
            block.size += weight(text)
            if in_link:
                block.linked += weight(text)
            else:
                block.pieces.append(text)
    for block in blocks:
        text, size = "".join(block.pieces), block.size - block.linked
        if size <= block.linked or not SENTENCE_MARK.search(text):
            continue
        if size <= _LONGEST_SMALL_PRINT and _SMALL_PRINT.search(text):
            block.linked = block.size  # so that it is trimmed as links are
        else:
            block.own = block.unfaded = size
    if headline and start:
        _fade(blocks, start, headline)
    return blocks


def _fade(blocks: list[_Block], start: int, headline: Element) -> None:
    for block in blocks[:start]:
        block.own *= _COUNT_ABOVE
    around_headline = set(headline.ancestors)
    inside: set[Element] | None = None
    count, told, past_links = 1.0, 0, False
    for block in blocks[start:]:
        if not block.own:
            past_links = past_links or block.linked > 0
            continue
        if past_links and inside:
            count *= _FADE_PAST_LINKS
        outside = inside is not None and block.element not in inside
        block.own *= max(count, _LEAST_COUNT) * (_COUNT_OUTSIDE if outside else 1)
        past_links = False
        if inside is None and not _is_summary(block):
            told += block.unfaded
            if told >= _OPENING:
                shared = next(one for one in block.element.ancestors if one in around_headline)
                inside = set(shared.iter_elements(include_self=True))


def _is_summary(block: _Block) -> bool:
    holders = (block.element, (block.parent or block).element)
    names = " ".join(f"{holder.attr('class')} {holder.attr('id')}" for holder in holders)
    return bool(_SUMMARY.search(f"{names} {block.pieces[0][:8]}"))


def _is_furniture(block: _Block, aside: set[Element], whole: float) -> bool:
    element = block.element
    named = _FURNITURE.search(f"{element.attr('class')} {element.attr('id')}")
    if not named and element not in aside:
        return False
    if block.prose <= 0.4 * whole:
        return True
    # Layout wrappers carry such names too, as in "has-sidebar".
    return bool(named and named[1]) and block.prose < 0.9 * whole and not element.select_one("h1")


def _inner_story(block: _Block) -> _Block | None:
    """The child that holds the story, unless the story goes on beside it."""
    if not block.children:
        return None
    main = max(block.children, key=lambda child: child.prose)
    if main.element.tag in ("p", "li", "pre", "blockquote") or main.prose < 0.45 * block.prose:
        return None
    own = block.unfaded - sum(child.unfaded for child in block.children)
    beside = own + sum(
        child.unfaded
        for child in block.children
        if child is not main and (child.element.tag == "p" or _alike(child.element, main.element))
    )
    return main if beside < 0.1 * main.unfaded else None


def _alike(one: Element, other: Element) -> bool:
    names = [re.sub(r"\d+", "", f"{e.attr('class')} {e.attr('id')}") for e in (one, other)]
    return one.tag == other.tag and names[0] == names[1]


def _trim(story: _Block) -> None:
    """Cut out the lists of links within it."""
    waiting = list(story.children)
    while waiting:
        block = waiting.pop()
        if block.linked > 0.6 * block.size and block.prose < 0.2 * story.prose:
            block.element.extract()
        else:
            waiting += block.children
