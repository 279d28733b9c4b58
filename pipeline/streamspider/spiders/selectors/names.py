"""Lets selectors name XML elements as they read in the file, whatever their namespace or case."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable

import turbohtml

_NAME = r"[^\W\d][\w.-]*"
_XPATH_TOKEN = re.compile(
    rf"""\s*(?:"[^"]*"|'[^']*'|\${_NAME}|attribute\s*::|::"""
    rf"""|(?P<name>{_NAME}(?::(?:{_NAME}|\*))?)(?P<call>\s*(?:\(|::))?|\S)"""
)
_BEFORE_A_STEP = tuple("@:([,/|+-=<>")
_CSS_TOKEN = re.compile(
    r"""(?:"[^"]*"|'[^']*'|[.#:=][\w-]+)|(?P<bracket>\[\s*)?(?P<name>(?:[\w-]|\\[:.]|\b\|\b)+)"""
)


class XmlNames:
    """The names that one document uses."""

    def __init__(self, document: turbohtml.Document) -> None:
        tags: set[str] = set()
        attributes: set[str] = set()
        for element in document.iter_elements():
            tags.add(element.tag)
            attributes.update(element.attrs)
        self._tags, self._attributes = _spellings(tags), _spellings(attributes)

    def tag(self, name: str) -> str:
        return self._tags.get(name) or self._tags.get(name.lower(), name)

    def attribute(self, name: str) -> str:
        return self._attributes.get(name) or self._attributes.get(name.lower(), name)

    def in_css(self, selector: str) -> str:
        def respell(token: re.Match[str]) -> str:
            if not token["name"]:
                return token[0]
            name = token["name"].replace("\\", "").replace("|", ":")
            name = self.attribute(name) if token["bracket"] else self.tag(name)
            return (token["bracket"] or "") + re.sub("[:.]", r"\\\g<0>", name)

        return _CSS_TOKEN.sub(respell, selector)

    def in_xpath(self, expression: str, prefixes: Container[str]) -> str:
        """A name with one of these prefixes keeps its meaning in XPath."""
        written, last, is_step = [], "", True
        for token in _XPATH_TOKEN.finditer(expression):
            text, name = token[0], token["name"] or ""
            prefix, colon, rest = name.partition(":")
            if is_step and name and not token["call"] and not (colon and prefix in prefixes):
                is_attribute = last == "@" or re.fullmatch(r"attribute\s*::", last)
                name = self.attribute(name) if is_attribute else self.tag(name)
                test = f'starts-with(name(), "{prefix}:")' if rest == "*" else f'name() = "{name}"'
                text = f" *[{test}]"
            written.append(text)
            last = token[0].strip()
            # Where a step is due, `div` and `*` are names. Elsewhere they are operators.
            if token["call"]:
                is_step = True
            elif name or last == "*":
                is_step = not is_step
            else:
                is_step = last.endswith(_BEFORE_A_STEP) and not last.startswith("$")
        return "".join(written)


def _spellings(names: Iterable[str]) -> dict[str, str]:
    ordered = sorted(names)
    return {name.lower(): name for name in ordered} | {name: name for name in ordered}
