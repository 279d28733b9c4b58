"""Trafilatura's reading of a story. It costs ten times our own, so it is asked only in doubt."""

from __future__ import annotations

from functools import cache
from typing import Any

import turbohtml
from turbohtml import Document, Element

from streamspider.extract.main.blocks import Block
from streamspider.extract.main.roles import COMMENTS
from streamspider.extract.main.text import weight

_BRIEF, _STORY = 250, 1000
_MOST_ELEMENTS = 5000  # its time grows faster than a page does
_LARGEST_PAGE = 1_000_000


def rival_size(blocks: list[Block], root: Block) -> int:
    """The most running text that one block outside the story holds, comments aside."""
    largest, skip_to = 0, 0
    for block in blocks:
        if block.start < skip_to:
            continue
        if block is root or block.roles & COMMENTS:
            skip_to = block.end + 1
        elif block.prose > largest:
            largest = max(largest, sum(one.own_prose for one in (block, *block.children)))
    return largest


def is_doubtful(document: Document, size: int, rival: int) -> bool:
    """Whether a far longer text stands elsewhere, or only in the page's data."""
    if rival > max(_STORY, 3 * size) and (size < 2 * _BRIEF or rival > 10 * size):
        return True
    return size < _BRIEF and any(
        '"articleBody"' in script.text
        for script in document.select('script[type="application/ld+json"]')
    )


def longer_story(document: Document, size: int) -> Element | None:
    """None unless it finds much more than the `size` that we found."""
    markup = document.html
    if len(markup) > _LARGEST_PAGE or markup.count("</") > _MOST_ELEMENTS:
        return None
    from lxml.etree import tostring
    from trafilatura import bare_extraction
    from trafilatura.htmlprocessing import convert_to_html

    found: Any = bare_extraction(markup, options=_options())
    if found is None:
        return None
    markup = tostring(convert_to_html(found.body)[0], encoding="unicode", method="html")
    story = turbohtml.parse_fragment(markup, positions=False)
    story.remove("h1")
    return story if weight(story.text) > max(2 * size, _BRIEF) else None


@cache
def _options() -> Any:
    from trafilatura.settings import Extractor

    # Only the tree is used. The format "python" would also spend time on its text.
    return Extractor(output_format="xml", comments=False)
