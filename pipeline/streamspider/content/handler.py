"""The built-in spider `content`: one item for each page, with its text and its Markdown."""

from __future__ import annotations

from streamspider.config.settings import TaskOptions
from streamspider.content.items import item_of
from streamspider.extract.page import Content, content_of_file, content_of_html
from streamspider.model import Entry, HttpResponse, Parsed
from streamspider.parse.html import is_html, parse_html
from streamspider.parse.links import LinkFinder, Links
from streamspider.spiders.handler import Handler, Services


class ContentHandler(Handler):
    def __init__(self, services: Services) -> None:
        self._finder = LinkFinder(services.user_agent)

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        url, content_type = entry.request.url, response.header("content-type")
        if not is_html(content_type, body):
            content = content_of_file(body, content_type, url)
            return _parsed(content, Links([], [], None)) if content else Parsed()
        document = parse_html(body, content_type)
        links = self._finder.find(document, url, response.headers)
        if links.refresh_to:
            return Parsed(refresh_to=links.refresh_to)
        return _parsed(content_of_html(document, url), links)


def _parsed(content: Content, links: Links) -> Parsed:
    item = item_of(content)
    counts = {"incomplete_items": 1} if item["warning"] else {}
    return Parsed(content.title, links.high, links.low, items=[item], counts=counts)


def make_handler(options: TaskOptions, services: Services) -> Handler:
    return ContentHandler(services)
