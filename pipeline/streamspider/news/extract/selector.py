"""A user's CSS selector or XPath, checked so that it cannot hang a worker."""

from __future__ import annotations

import re
from dataclasses import dataclass

import turbohtml
from turbohtml import Element, Node

from streamspider.config.patterns import compile_pattern
from streamspider.extract.raised import shown_text

MAX_SELECTOR_LENGTH = 500

_XPATH_START = re.compile(r"\(*(?:\.{0,2}/|[a-z-]+\(|[a-z-]+::(?!text|attr)|@)")
_SCRAPY_SUFFIX = re.compile(r"\s*::(?:text|attr\(\s*([\w:-]+)\s*\))$")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
# These run on a backtracking engine.
_REGEX_FUNCTION = re.compile(r"(?:\b(?:matches|replace|tokenize)|\w:[\w-]+)\s*\(")
_FUNCTION = re.compile(r"([A-Za-z][\w-]*)\s*\(")
_FUNCTIONS = frozenset(
    "and boolean ceiling comment concat contains count ends-with false floor id lang last "  # noqa: SIM905
    "local-name lower-case name node normalize-space not number or position round starts-with "
    "string string-join string-length substring substring-after substring-before sum text "
    "translate true upper-case".split()
)
_FAR_STEP = re.compile(r"/|\.\.|(?:following|preceding|ancestor|descendant|parent)[a-z-]*\s*::")
_PAGE_WIDE_STEP = re.compile(r"(?:following|preceding)\s*::|(?:^|[\s\[(,=<>|])/|\bid\s*\(")
_CLIMB = re.compile(r"\.\.|ancestor|parent\s*::")


@dataclass(frozen=True, slots=True)
class Selector:
    """Picks elements, or one attribute of each, and optionally a part of their text."""

    query: str
    xpath: bool = False
    attribute: str = ""
    pattern: str = ""

    @property
    def gives_elements(self) -> bool:
        return not (self.attribute or self.pattern)

    def matches(self, root: Node) -> list[Element | str]:
        if not self.xpath:
            return list(root.select(self.query))
        found = root.xpath(self.query)
        if not isinstance(found, list):
            return [f"{found:g}" if isinstance(found, float) else str(found)]
        return [one if isinstance(one, Element | str) else one.text for one in found]

    def value_of(self, match: Element | str) -> str:
        if isinstance(match, str):
            value = match
        elif self.attribute:
            value = match.attr(self.attribute) or ""
        elif match.tag == "meta":
            value = match.attr("content") or ""
        else:
            value = shown_text(match)
        value = " ".join(value.split())
        if not self.pattern:
            return value
        found = compile_pattern(self.pattern).search(value)
        if not found:
            return ""
        return str(next((group for group in found.groups() if group), found.group(0))).strip()


def parse_selector(
    query: str, *, xpath: bool | None = None, attribute: str = "", pattern: str = ""
) -> Selector:
    """Raises ValueError with a message for the user. `xpath=None` goes by the spelling."""
    if len(query) > MAX_SELECTOR_LENGTH:
        raise ValueError(f"a selector may have at most {MAX_SELECTOR_LENGTH} characters")
    if xpath is None:
        xpath = bool(_XPATH_START.match(query))
    if xpath:
        _check_xpath(query)
    elif suffix := _SCRAPY_SUFFIX.search(query):
        query, attribute = query[: suffix.start()], attribute or suffix[1] or ""
    if pattern:
        compile_pattern(pattern)
    selector = Selector(query, xpath, attribute.lower().removeprefix("@"), pattern)
    try:
        selector.matches(turbohtml.parse("<p>"))
    except (ValueError, TypeError) as error:
        reason = str(error).rpartition('": ')[2]
        raise ValueError(f'"{query}" is not {_advice(query, xpath, reason)}') from None
    return selector


def _advice(query: str, xpath: bool, reason: str) -> str:
    if xpath:
        return f"an XPath ({reason}); write one such as //div[@class='story']"
    if ":contains" in query:
        return "a CSS selector; to match by text, use an XPath such as //p[contains(., 'Source')]"
    return f"a CSS selector ({reason}); write one such as div.story, or an XPath starting with //"


def _check_xpath(query: str) -> None:
    """Refuse what could cost more than one sweep of the siblings or subtree of each node."""
    bare = _QUOTED.sub("''", query)
    if _REGEX_FUNCTION.search(bare.replace("::", " ")):
        raise ValueError(f'"{query}" uses a pattern or an extension; use the "regex" key instead')
    if unknown := sorted(set(_FUNCTION.findall(bare)) - _FUNCTIONS):
        raise ValueError(f'XPath has no function "{unknown[0]}"; try contains or starts-with')
    if "$" in bare:
        raise ValueError(f'"{query}" uses a variable; write its value instead')
    levels = ["", "", ""]  # the text outside predicates, inside one, and inside several
    depth = 0
    for character in bare:
        depth += character == "["
        levels[max(0, min(depth, 2))] += character
        depth -= character == "]"
    climbs_and_descends = _CLIMB.search(levels[1]) and re.search("//|descendant", levels[1])
    if _PAGE_WIDE_STEP.search(levels[1]) or climbs_and_descends or _FAR_STEP.search(levels[2]):
        raise ValueError(
            f'"{query}" searches the page again for each element, which can take minutes; '
            "inside [ ], test only the element, its children or its siblings"
        )
