"""Runs selectors on a parsed page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import turbohtml

from streamspider.spiders.selectors.css import as_xpath
from streamspider.spiders.selectors.names import XmlNames

_AS_HTML = turbohtml.Html(formatter=turbohtml.Formatter.MINIMAL)  # `\s` then matches "&nbsp;"
_AS_XML = turbohtml.Html(xml=True)


class Tree:
    def __init__(self, document: turbohtml.Document, *, is_xml: bool = False) -> None:
        self._document, self.is_xml = document, is_xml
        self._names = XmlNames(document) if is_xml else None

    def css(self, selector: str, node: turbohtml.Node | None = None) -> list[Any]:
        node = node or self._document
        if path := as_xpath(selector, self.is_xml):
            return self._evaluate(node, self._names.in_xpath(path, ()) if self._names else path)
        return node.select(self._names.in_css(selector) if self._names else selector)

    def xpath(
        self,
        expression: str,
        namespaces: Mapping[str, str] | None,
        variables: Mapping[str, Any],
        node: turbohtml.Node | None = None,
    ) -> list[Any]:
        """A single value comes as a list of one."""
        options = dict(variables)
        if namespaces:
            options["namespaces"] = dict(namespaces)
        if "has-class" in expression:
            options["extensions"] = {(None, "has-class"): _has_class}
        path = self._names.in_xpath(expression, namespaces or ()) if self._names else expression
        try:
            found = self._evaluate(node or self._document, path, **options)
            # A relative path may start at the document or, as in Scrapy, at its root element.
            if not (found or node or path.startswith("/")) and (root := self._document.root):
                return self._evaluate(root, path, **options)
        except ValueError as error:
            error.args = (f"{error}, in the XPath {expression!r}",)
            raise
        return found

    def attribute(self, element: turbohtml.Element, name: str) -> str | None:
        return element.attr(self._names.attribute(name) if self._names else name)

    def markup(self, element: turbohtml.Element) -> str:
        return element.serialize(_AS_XML if self.is_xml else _AS_HTML)

    @staticmethod
    def _evaluate(node: turbohtml.Node, path: str, /, **options: Any) -> list[Any]:
        result = node.xpath(path, **options)
        return result if isinstance(result, list) else [result]


def _has_class(context: Any, *names: str) -> bool:
    node = context.context_node
    return isinstance(node, turbohtml.Element) and all(map(node.has_class, names))
