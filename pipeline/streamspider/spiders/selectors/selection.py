"""What `css()` and `xpath()` give."""

from __future__ import annotations

from collections.abc import Mapping
from re import Pattern
from typing import Any, SupportsIndex, TypeVar, overload

import turbohtml

from streamspider.spiders.selectors.patterns import matches
from streamspider.spiders.selectors.tree import Tree

T = TypeVar("T")


class _Readable:
    """Scrapy's ways to read a result. All give plain strings."""

    __slots__ = ()

    def getall(self) -> list[str]:
        """Each element as markup, and each text exactly as the page has it."""
        raise NotImplementedError

    @overload
    def re_first(
        self, regex: str | Pattern[str], *, replace_entities: bool = True
    ) -> str | None: ...

    @overload
    def re_first(
        self, regex: str | Pattern[str], default: T, replace_entities: bool = True
    ) -> str | T: ...

    def re_first(
        self, regex: str | Pattern[str], default: Any = None, replace_entities: bool = True
    ) -> Any:
        return next(iter(self.re(regex, replace_entities)), default)

    def re(self, regex: str | Pattern[str], replace_entities: bool = True) -> list[str]:
        """The matches in `getall()`, or their groups if the pattern has any."""
        return [one for text in self.getall() for one in matches(regex, text, replace_entities)]


class Element(_Readable):
    """One element of a page."""

    __slots__ = ("_node", "_tree")

    def __init__(self, node: turbohtml.Element, tree: Tree) -> None:
        self._node, self._tree = node, tree

    def __repr__(self) -> str:
        return f"<Element {self._node.tag}>"

    @property
    def text(self) -> str:
        """All text inside, on one line."""
        return " ".join(self._node.text.split())

    @property
    def html(self) -> str:
        return self.get() if self._tree.is_xml else self._node.html

    @property
    def attrib(self) -> dict[str, str]:
        return {name: self._node.attr(name) or "" for name in self._node.attrs}

    def attr(self, name: str) -> str | None:
        return self._tree.attribute(self._node, name)

    def get(self) -> str:
        return self._tree.markup(self._node)

    def getall(self) -> list[str]:
        return [self.get()]

    extract = get

    def css(self, selector: str) -> Selection:
        return selection_of(self._tree.css(selector, self._node), self._tree)

    def xpath(
        self, expression: str, namespaces: Mapping[str, str] | None = None, **variables: Any
    ) -> Selection:
        found = self._tree.xpath(expression, namespaces, variables, self._node)
        return selection_of(found, self._tree)


class SelectedText(_Readable, str):
    """A text or an attribute's value: a string that can be read as an element can."""

    __slots__ = ()

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # so that what reads a pickle needs none of our classes

    def get(self) -> str:
        return str(self)

    def getall(self) -> list[str]:
        return [str(self)]

    extract = get


class Selection(_Readable, list[Any]):
    """The elements, strings or numbers that a selector matched.

    `text`, `attr` and `get` read the first, or give None.
    """

    @overload
    def __getitem__(self, index: SupportsIndex) -> Any: ...

    @overload
    def __getitem__(self, index: slice) -> Selection: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        found = super().__getitem__(index)
        return Selection(found) if isinstance(index, slice) else found

    def __add__(self, other: list[Any]) -> Selection:
        return Selection(super().__add__(other))

    @property
    def text(self) -> str | None:
        return _one_line(self[0]) if self else None

    @property
    def texts(self) -> list[str]:
        return [_one_line(found) for found in self]

    @property
    def attrib(self) -> dict[str, str]:
        return _element(self[0]).attrib if self else {}

    def attr(self, name: str) -> str | None:
        return _element(self[0]).attr(name) if self else None

    @overload
    def get(self) -> str | None: ...

    @overload
    def get(self, default: T) -> str | T: ...

    def get(self, default: Any = None) -> Any:
        return _exact(self[0]) if self else default

    def getall(self) -> list[str]:
        return [_exact(found) for found in self]

    extract_first = get
    extract = getall

    def css(self, selector: str) -> Selection:
        return Selection(inner for found in self for inner in _element(found).css(selector))

    def xpath(
        self, expression: str, namespaces: Mapping[str, str] | None = None, **variables: Any
    ) -> Selection:
        return Selection(
            inner
            for found in self
            for inner in _element(found).xpath(expression, namespaces, **variables)
        )


def selection_of(results: list[Any], tree: Tree) -> Selection:
    return Selection([_member(found, tree) for found in results])


def _member(found: Any, tree: Tree) -> Any:
    match found:
        case turbohtml.Element():
            return Element(found, tree)
        case str():
            return SelectedText(found)
        case turbohtml.Comment():
            return SelectedText(found.html)
        case turbohtml.Node():
            return SelectedText(found.text)
    return found


def _exact(found: Element | str | float) -> str:
    if isinstance(found, Element):
        return found.get()
    return str(int(found) if isinstance(found, bool) else found)


def _one_line(found: Element | str | float) -> str:
    return found.text if isinstance(found, Element) else " ".join(_exact(found).split())


def _element(found: object) -> Element:
    if not isinstance(found, Element):
        raise TypeError(
            f"the selector gave the value {repr(found)[:60]}, not an element; "
            "read it with .get(), or select its element"
        )
    return found
