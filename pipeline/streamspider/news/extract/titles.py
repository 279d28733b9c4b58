"""The headline, without the site's name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from turbohtml import Document, Element, Node, Text

from streamspider.extract.raised import shown_text
from streamspider.news.extract.prose import is_paragraph

_SEPARATOR = re.compile(
    r"\s+[-–—|·•»:/]+\s+|\s*[|｜_]+\s*|-{2,}|-(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff])-(?!\d)"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HEADINGS = ("h1", "h2, h3, [class*=tit i], [id*=tit i], [class*=headline i]", "td, div, p, b")
_KICKER = re.compile(r"kicker|overline|eyebrow|dachzeile|topline|topic|label|badge|categor", re.I)
_LONGEST_TITLE = 400
_TEXT_BUDGET = 5_000_000


def find_title(
    document: Document, stated: Sequence[str], site: str
) -> tuple[str, Element | None, str]:
    """The title, the element that shows it, and the site's name if the window title ends in it.

    The headline is the heading that the page's tags or its window title repeat.
    """
    window = document.select_one("title:not(svg title)")
    window_title = " ".join(window.text.split())[:_LONGEST_TITLE] if window else ""
    titles = [title[:_LONGEST_TITLE] for title in (*stated, window_title) if title]
    titles = list(dict.fromkeys(titles))
    match document.select("h1"):  # the usual case needs no comparing
        case [only] if (text := _text_of(only)) != site and text in titles[:1] and len(only) == 1:
            if isinstance(only.children[0], Text):
                return _with_ending(text, only, window_title)
    mains = [_main_part(title, site) for title in titles]
    wanted = [(_letters(one), len(_letters(main))) for one, main in zip(titles, mains, strict=True)]
    openings = {_letters(_SEPARATOR.split(title)[0]) for title in titles}
    headline = None
    for query in _HEADINGS:
        repeats: dict[int, list[Element]] = {}
        for element, text in _short_elements(document, query):
            letters = _letters(text)
            if not letters or text == site:
                continue
            # A short headline can be outweighed by the site's name.
            opens = query == "h1" and letters in openings and not _is_link(element)
            if opens or any(letters in whole and len(letters) >= 0.6 * n for whole, n in wanted):
                repeats.setdefault(len(letters), []).append(element)
        if repeats:
            # Sticky bars and share boxes repeat it too.
            copies = repeats[max(repeats)][:5]
            headline = min(copies, key=_distance_to_story) if len(copies) > 1 else copies[0]
        elif query == "h1":
            headline = _lone_heading(document, titles, site)
        if headline:
            break
    title = _without_kicker(headline, mains) if headline else ""
    if headline and headline.select_one("sup, sub") and title == _text_of(headline):
        title = " ".join(shown_text(headline).split())
    title = title or (mains[0] if mains else "")
    return _with_ending(title, headline, window_title)


def _with_ending(
    title: str, headline: Element | None, window_title: str
) -> tuple[str, Element | None, str]:
    ending = _SEPARATOR.split(window_title)[-1]
    title = title.replace("\xad", "").removesuffix("¶").rstrip()
    return title, headline, ending if _letters(ending) not in _letters(title) else ""


def _without_kicker(headline: Element, titles: Sequence[str]) -> str:
    """A heading may hold a line above the headline, which only its style sets apart."""
    whole, holder = _text_of(headline), headline
    while len(parts := [one for one in holder.children if _is_shown(one)]) == 1:
        if not isinstance(parts[0], Element):
            return whole
        holder = parts[0]
    stated = [_letters(title) for title in titles] if len(parts) > 1 else []
    for at in range(1, min(len(parts), 4)):
        first, above = parts[0], " ".join("".join(one.text for one in parts[:at]).split())
        rest = " ".join("".join(one.text for one in parts[at:]).split())
        if not isinstance(first, Element) or rest[0].islower() or not _letters(rest):
            continue
        is_marked = at == 1 and _KICKER.search(first.attr("class") or "")
        is_title = _letters(rest) in stated or (is_marked and _letters(whole) not in stated)
        if is_title and _letters(whole) not in stated[:1] and len(rest) >= len(above):
            return rest
        glued = above[-1].isalnum() and rest[0].isupper() and whole == above + rest
        if glued and len(above) > 2:
            return f"{above}: {rest}"
    return whole


def _short_elements(document: Document, query: str) -> Iterator[tuple[Element, str]]:
    budget = _TEXT_BUDGET  # nested wrappers each hold the whole page's text
    for element in document.select(query)[:600]:
        if len(element) <= 12 and budget > 0:
            budget -= len(element.text)
            yield element, _text_of(element)


def _lone_heading(document: Document, titles: Sequence[str], site: str) -> Element | None:
    """The only `h1`, where the tags reword it for search engines or name just the site."""
    headings = [
        heading
        for heading in document.select("h1")[:20]
        if _text_of(heading) not in ("", site) and not heading.closest("nav, aside, footer")
    ]
    if len(headings) != 1:
        return None
    shown = _letters(_text_of(headings[0]))
    main = _letters(_main_part(titles[0], site)) if titles else ""
    return headings[0] if len(shown) >= 0.6 * len(main) and not _is_link(headings[0]) else None


def _is_shown(node: Node) -> bool:
    return isinstance(node, Element | Text) and bool(node.text.strip())


def _is_link(element: Element) -> bool:
    return bool(element.select_one("a") or element.closest("a"))


def _distance_to_story(heading: Element) -> int:
    texts = (
        node.data.strip()
        for node in islice(heading.following, 2000)
        if isinstance(node, Text) and getattr(node.parent, "tag", "") not in ("script", "style")
    )
    paragraphs = (
        position for position, text in enumerate(filter(None, texts)) if is_paragraph(text)
    )
    return next(paragraphs, 2000)


def _text_of(element: Element) -> str:
    text = element.text.strip()
    if len(text) > _LONGEST_TITLE:
        return ""
    return " ".join((element.to_text() if element.select_one("br") else text).split())


@lru_cache(maxsize=64)
def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).lower()


def _main_part(title: str, site: str) -> str:
    """From the start through the longest part: what follows names sections and the site."""
    parts = [part for part in _SEPARATOR.split(title) if part and part != site] or [title]
    longest = max(parts, key=len)
    if len(parts[0]) >= 0.6 * len(longest) and len(parts) > 1 and longest is parts[-1]:
        longest = parts[0]
    return title[title.find(parts[0]) : title.find(longest) + len(longest)].strip()
