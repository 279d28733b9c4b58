"""The part of a page that surely holds its content, so that the rest need not be read."""

from __future__ import annotations

from turbohtml import Document, Element

MAIN = "main, [role=main]"

_LEAST_TEXT = 1000
_MOST_PARAGRAPHS = 1000
_STORY_SHARE, _MAIN_SHARE = 0.7, 0.3  # of the text in the page's paragraphs


def region_of(document: Document, title: str, *, story: bool) -> Element | None:
    """The `article` or `main` around the headline, if it has enough of the paragraphs."""
    headlines = document.select("h1")[:3]
    if story and len(headlines) > 1:
        headlines = [one for one in headlines if one.text.split() == title.split()]
    region = headlines[0].closest(f"article, {MAIN}" if story else MAIN) if headlines else None
    if region is None or region.closest("template, noscript"):
        return None
    if not story and len(document.select(MAIN)) > 1:
        return None
    if len(paragraphs := document.select("p")) > _MOST_PARAGRAPHS:
        return None
    least = (_STORY_SHARE if story else _MAIN_SHARE) * _size(paragraphs)
    return region if _size(region.select("p")) >= max(least, _LEAST_TEXT) else None


def _size(paragraphs: list[Element]) -> int:
    return sum([len(paragraph.text) for paragraph in paragraphs])
