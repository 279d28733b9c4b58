"""The steps from a page to its main content."""

from __future__ import annotations

from dataclasses import dataclass

from turbohtml import Document, Element

from streamspider.extract.main.blocks import Block, read_blocks
from streamspider.extract.main.manuals import manual_content
from streamspider.extract.main.page import find_content
from streamspider.extract.main.pictures import place_pictures, read_flow
from streamspider.extract.main.prepare import (
    coarse_content,
    fits,
    part_labels,
    readable_copy,
    shrink_menus,
)
from streamspider.extract.main.region import region_of
from streamspider.extract.main.second_opinion import is_doubtful, longer_story, rival_size
from streamspider.extract.main.story import find_headline, find_story
from streamspider.extract.main.text import text_of
from streamspider.extract.main.trim import trim_story
from streamspider.extract.raised import mark_raised
from streamspider.parse.links import base_of

_MOST_NESTING = 500_000  # the sum of all blocks' depths, which bounds every later step
_NOT_VALID_ALONE = frozenset(("body", "td", "th", "li", "dd", "form"))


@dataclass(frozen=True, slots=True)
class MainContent:
    root: Element  # a tree of its own, with absolute links
    text: str  # one block a line; empty if the page has no content


def main_content(document: Document, url: str, *, story: bool, title: str = "") -> MainContent:
    """Leaves the document as it is.

    A `story` is running text alone, without its headline, byline, captions and comments. The
    `title`, if it is known, helps to find where the content begins.
    """
    root = main_element(document, story=story, title=title)
    root.resolve_links(base_of(document, url))
    mark_raised(root)
    return MainContent(root, text_of(root))


def main_element(document: Document, *, story: bool, title: str = "") -> Element:
    """The root of `main_content`, with its links as the page wrote them."""
    page = readable_copy(region_of(document, title, story=story) or document.select_one("body"))
    if not story and (manual := manual_content(document, page)):
        manual.tag = "div"
        return manual.extract()
    small = fits(page, story)
    if small and story:
        shrink_menus(page)
    blocks = read_blocks(page) if small else []
    if not blocks or sum([block.depth for block in blocks]) > _MOST_NESTING:
        root = coarse_content(page, story)
    elif story:
        root = _story(document, blocks, title)
    else:
        root = find_content(document, blocks, find_headline(blocks, title)).element
        part_labels(root)
    for block in blocks:
        block.parent = None  # without cycles, the copy is freed at once
    root.extract()
    if root.tag in ("tr", "tbody"):
        return Element("div", children=[Element("table", children=[root])])
    if root.tag in _NOT_VALID_ALONE:
        root.tag = "div"
    return root


def _story(document: Document, blocks: list[Block], title: str) -> Element:
    headline = find_headline(blocks, title)
    root, size, rival = Element("div"), 0, 0
    if found := find_story(blocks, headline):
        block, holders = found
        flow = read_flow(block.element)
        trim_story(block, holders, headline)
        place_pictures(block.element, flow)
        root, size, rival = block.element, block.size, rival_size(blocks, block)
    if is_doubtful(document, size, rival):
        return longer_story(document, size) or root
    return root
