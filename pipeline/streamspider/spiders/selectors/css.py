"""Scrapy's additions to CSS, such as `::text`, `::attr()` and `:contains()`, as XPath."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from turbohtml import SelectorSyntaxError, convert

_TOKEN = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()\[\],]""", re.DOTALL)
_ENDING = re.compile(
    r"""::(?:text|attr\(\s*(?P<quote>["']?)(?P<name>[^\s"'()]+)(?P=quote)\s*\))\s*\Z""",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def as_xpath(selector: str, xml: bool) -> str | None:
    """None for standard CSS, which the tree answers by itself."""
    try:
        convert.css_specificity(selector)
    except SelectorSyntaxError as error:
        try:
            return " | ".join(_path(part, xml) for part in _parts(selector))
        except (ValueError, convert.SelectorError) as cause:
            if "::" not in selector and ":contains" not in selector:
                raise error from None
            raise SelectorSyntaxError(f'invalid CSS selector "{selector}": {cause}') from None
    return None


def _parts(selector: str) -> Iterator[str]:
    """Splits at the commas outside of quotes and brackets."""
    depth = start = 0
    for token in _TOKEN.finditer(selector):
        depth += (token[0] in "([") - (token[0] in ")]")
        if token[0] == "," and not depth:
            yield selector[start : token.start()]
            start = token.end()
    yield selector[start:]


def _path(part: str, xml: bool) -> str:
    ending = _ENDING.search(part)
    if not ending:
        return _elements(part, xml)
    start = part[: ending.start()]
    if not start or start[-1].isspace() or start[-1] in ">+~":
        start += "*"
    path = _elements(start, xml)
    if path.endswith("::*/*"):  # in Scrapy, `a ::text` takes in the text of `a` itself
        path = path.removesuffix("/*")
    if name := ending["name"]:
        name = name.replace("\\", "")
        return f"{path}/@{name}" if name.isidentifier() else f'{path}/@*[name() = "{name}"]'
    return f"{path}/text()"


def _elements(selector: str, xml: bool) -> str:
    import cssselect

    translator = cssselect.GenericTranslator() if xml else cssselect.HTMLTranslator()
    try:
        return translator.css_to_xpath(selector)
    except cssselect.SelectorError as error:
        try:
            return convert.css_to_xpath(selector)  # it knows newer CSS, but not `:contains()`
        except SelectorSyntaxError:
            raise ValueError(str(error)) from None
