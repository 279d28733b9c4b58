"""What `css()` and `xpath()` give."""

from __future__ import annotations

from typing import Any

import turbohtml

from streamspider.errors import PageError


class Element:
    """One element of a page."""

    __slots__ = ("_node",)

    def __init__(self, node: turbohtml.Element) -> None:
        self._node = node

    def __repr__(self) -> str:
        return f"<Element {self._node.tag}>"

    @property
    def text(self) -> str:
        """All text inside, on one line."""
        return " ".join(self._node.text.split())

    @property
    def html(self) -> str:
        return self._node.html

    def attr(self, name: str) -> str | None:
        return self._node.attr(name)

    def css(self, selector: str) -> Selection:
        return select_css(self._node, selector)

    def xpath(self, expression: str) -> list[Any]:
        return select_xpath(self._node, expression)


class Selection(list[Element]):
    """The elements that a selector matched. `text` and `attr` read the first, or give None."""

    @property
    def text(self) -> str | None:
        return self[0].text if self else None

    @property
    def texts(self) -> list[str]:
        return [element.text for element in self]

    def attr(self, name: str) -> str | None:
        return self[0].attr(name) if self else None


def select_css(node: turbohtml.Node, selector: str) -> Selection:
    if "::text" in selector or "::attr(" in selector:
        raise PageError(f'in "{selector}", write css(...).text or css(...).attr(name) instead')
    return Selection(map(Element, node.select(selector)))


def select_xpath(node: turbohtml.Node, expression: str) -> list[Any]:
    result = node.xpath(expression)
    if not isinstance(result, list):
        return [result]
    return [
        Element(found) if isinstance(found, turbohtml.Element) else getattr(found, "text", found)
        for found in result
    ]
