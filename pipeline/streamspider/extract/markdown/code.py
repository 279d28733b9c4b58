"""Code and formulas, freed of what highlighters wrap them in."""

from __future__ import annotations

import re
from itertools import islice

from turbohtml import Element

from streamspider.extract.raised import shown_text, spell_raised

_GUTTERS = ".linenos, .lineno, .lnt, .ln, .gutter, .rouge-gutter, .line-numbers-rows, .line-number"
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:(?:language|lang|highlight(?:-source)?)-|brush:\s*|sourceCode\s+)([\w+#.-]{1,30})"
)
_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "undefined")
_WRAPPERS = 3  # how far above a block its language may be named


def tidy_code(root: Element) -> None:
    for cell in root.select("td[class]"):
        if cell.matches(_GUTTERS) and not any(map(str.isalpha, cell.text)):
            cell.extract()
    for block in root.select("pre"):
        if not (block.parent and isinstance(block.parent, Element) and block.parent.closest("pre")):
            _tidy_block(block)
    for signature in root.select("dt.sig"):  # Sphinx sets a signature in many styles of type
        signature.remove(".headerlink, .viewcode-link")
        _set_code(signature, shown_text(signature))
    for formula in root.select("math"):
        source = formula.select_one('annotation[encoding*="tex" i]')
        if tex := source.text if source else formula.attr("alttext"):
            formula.replace_with(_set_code(Element("span"), tex))
    for tag in ("tt", "samp"):
        for element in root.select(tag):
            element.tag = "code"
    for raised in root.select("sup, sub"):
        if raised.tag != "span" and (code := raised.closest("code, kbd")):  # which shows no tags
            spell_raised(code)


def _tidy_block(block: Element) -> None:
    language = _language(block)
    spell_raised(block)
    for number in block.select(_GUTTERS):
        if not number.text.strip("0123456789 \n.:"):
            number.extract()
    for line_break in block.select("br"):
        line_break.tag = "span"
        line_break.set_text("\n")
    for line in block.select("div, p, li"):
        following = line.next_sibling
        if not line.text.endswith("\n") and not (following and following.text.startswith("\n")):
            line.insert_adjacent_html("beforeend", "\n")
    block.set_text(block.text.replace("\xa0", " ").strip("\n"))
    block.attrs["class"] = f"language-{language}" if language else ""


def _language(block: Element) -> str:
    above = (one for one in islice(block.ancestors, _WRAPPERS) if isinstance(one, Element))
    for element in filter(None, (block.select_one("code"), block, *above)):
        named = _LANGUAGE.search(element.attr("class") or "")
        name = named[1] if named else element.attr("data-language") or element.attr("data-lang")
        if name and _NAME.fullmatch(name):
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""


def _set_code(element: Element, text: str) -> Element:
    element.set_text(" ".join(text.split()))
    element.wrap_children(Element("code"))
    return element
