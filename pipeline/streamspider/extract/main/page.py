"""Find the content of any page: all that is left when the site's frame is taken away."""

from __future__ import annotations

import re
from bisect import bisect_left

from turbohtml import Document

from streamspider.extract.main.blocks import HEADINGS, Block
from streamspider.extract.main.misnamed import Misnamed
from streamspider.extract.main.region import MAIN
from streamspider.extract.main.roles import (
    BESIDE,
    COMMENTS,
    FURNITURE,
    HEADER,
    HIDDEN,
    PANEL,
    REVIEWS,
)

_FRAME = FURNITURE | BESIDE | HIDDEN
_NOTES = (
    "[class*=note], [class*=admonition], [class*=callout], .topic, section > .sidebar, blockquote *"
)
_PRODUCT = re.compile(r'"@type"\s*:\s*"Product(?:Group)?"')
_DESCRIPTION = ("description", "product description", "details", "product details", "specification")
_PARAGRAPH = 150
_WHOLES = frozenset("p ul ol dl table tbody thead tr pre blockquote".split())  # noqa: SIM905


def find_content(document: Document, blocks: list[Block], headline: Block | None) -> Block:
    page = blocks[0]
    main = _declared_main(blocks)
    root = main or page
    _drop_frame(root, headline, declared=main is not None)
    if _is_product(document):
        _drop_opinions_and_offers(root, headline)
    if main is None:
        root = _narrow(root, headline)
        _drop_menus(root, headline)
    return root


def _plain(block: Block) -> int:
    return block.size - block.linked


def _declared_main(blocks: list[Block]) -> Block | None:
    if blocks[0].tag != "body" and blocks[0].element.matches(MAIN):
        return blocks[0]
    marked = set(blocks[0].element.select(MAIN))
    found = [block for block in blocks if block.element in marked] if marked else []
    if not found:
        return None
    largest = max(block.size for block in found)
    main = [block for block in found if block.size >= 0.7 * largest][-1]
    return main if main.prose >= 0.1 * blocks[0].prose else None


def _drop_frame(root: Block, headline: Block | None, declared: bool) -> None:
    """A block with half of the page's text is no frame, whatever it is called."""
    half, misnamed = 0.5 * _worth(root), Misnamed(root, declared)
    for block in root.walk():
        if not block.roles or _worth(block) >= half:
            continue
        if headline and block.holds(headline) and block.linked < 0.5 * block.size:
            continue
        if _holds_description(block):
            continue
        if (_is_frame(block) and block not in misnamed) or (
            not declared and _is_site_header(block)
        ):
            block.drop()


def _holds_description(block: Block) -> bool:
    """Shops put it in a drawer or behind "more"."""
    if block.prose < 2 * _PARAGRAPH or block.linked > 0.2 * block.size or not block.roles & _FRAME:
        return False
    return block.element.text.lstrip()[:30].lower().startswith(_DESCRIPTION)


def _worth(block: Block) -> float:
    return _plain(block) + 0.2 * block.linked


def _is_frame(block: Block) -> bool:
    if block.tag == "form":
        return block.prose < _PARAGRAPH
    if not block.roles & _FRAME or block.element.select_one("pre"):
        return False
    if not block.roles & (FURNITURE | BESIDE):  # only hidden
        return not _is_folded(block)
    if block.tag in ("td", "th", "dt", "dd") or block.tag in HEADINGS:
        return False
    if block.roles & FURNITURE:
        return not (block.tag == "footer" and block.parent and block.parent.tag == "blockquote")
    # Manuals put footnotes and boxes of their own text in `aside`.
    return not block.element.matches(_NOTES)


def _is_folded(block: Block) -> bool:
    """Hidden only until it is opened, as the answer under a question is."""
    if block.roles & PANEL or block.element.attr("hidden") == "until-found":
        return True
    if not block.prose or block.parent is None:
        return False
    siblings = block.parent.children
    at = bisect_left(siblings, block.start, key=lambda one: one.start)
    before = siblings[at - 1] if at else block.parent
    if before.text.rstrip(" +").endswith(("?", "？", "؟")):
        return True
    return at > 0 and before.element.matches("[aria-expanded], :has(> [aria-expanded])")


def _is_site_header(block: Block) -> bool:
    if not block.roles & HEADER or block.linked < 0.4 * block.size or block.tag in HEADINGS:
        return False
    return block.element.closest("article, section, li, table") is None


def _is_product(document: Document) -> bool:
    if document.select_one('meta[property="og:type"][content*=product i]:not([content*=group])'):
        return True
    data = "".join([one.text for one in document.select('script[type="application/ld+json"]')])
    if '"ItemList"' in data or '"CollectionPage"' in data:
        return False
    return len(_PRODUCT.findall(data)) + len(document.select('[itemtype$="/Product"]')) in (1, 2)


def _drop_opinions_and_offers(root: Block, headline: Block | None) -> None:
    """A product's page tells of one product. Its reviews are comments."""
    for block in root.walk():
        if headline and block.holds(headline):
            continue
        offers = block.size > _PARAGRAPH and block.linked > 0.5 * block.size
        if (offers or block.roles & (REVIEWS | COMMENTS)) and block.size < 0.9 * root.size:
            block.drop()


def _narrow(root: Block, headline: Block | None) -> Block:
    """Down to the block that has nearly all of the text that is not links."""
    while children := root.kept_children():
        inner = max(children, key=_plain)
        if inner.tag in _WHOLES or not inner.children or root.own_prose:
            break
        if len(inner.element.select("pre")) < len(root.element.select("pre")):
            break
        if _plain(inner) < 0.85 * _plain(root) or inner.size < 0.3 * root.size:
            break
        if any(_is_content(one, inner, headline) for one in children if one is not inner):
            break
        root = inner
    return root


def _is_content(block: Block, beside: Block, headline: Block | None) -> bool:
    if headline and block.holds(headline):
        return True
    if block.tag in _WHOLES or block.tag in HEADINGS or block.element.select_one("pre"):
        return block.linked < 0.5 * block.size
    if headline and beside.holds(headline):
        return False
    return block.linked < 0.5 * block.size and bool(block.element.select_one("h2, h3"))


def _drop_menus(root: Block, headline: Block | None) -> None:
    """Lists of links before the content begins."""
    openings = (one for one in root.walk() if one.own_prose or one is headline or one.tag == "h2")
    first = next(openings, None)
    if first is None or root.linked > 0.6 * root.size:
        return
    for block in root.walk():
        if block.end >= first.start:
            continue
        if block.linked > 0.6 * block.size and block.tag not in HEADINGS:
            block.drop()
