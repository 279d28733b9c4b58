"""What a page says to machines: its JSON-LD, microdata and OpenGraph."""

from __future__ import annotations

from typing import Any

from turbohtml import Document, Element

from streamspider.extract.raised import shown_text
from streamspider.parse.json_ld import read_json_ld
from streamspider.parse.urls import resolve

MAX_MICRODATA = 2_000_000  # characters read; nested properties repeat their text
MAX_DEPTH = 12

_OPENGRAPH = ("og:", "article:", "product:", "book:", "profile:", "music:", "video:")
_ADDRESS_IN = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_IN = {"data": "value", "meter": "value", "time": "datetime"}


def data_of(document: Document, base: str) -> tuple[dict[str, Any], str | None]:
    """The three kinds by name, and a warning if some is left out."""
    microdata = _Microdata(document, base)
    blocks, is_whole = read_json_ld(document)
    data = {
        "json_ld": [one for block in blocks for one in _each(block)],
        "microdata": microdata.items(),
        "opengraph": _opengraph(document),
    }
    warnings = []
    if not is_whole:
        warnings.append("some JSON-LD is left out: it is too large, deep or broken")
    if microdata.cut:
        warnings.append("some microdata is left out: it is too large or deep")
    return data, "; ".join(warnings) or None


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _one_or_many(values: dict[str, list[Any]]) -> dict[str, Any]:
    return {name: some if some[1:] else some[0] for name, some in values.items()}


def _opengraph(document: Document) -> dict[str, Any]:
    found: dict[str, dict[str, None]] = {}
    for meta in document.select("meta"):
        name = meta.attr("property") or meta.attr("name") or ""
        if name.startswith(_OPENGRAPH) and (value := (meta.attr("content") or "").strip()):
            found.setdefault(name, {})[value] = None
    return _one_or_many({name: list(values) for name, values in found.items()})


class _Microdata:
    """In the shape of JSON-LD. turbohtml's own reader puts no bound on the text that it repeats."""

    def __init__(self, document: Document, base: str) -> None:
        self._document, self._base = document, base
        self._room, self.cut = MAX_MICRODATA, False
        self._properties: dict[Element | None, list[Element]] = {}
        self._by_id: dict[str | None, Element] = {}

    def items(self) -> list[dict[str, Any]]:
        scopes = self._document.select("[itemscope]")
        if not scopes:
            return []
        for element in self._document.select("[itemprop]"):
            self._properties.setdefault(_scope_of(element), []).append(element)
        if any(scope.attr("itemref") for scope in scopes):
            self._by_id = {one.attr("id"): one for one in reversed(self._document.select("[id]"))}
        tops = (one for one in scopes if not one.attr("itemprop") or _scope_of(one) is None)
        return [item for scope in tops if (item := self._item(scope, ()))]

    def _item(self, scope: Element, above: tuple[Element, ...]) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        if len(above) > MAX_DEPTH or not self._spend(10):
            self.cut = True
            return {}
        for key, name in ("@type", "itemtype"), ("@id", "itemid"):
            if (text := scope.attr(name)) and self._spend(len(text)):
                found[key] = [text.strip()]
        path = (*above, scope)
        for element in self._properties.get(scope, []) + self._referred_to(scope):
            for name in (element.attr("itemprop") or "").split():
                if element not in path and self._spend(len(name) + 10):
                    is_item = element.attr("itemscope") is not None
                    value = self._item(element, path) if is_item else self._value(element)
                    found.setdefault(name, []).append(value)
            if self._room < 0:
                break
        return _one_or_many(found)

    def _referred_to(self, scope: Element) -> list[Element]:
        found: list[Element] = []
        for name in (scope.attr("itemref") or "").split():
            if (target := self._by_id.get(name)) and self._room >= 0:
                self._spend(len(target.html))
                outer = _scope_of(target)
                inside = (target, *target.select("[itemprop]"))
                found += (one for one in inside if _scope_of(one) == outer)
        return found

    def _value(self, element: Element) -> str:
        value = element.attr("content")
        if value is None and element.tag in _ADDRESS_IN:
            address = element.attr(_ADDRESS_IN[element.tag]) or ""
            value = (address and resolve(address, self._base)) or address
        elif value is None:
            value = element.attr(_VALUE_IN.get(element.tag, "content")) or shown_text(element)
        return " ".join(value.split()) if self._spend(len(value)) else ""

    def _spend(self, characters: int) -> bool:
        self._room -= characters
        self.cut |= self._room < 0
        return self._room >= 0


def _scope_of(element: Element) -> Element | None:
    parent = element.parent
    return parent.closest("[itemscope]") if isinstance(parent, Element) else None
