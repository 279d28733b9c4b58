"""What a watch compares under the spider `pages`, which has no items."""

from __future__ import annotations

from streamspider.extract.main import main_content
from streamspider.model import HttpResponse, Json, Parsed
from streamspider.parse.feeds import is_listing
from streamspider.parse.html import decode_text, is_html, parse_html
from streamspider.watch.items import file_item

_LONGEST_TEXT = 2**20


def watched(url: str, response: HttpResponse, body: bytes, parsed: Parsed) -> list[Json]:
    """The page's title and main text."""
    content_type = response.header("content-type")
    if parsed.verdict or not body:
        return []
    if is_html(content_type, body):
        text = main_content(parse_html(body, content_type), url, story=False).text
        return [{"title": parsed.title, "text": text}]
    if parsed.keeps_body or is_listing(body):
        return []
    if len(body) > _LONGEST_TEXT or b"\0" in body[:4096]:
        return [file_item(body)]
    return [{"title": None, "text": decode_text(body, content_type)}]
