"""Find an article's body on a page that has no rule for it."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import turbohtml
from turbohtml import Document, Element, Text

from streamspider.parse.news.clean import NOT_CONTENT, Body, clean_body
from streamspider.parse.news.prose import SENTENCE_MARK, weight

_INLINE = frozenset(
    "a b big code em font i label mark s small span strong sub sup u".split()  # noqa: SIM905
)
_FURNITURE = re.compile(
    r"comment|footer|copyright|recommend|related|sidebar|share|breadcrumb|login|popup|disclaimer"
    r"|statement|qrcode|\bfoot|\bnav|\bmenu",
    re.IGNORECASE,
)
_HIDDEN = '[hidden], [style*="display:none" i], [style*="display: none" i]'
_SMALL_PRINT = re.compile(
    r"版权所有|ICP[备证]|许可证|未经.{0,12}(?:授权|许可)|免责声明|不代表.{0,12}(?:观点|立场)|©"
)
# What a unit of text is worth to the element that holds it; a sentence's is 1.
_LINK_WORTH = -1.0
_FRAGMENT_WORTH = -0.2
# Of two nested candidates, the outer must add this share to win.
_STEP_COST = 0.08


def find_body(document: Document, url: str, title: str, language: str | None) -> Body:
    """Changes the document."""
    if language == "zh" and (element := _densest(document)):
        _drop_headline(element, title)
        return clean_body([element], url)
    element = _by_trafilatura(document)
    if element is None:
        return Body("", "")
    _drop_headline(element, title)
    return clean_body([element], url)


def _drop_headline(element: Element, title: str) -> None:
    for heading in element.select("h1, h2")[:2]:
        if " ".join(heading.text.split()) == title:
            heading.decompose()


@cache
def _options() -> Any:
    from trafilatura.settings import Extractor

    return Extractor(output_format="python", fast=True, comments=False, images=True)


def _by_trafilatura(document: Document) -> Element | None:
    from lxml.etree import tostring
    from trafilatura import bare_extraction
    from trafilatura.htmlprocessing import convert_to_html

    found: Any = bare_extraction(document.html, options=_options())
    if found is None:
        return None
    markup = tostring(convert_to_html(found.body)[0], encoding="unicode", method="html")
    return turbohtml.parse_fragment(markup)


def _densest(document: Document) -> Element | None:
    """The element whose sentences most outweigh its links and fragments.

    Chinese templates rarely use the class names that trafilatura looks for, but Chinese
    punctuation marks running text well: menus and headlines have next to none.
    """
    page = document.select_one("body")
    if page is None:
        return None
    page.remove(NOT_CONTENT)
    elements = list(page.iter_elements(include_self=True))
    worth, linked, total = _weigh(elements)
    whole = sum(value for value in worth.values() if value > 0)
    prose = {element: max(value, 0.0) for element, value in worth.items()}
    furniture = set()
    marked = set(page.select(f"nav, aside, footer, {_HIDDEN}"))
    for element in reversed(elements[1:]):  # children before their parents
        parent = element.parent
        assert isinstance(parent, Element)
        names = f"{element.attr('class')} {element.attr('id')}"
        # Layout wrappers carry such names too, as in "has-sidebar".
        if (element in marked or _FURNITURE.search(names)) and not (
            prose[element] > 0.4 * whole and _holds_story(element, names)
        ):
            furniture.add(element)
            continue
        # A list of links inside the story is cut out later, so it costs little.
        worth[parent] += max(worth[element], -150.0)
        prose[parent] += prose[element]
        linked[parent] += linked[element]
        total[parent] += total[element]
    for element in furniture:
        element.extract()
    best = None
    for element in reversed(list(page.iter_elements(include_self=True))):
        if element.tag not in _INLINE and worth[element] > (
            worth[best] * (1 + _STEP_COST * (element in best.ancestors)) if best else 0
        ):
            best = element
    if best is None:
        return None
    if (
        best.tag == "p"
        and isinstance(best.parent, Element)
        and worth[best.parent] > 0.8 * worth[best]
    ):
        best = best.parent
    for element in best.select("div, ul, ol, dl, table, section, p"):
        if linked[element] > 0.6 * total[element] and not element.select_one("img:not(a img)"):
            element.extract()
    return best


def _holds_story(element: Element, names: str) -> bool:
    return bool(element.select_one("h1")) or not re.search("comment|foot", names, re.IGNORECASE)


_Tally = dict[Element, float]


def _weigh(elements: list[Element]) -> tuple[_Tally, _Tally, _Tally]:
    """For each block, the worth, linked weight and whole weight of the text directly in it."""
    worth, linked, total = (dict.fromkeys(elements, 0.0) for _ in range(3))
    block_of: dict[Any, Element] = {}
    in_link: dict[Any, bool] = {}
    own: dict[Element, list[str]] = {}
    for element in elements:
        parent = element.parent
        block = block_of[element] = block_of[parent] if element.tag in _INLINE else element
        in_link[element] = element.tag == "a" or in_link.get(parent, False)
        text = "".join(child.data.strip() for child in element if isinstance(child, Text))
        total[block] += weight(text)
        if in_link[element]:
            linked[block] += weight(text)
        elif text:
            own.setdefault(block, []).append(text)
    for block in elements:
        text = "".join(own.get(block, ()))
        size = weight(text)
        if not (SENTENCE_MARK.search(text) and size > linked[block]):
            worth[block] = _FRAGMENT_WORTH * size + _LINK_WORTH * linked[block]
        elif size > 600 or not _SMALL_PRINT.search(text):
            worth[block] = size
    return worth, linked, total
