"""Choose the selector for a clicked element that holds best on the site's other articles."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice
from typing import Literal

from turbohtml import Document, Element

from streamspider.errors import InputError
from streamspider.news.extract.selector import Selector, parse_selector
from streamspider.news.picking.candidates import Candidate, ancestors, candidates, classes

Part = Literal["title", "text", "published", "source", "author", "remove"]

_PROSE = "p, h2, h3, h4, ul, ol, blockquote, pre, table"
_INLINE = "a, b, i, u, em, strong, span, font, small, mark, code, sup, sub, q, cite"
# A name ends at a separator, a date or the next label.
_NAME = r"\s*(.+?)(?:\s*[|｜·•]| - | on |, \pL+\.? \d|,? \d|\s\S+[:：]|$)"
_AFTER_LABEL = {
    "source": r"(?i)(?:source|[来來]源)\s*[:：]" + _NAME,
    "author": r"(?i)(?:(?:author|作者|[记記]者)\s*[:：]|\bby:? )" + _NAME,
}
_LONGEST_BYLINE = 300
_MOST_CANDIDATES = 300
_SAME_PLACE = 0.7


@dataclass(frozen=True, slots=True)
class Choice:
    selector: Selector
    elements: Sequence[Element]  # what it gives on the clicked page
    by_place: bool


def choose(part: Part, clicked: Element, page: Document, others: Sequence[Document]) -> Choice:
    """Raises InputError if no selector can stand for the element."""
    wanted, suffix = _story(clicked) if part == "text" else ([clicked], "")
    place = _place(wanted[0])
    ranked = []
    for candidate, selector in _valid(wanted[0]):
        found = _found(selector, page)
        if not _gives(part, found, wanted) or (suffix and selector.xpath):
            continue
        # The first of several different matches is also chosen by its place.
        by_place = candidate.by_place or (
            part != "text" and len({_words(one) for one in found}) > 1
        )
        if part == "remove" and (candidate.by_place or not _is_named(selector)):
            continue  # it would cut a paragraph of the story from other pages
        firsts = [found[0] for other in others if (found := _found(selector, other))]
        holds = sum(_is_at(one, place) for one in firsts)
        strays = len(firsts) - holds
        rank = (part != "remove" and not holds, by_place, strays - 2 * holds, candidate.cost)
        ranked.append((rank, selector, by_place))
    if not ranked:
        raise InputError(
            "nothing in the page's markup tells this apart from the rest: "
            "choose the element around it, or another one"
        )
    _, selector, by_place = min(ranked, key=lambda one: one[0])
    selector = replace(selector, query=selector.query + suffix, pattern=_pattern(part, clicked))
    elements = _found(selector, page) if part in ("text", "remove") else wanted
    return Choice(selector, elements, by_place and part != "remove")


def _valid(element: Element) -> Iterator[tuple[Candidate, Selector]]:
    for candidate in islice(candidates(element), _MOST_CANDIDATES):
        with suppress(ValueError):  # too long
            yield candidate, parse_selector(candidate.query)


def _found(selector: Selector, document: Document) -> list[Element]:
    matches = (one for one in selector.matches(document) if isinstance(one, Element))
    return list(islice((one for one in matches if one.text.strip() or one.attr("datetime")), 200))


def _gives(part: Part, found: list[Element], wanted: list[Element]) -> bool:
    if part == "text":
        return found == wanted
    if part == "remove":
        return wanted[0] in found and all(classes(one) == classes(wanted[0]) for one in found)
    return found[:1] == wanted


def _is_named(selector: Selector) -> bool:
    """Whether its last step says more than a tag that stories are made of."""
    return not re.search(r"(?:^|[ /])(?:p|div|span|a|b|i|em|strong|li|ul|ol|h\d)$", selector.query)


def _story(clicked: Element) -> tuple[list[Element], str]:
    """A click in one paragraph means all of them: their holders, and a step from there."""
    holder = clicked
    if clicked.tag != "body" and not clicked.select_one(_PROSE):
        holder = next(one for one in (clicked, *ancestors(clicked)) if not one.matches(_INLINE))
    while holder.matches(f"{_PROSE}, li") and isinstance(holder.parent, Element):
        holder = holder.parent
    if holder != clicked and holder.select_one("h1"):
        return [holder], f" > :is({_PROSE})"
    # Some sites cut a story into like blocks, with advertisements between them.
    for block in (holder, *ancestors(holder)):
        if _words(block) != _words(holder) or block.parent is None:
            break
        twins = [one for one in block.parent.children if _is_twin(one, block)]
        if len(twins) > 1:
            return [one for one in twins if isinstance(one, Element)], ""
    return [holder], ""


def _is_twin(node: object, block: Element) -> bool:
    if not isinstance(node, Element) or node.tag != block.tag or not node.text.strip():
        return False
    is_paragraph = not any(one.select_one(f"div, {_PROSE}") for one in (node, block))
    return classes(node) == classes(block) and (bool(classes(block)) or is_paragraph)


def _place(element: Element) -> list[str]:
    return [element.tag, *(one.tag for one in ancestors(element))]


def _is_at(element: Element, place: list[str]) -> bool:
    """False of a match in a sidebar, say, on a page that lacks what was clicked."""
    return SequenceMatcher(None, _place(element), place).ratio() > _SAME_PLACE


def _pattern(part: Part, element: Element) -> str:
    """For a line such as "3 May | Source: Reuters | By Ann Lee", which has no element for each."""
    words = _words(element)
    if part not in _AFTER_LABEL or len(words) > _LONGEST_BYLINE:
        return ""
    name = Selector("", pattern=_AFTER_LABEL[part]).value_of(element)
    only_label_before = re.fullmatch(rf"(?i)(?:[^\d\s|]+ ?[:：]|by) ?{re.escape(name)}", words)
    return _AFTER_LABEL[part] if name and not only_label_before else ""


def _words(element: Element) -> str:
    return " ".join(element.text.split())
