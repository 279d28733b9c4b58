"""The selectors that could stand for an element, each with how far it can be trusted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

from turbohtml import Element

_NAME = re.compile(r"[A-Za-z_][\w-]{0,60}", re.ASCII)
# Names that belong to one page, or to one build of the site.
_PASSING_NAME = re.compile(r"\d{3}|\d[A-Za-z]+\d|(?:^|-)(?:css|sc|jsx|svelte|astro)-")
_NAMING_ATTRIBUTES = ("itemprop", "rel", "property", "data-testid", "data-component")
_LABEL = re.compile(r"[^\d'\":：]{1,24}[:：]|[Bb]y(?= )")
_LONE_LABEL = re.compile(r"[^\d'\"]{1,24}")
_TELLING_TAGS = ("h1", "article", "main", "time", "address", "header", "footer", "aside", "body")
_MOST_ANCESTORS = 6
_MOST_CLASSES = 5


@dataclass(frozen=True, slots=True)
class Candidate:
    query: str
    cost: int  # higher for one that is longer, or likelier to break
    by_place: bool = False  # so a page that lacks the element gives its neighbour


def candidates(element: Element) -> Iterator[Candidate]:
    own = _names(element)
    yield from (one for one in own if one.query != _tag(element) or one.query in _TELLING_TAGS)
    yield from _by_label(element)
    path = _tag(element)
    for distance, ancestor in enumerate(islice(ancestors(element), _MOST_ANCESTORS)):
        for outer in _names(ancestor)[:4]:
            cost = outer.cost + distance + 1
            yield from (Candidate(f"{outer.query} {one.query}", cost + one.cost) for one in own[:4])
            yield Candidate(f"{outer.query} > {path}", cost + own[-1].cost + 1)
        path = f"{_tag(ancestor)} > {path}"
    yield from _by_place(element)


def ancestors(element: Element) -> Iterator[Element]:
    return (one for one in element.ancestors if isinstance(one, Element) and one.tag != "html")


def classes(element: Element) -> list[str]:
    return (element.attr("class") or "").split()


def _tag(element: Element) -> str:
    return element.tag if _NAME.fullmatch(element.tag) else "*"


def _names(element: Element) -> list[Candidate]:
    """The cheapest first."""
    tag = _tag(element)

    def named(suffix: str, cost: int) -> Candidate:
        return Candidate(tag + suffix, cost + 20 * bool(_PASSING_NAME.search(suffix[1:])))

    own = [name for name in classes(element) if _NAME.fullmatch(name)][:_MOST_CLASSES]
    names = [named(f".{name}", 1) for name in own]
    names += [named(f".{one}.{other}", 3) for one, other in combinations(own, 2)]
    if _NAME.fullmatch(identifier := element.attr("id") or ""):
        names.append(named(f"#{identifier}", 1))
    for attribute in _NAMING_ATTRIBUTES:
        if re.fullmatch(r"[\w:.-]{1,60}", value := element.attr(attribute) or ""):
            names.append(named(f'[{attribute}="{value}"]', 1))
    names.append(Candidate(tag, 2 if tag in _TELLING_TAGS else 8))
    return sorted(names, key=lambda name: name.cost)


def _by_label(element: Element) -> Iterator[Candidate]:
    """As in "Source: Reuters", whether the label is in the element, its parent or its sibling."""
    tag, parent = _tag(element), element.parent
    if label := _LABEL.match(_words(element)):
        yield Candidate(f"//{tag}[{_begins(label[0])}][not({tag}[{_begins(label[0])}])]", 6)
    elif isinstance(parent, Element) and (label := _LABEL.match(_words(parent))):
        yield Candidate(f"//{_tag(parent)}[{_begins(label[0])}]/{tag}", 7)
    before = next(_elements_before(element), None)
    if before and _is_label(before):
        labelled = f"//{_tag(before)}[normalize-space()='{_words(before)}']"
        yield Candidate(f"{labelled}/following-sibling::{tag}[1]", 6)


def _is_label(element: Element) -> bool:
    words = _words(element)
    if element.tag in ("dt", "th", "label"):
        return bool(_LONE_LABEL.fullmatch(words))
    return bool(_LABEL.fullmatch(words)) or words.lower() == "by"


def _begins(label: str) -> str:
    return f"starts-with(normalize-space(), '{label}')"


def _words(element: Element) -> str:
    return re.sub(r"[ \t\r\n]+", " ", element.text).strip(" ")  # as normalize-space() does


def _by_place(element: Element) -> Iterator[Candidate]:
    if before := next(_elements_before(element), None):
        for name in _names(before)[:2]:
            yield Candidate(f"{name.query} + {_tag(element)}", name.cost + 2, by_place=True)
    path, inner = "", element
    for distance, ancestor in enumerate(ancestors(element)):
        place = 1 + sum(one.tag == inner.tag for one in _elements_before(inner))
        path = f" > {_tag(inner)}:nth-of-type({place}){path}"
        for name in _names(ancestor)[:2]:
            yield Candidate(name.query + path, name.cost + 2 * distance + 2, by_place=True)
        inner = ancestor


def _elements_before(element: Element) -> Iterator[Element]:
    return (one for one in element.previous_siblings if isinstance(one, Element))
