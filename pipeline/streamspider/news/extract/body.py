"""Find an article's body on a page that has no rule for it."""

from __future__ import annotations

from functools import cache
from typing import Any

import turbohtml
from turbohtml import Document, Element

from streamspider.news.extract.clean import Body, clean_body
from streamspider.news.extract.density import densest
from streamspider.news.extract.lean import lean_markup


def find_body(
    document: Document, url: str, title: str, headline: Element | None, language: str | None
) -> Body:
    """Changes the document."""
    element = densest(document, headline) if language == "zh" else None
    element = element or _by_trafilatura(document)
    if element is None:
        return Body("", "")
    for heading in element.select("h1, h2")[:2]:
        if " ".join(heading.text.split()) == title:
            heading.extract()
    return clean_body([element], url)


@cache
def _options() -> Any:
    from trafilatura.settings import Extractor

    # Only the tree is used. The format "python" would also spend time on its text.
    return Extractor(output_format="xml", fast=True, comments=False)


def _by_trafilatura(document: Document) -> Element | None:
    from lxml.etree import tostring
    from trafilatura import bare_extraction
    from trafilatura.htmlprocessing import convert_to_html

    document.remove("nav, footer, aside, select, iframe, button")
    flow = document.select("p, img:not(a img, noscript img)")
    found: Any = bare_extraction(lean_markup(document), options=_options())
    if found is None:
        return None
    markup = tostring(convert_to_html(found.body)[0], encoding="unicode", method="html")
    story = turbohtml.parse_fragment(markup, positions=False)
    _restore_pictures(flow, story)
    return story


def _restore_pictures(flow: list[Element], story: Element) -> None:
    """The pictures between its paragraphs. Trafilatura's own option lets in whole galleries."""
    kept = {_opening(paragraph): paragraph for paragraph in story.select("p")}
    kept.pop("", None)
    waiting: list[Element] | None = None
    for element in flow:
        if not kept:
            break
        if element.tag == "img":
            if waiting is not None:
                waiting.append(element)
        elif paragraph := kept.pop(_opening(element), None):
            for picture in waiting or ():
                paragraph.insert_before(Element("img", dict(picture.attrs)))
            waiting = []


def _opening(paragraph: Element) -> str:
    return "".join(paragraph.text.lstrip()[:200].split())[:40]
