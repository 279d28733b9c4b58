"""What a page says, and how it is read off a tree."""

from __future__ import annotations

from dataclasses import dataclass, field

from turbohtml import Document

from streamspider.errors import PageError
from streamspider.extract.data import data_of
from streamspider.extract.main import main_content
from streamspider.extract.markdown import to_markdown
from streamspider.extract.page.language import language_of
from streamspider.extract.raised import shown_text
from streamspider.model import Json
from streamspider.parse.html import title_of
from streamspider.parse.links import base_of

_MOST_LINK_BYTES = 64 * 2**20


def no_data() -> Json:
    return {"json_ld": [], "microdata": [], "opengraph": {}}


@dataclass(frozen=True)
class Content:
    """What a page says, without its menus. `warning` tells what is missing, if anything is."""

    url: str
    title: str | None
    text: str
    markdown: str
    language: str | None
    data: Json = field(default_factory=no_data)
    warning: str | None = None


def content_of_html(document: Document, url: str) -> Content:
    base = base_of(document, url)
    if len(base) * (len(document.select("a")) + len(document.select("img"))) > _MOST_LINK_BYTES:
        raise PageError(f"the page's links take over {_MOST_LINK_BYTES >> 20} MB when written out")
    main = main_content(document, url, story=False)
    data, warning = data_of(document, base)
    title = title_of(document)
    if title is None and (heading := document.select_one("h1")):
        title = " ".join(shown_text(heading)[:1000].split()) or None
    markdown, language = to_markdown(main.root, base), language_of(main.text, document)
    return Content(url, title, main.text, markdown, language, data, warning)
