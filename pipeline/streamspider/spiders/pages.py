"""The built-in spider `pages`: keep every page, follow every link."""

from __future__ import annotations

from streamspider.model import Entry, HttpResponse, Parsed
from streamspider.parse.html import is_html, parse_html, title_of
from streamspider.parse.links import LinkFinder
from streamspider.spiders.handler import Handler


class PagesHandler(Handler):
    def __init__(self, user_agent: str = "streamspider") -> None:
        self._finder = LinkFinder(user_agent)

    def handle(self, entry: Entry, reply: HttpResponse, body: bytes) -> Parsed:
        content_type = reply.header("content-type")
        if not is_html(content_type, body):
            return Parsed()
        document = parse_html(body, content_type)
        high, low, refresh_to = self._finder.find(document, entry.request.url, reply.headers)
        return Parsed(title_of(document), high, low, refresh_to=refresh_to)
