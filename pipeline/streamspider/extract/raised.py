"""Raised and lowered text, which plain text would run together: 10³ is not 103."""

from __future__ import annotations

import copy
import re

from turbohtml import Element, Node, Text

_TAGS = ("sup", "sub")
_SMALL = {
    "sup": str.maketrans("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ"),
    "sub": str.maketrans("0123456789+-−–=()n", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ"),
}
_SIGNS = {"sup": "^", "sub": "_"}
_HAS_SMALL_FORM = re.compile(r"[0-9+\-−–=()n][0-9+\-−–=()n,\s]*")
# These read right on the line: "[1]", ".99", and the endings of "1st", "XIXe" and "Mme".
_READS_RIGHT = re.compile(
    r"[\[.,*†].*|st|nd|rd|th|[eè](?:re?|me)?s?|re|nde?|[oaºª]s?|(?:me|lle|gr)s?|r|TM|SM|M[CD]"
)
_LONGEST = 20  # anything longer is small print
_STYLED = (
    "span[style*=vertical-align], :is(span, small)[class]"
    ":is([class*=cent i], [class*=decimal i], [class*=fraction i], [class*=sup i])"
)
_ALIGNED = re.compile(r"vertical-align:\s*(su[pb])")
_CENTS = re.compile(
    r"(?:(?<![a-z])|(?=[A-Z]))(?i:cents?|decimals?|fraction|sup|superscript)(?![a-z])"
)
_MAY_BE_RAISED = (*_TAGS, "span", "small", "math")


def mark_raised(root: Node) -> None:
    """Puts `sup` and `sub` where a page uses a style, a class or MathML instead."""
    for element in root.select(_STYLED):
        if aligned := _ALIGNED.search(element.attr("style") or ""):
            element.tag = aligned[1]
        elif _is_cents(element):
            element.tag = "sup"
    for formula in root.select("math:not(math *)"):
        _mark_formula(formula)


def spell_raised(root: Node) -> None:
    """Writes `sup` and `sub` in small digits, or else as in `e^x` and `V_max`."""
    for element in reversed(list(root.iter_elements(_TAGS))):
        tag, element.tag = element.tag, "span"
        text = element.text
        if not 0 < len(mark := text.strip()) <= _LONGEST:
            continue
        if _HAS_SMALL_FORM.fullmatch(mark):
            element.set_text(text.translate(_SMALL[tag]))
        elif _is_attached(element) and not _reads_right(mark, tag):
            whole = mark if mark.isalnum() else f"({mark})"
            element.set_text(text.replace(mark, _SIGNS[tag] + whole))


def shown_text(element: Element) -> str:
    """Its `text`, with what is raised or lowered spelled out."""
    if next(element.iter_elements(_MAY_BE_RAISED), None) is None:
        return element.text
    element = copy.deepcopy(element)
    mark_raised(element)
    spell_raised(element)
    return element.text


def _reads_right(mark: str, tag: str) -> bool:
    is_word = any(map(str.isalnum, mark))
    return not is_word or (tag == "sup" and _READS_RIGHT.fullmatch(mark) is not None)


def _before(element: Element) -> str:
    """The character before it."""
    before = element.previous_sibling
    if before is None and (parent := element.parent) and parent.matches("a, span, i, em, b"):
        before = parent.previous_sibling
    return before.text[-1:] if before else ""


def _is_attached(element: Element) -> bool:
    return bool(_before(element).strip()) and not element.text[0].isspace()


def _is_cents(element: Element) -> bool:
    if not _CENTS.search((element.attr("class") or "")[:300]) or len(element) != 1:
        return False
    return _before(element).isdecimal() and element.text.strip().isdecimal()


def _mark_formula(formula: Element) -> None:
    for element in formula.select("msup, msub, msubsup, mfrac"):
        parts = [one for one in element.children if isinstance(one, Element)]
        if element.tag != "mfrac":
            tags = _TAGS[::-1] if element.tag == "msubsup" else (element.tag[1:],)
            for part, tag in zip(parts[1:], tags, strict=False):
                part.wrap(Element(tag))
        elif len(parts) == 2:
            parts[0].insert_after(Text("/"))
            for part in parts:
                if not part.matches("mn, mi"):
                    part.insert_before(Text("("))
                    part.insert_after(Text(")"))
    if not (formula.attr("alttext") or formula.select_one("annotation")):  # no TeX stands for it
        formula.strip_tags(":not(sup, sub)")
        formula.unwrap()
