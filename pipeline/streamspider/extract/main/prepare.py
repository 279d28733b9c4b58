"""Make the copy of a page that is cut down to its content."""

from __future__ import annotations

import copy
from itertools import islice

from turbohtml import Element, Text

_NEVER_CONTENT = (
    "script, style, template, svg, iframe, object, embed, canvas, video, audio, select, textarea, "
    "input, link, meta, source, rt, rp"
)
_CONTROLS = (
    "a.headerlink, ins.adsbygoogle, button:not([aria-controls], h2 *, h3 *, dt *,"
    " [class*=accordion], [class*=accordion] > *, [class*=faq], [class*=faq] > *)"
)
_COMMENTS = "#comments, .comments, .comment, .comment-list, .commentlist"
_FEWEST_MENU_LINKS, _MOST_MENU_LINKS = 4, 2000
_LONGEST_NOTICE = 500
_MOST_NODES = 60_000  # each costs some microseconds in Python


def readable_copy(body: Element | None) -> Element:
    """Without what no reader takes for its text."""
    page = copy.deepcopy(body) if body else Element("div")
    page.remove(_NEVER_CONTENT)  # a list of bare tags is matched far sooner than a mixed one
    page.remove(_CONTROLS)
    # Some sites give their whole content only to browsers without scripts.
    for fallback in page.select("noscript")[:100]:
        if len(fallback.text) > _LONGEST_NOTICE and fallback.select_one("p"):
            fallback.tag = "div"
    page.remove("noscript")
    # Menus are most of a page's elements. One that is never closed may hold the content too.
    for frame in list(filter(_is_only_frame, page.select("nav, footer:not(blockquote > *)")[:50])):
        frame.extract()
    if page.select_one("pre"):
        page.strip_tags("pre span:not([class*=line])")  # colours
    return page


def _is_only_frame(frame: Element) -> bool:
    if next(frame.iter_elements(("h1", "main", "article")), None):
        return False
    return next(islice(frame.iter_elements("p"), 10, None), None) is None


def shrink_menus(page: Element) -> None:
    """Empties each list of links but for its longest, which still shows where a story ends."""
    for menu in list(filter(_is_menu, page.select("ul:not(ul ul)")[:100])):
        link = max(menu.select("a[href]"), key=lambda link: len(link.text)).extract()
        menu.clear()
        menu.tag = "nav"
        menu.append(link)


def _is_menu(element: Element) -> bool:
    links = element.select("a[href]")
    if not _FEWEST_MENU_LINKS <= len(links) <= _MOST_MENU_LINKS:
        return False
    linked = "".join([link.text for link in links])
    return len("".join(linked.split())) > 0.9 * len("".join(element.text.split()))


def fits(page: Element, story: bool) -> bool:
    """Whether it is small enough to be read block by block, if need be without its comments."""
    if not _is_huge(page):
        return True
    return story and not _is_huge(page.remove(f":is({_COMMENTS}):not(main, body)"))


def _is_huge(page: Element) -> bool:
    return next(islice(page.descendants, _MOST_NODES, None), None) is not None


def coarse_content(page: Element, story: bool) -> Element:
    """By tags alone. It may keep some furniture, but loses no text."""
    page.remove("nav, [role=navigation], [role=banner], [role=contentinfo], .navheader, .navfooter")
    if story:
        page.remove("h1, aside, figcaption")
    main = page.select_one("main, [role=main]")
    return main if main and 2 * len(main.text) > len(page.text) else page


def part_labels(root: Element) -> None:
    """Styles set neighbours such as a name and a price apart, where the markup has no space."""
    for element in root.select(":is(div, a, li) > :is(span, a, label, time, strong) + *")[:2000]:
        before = element.previous_sibling
        if not isinstance(before, Element):
            continue
        left, right = before.text[-2:], element.text[:1]
        is_word = len(left) == 2 and left[1].isalnum() and right.isalpha() and right < "\u0e00"
        if is_word and not element.closest("pre, code, sup, sub"):
            element.insert_before(Text(" "))
