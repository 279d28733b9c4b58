"""From a response's body to its `Content`."""

from __future__ import annotations

from dataclasses import dataclass, field

from turbohtml import Document

from streamspider.extract.main import main_content
from streamspider.extract.markdown import to_markdown
from streamspider.model import Json
from streamspider.parse.html import decode_text, title_of


@dataclass(frozen=True)
class Content:
    """What a page says, without its menus. `warning` tells what is missing, if anything is."""

    url: str
    title: str | None
    text: str
    markdown: str
    language: str | None
    data: Json = field(default_factory=dict)
    warning: str | None = None


def content_of_html(document: Document, url: str) -> Content:
    main = main_content(document, url, story=False)
    return Content(url, title_of(document), main.text, to_markdown(main.root), None)


def content_of_file(body: bytes, content_type: str, url: str) -> Content | None:
    """None for a file that is not for reading, such as a style sheet."""
    if not content_type.startswith("text/plain"):
        return None
    text = decode_text(body, content_type)
    return Content(url, None, text, text, None)
