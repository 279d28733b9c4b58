"""Cut a page down for trafilatura, which tests every element many times over.

What goes here it would drop itself, at many times the cost.
"""

from __future__ import annotations

from turbohtml import Document, Element

_NEVER_TEXT = "meta, source, img, input, head > :not(script)"
# A class can make a heading of `strong`.
_FORMATTING = "b, i, em, strong:not([class]), u, font, small, abbr, cite"
# Discourse keeps a thread's posts in that attribute.
_EMPTY = ":is(div, span, li, ul, section):empty:not([data-preloaded])"
_EMPTY_LEVELS = 3
_FEWEST_MENU_LINKS = 5
_LONGEST_MENU_LABEL = 30  # on average


def lean_markup(document: Document) -> str:
    """Changes the document."""
    document.remove(_NEVER_TEXT)
    document.strip_tags(_FORMATTING)
    for _ in range(_EMPTY_LEVELS):
        document.strip_tags(_EMPTY)  # not removed, as a space in one may part two words
    for candidate in document.select("ul:not(ul ul, article ul, main ul)"):
        if _is_menu(candidate):
            candidate.extract()
    # Links within the page stay: trafilatura tells a heading's permalink by them.
    for link in document.select('a[href]:not([href^="#"])'):
        del link.attrs["href"]
    return document.html


def _is_menu(element: Element) -> bool:
    links = element.select("a:not(a a)")
    if len(links) < _FEWEST_MENU_LINKS:
        return False
    linked = _letters("".join([link.text for link in links]))
    return 0.9 * _letters(element.text) < linked < _LONGEST_MENU_LABEL * len(links)


def _letters(text: str) -> int:
    return len("".join(text.split()))
