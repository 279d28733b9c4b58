"""The built-in spider `content`: one item for each page, with its text and its Markdown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from streamspider.config.settings import TaskOptions
from streamspider.content.items import item_of, with_warning
from streamspider.content.screening import screened
from streamspider.content.sitemaps import listed_pages, sitemap_requests
from streamspider.extract.page import (
    PDF_TYPES,
    Content,
    content_of_file,
    content_of_html,
    is_readable,
)
from streamspider.extract.pdf import is_pdf
from streamspider.extract.walls import verdict_of
from streamspider.model import Downloads, Entry, HttpResponse, Parsed, Request
from streamspider.parse.html import is_html, parse_html, title_of
from streamspider.parse.links import LinkFinder, Links
from streamspider.spiders.files import with_files
from streamspider.spiders.handler import Handler, Services

# The reason itself may differ each time, which a watch would take for a change.
_NOT_WHOLE = "its page may not have been drawn whole; the page's warning says why"


class ContentHandler(Handler):
    downloads = Downloads(PDF_TYPES, is_readable)

    def __init__(self, services: Services, routes: bool = False) -> None:
        self._finder = LinkFinder(services.user_agent, routes)
        self._sitemaps_of = services.sitemaps

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        url, content_type = entry.request.url, response.header("content-type")
        if listed := listed_pages(entry, body, content_type, self._finder.routes):
            return replace(listed, no_item="it is a sitemap or feed")
        if is_pdf(body) or not is_html(content_type, body):
            content = content_of_file(body, content_type, url)
            if content is None:
                return Parsed(no_item="it is no web page, and no file whose text can be read")
            return screened(_parsed(content, Links([], [], None)), content)
        document = parse_html(body, content_type)
        links = self._finder.find(document, url, response.headers)
        if links.refresh_to:
            return Parsed(
                refresh_to=links.refresh_to, verdict=verdict_of(document, title_of(document))
            )
        sitemaps = sitemap_requests(self._sitemaps_of(url), url) if entry.seed else []
        content = content_of_html(document, url)
        if response.rendered and response.rendered.warning:
            content = with_warning(content, _NOT_WHOLE)
        return screened(_parsed(content, links, sitemaps), content, document)


def _parsed(content: Content, links: Links, requests: Sequence[Request] = ()) -> Parsed:
    item = item_of(content)
    counts = {"incomplete_items": 1} if item["warning"] else {}
    left_out = {"nofollow": links.nofollow} if links.nofollow else None
    return Parsed(
        content.title, links.high, links.low, requests, [item], counts=counts, left_out=left_out
    )


def make_handler(options: TaskOptions, services: Services) -> Handler:
    return with_files(ContentHandler(services, options.render != "never"), options)
