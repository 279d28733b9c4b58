"""The built-in spider `pages`: keep every page, follow every link."""

from __future__ import annotations

from streamspider.config.settings import TaskOptions
from streamspider.extract.copies import canonical_of
from streamspider.extract.walls import verdict_of
from streamspider.model import Entry, HttpResponse, Parsed
from streamspider.parse.html import is_html, parse_html, title_of
from streamspider.parse.links import LinkFinder
from streamspider.spiders.files import with_files
from streamspider.spiders.handler import Handler, Services


class PagesHandler(Handler):
    fails = ("blocked",)

    def __init__(self, user_agent: str = "streamspider", routes: bool = False) -> None:
        self._finder = LinkFinder(user_agent, routes)

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        content_type = response.header("content-type")
        if not is_html(content_type, body):
            return Parsed()
        document = parse_html(body, content_type)
        url = entry.request.url
        high, low, refresh_to, nofollow = self._finder.find(document, url, response.headers)
        title = title_of(document)
        return Parsed(
            title,
            high,
            low,
            refresh_to=refresh_to,
            verdict=verdict_of(document, title, len(high) + len(low)),
            canonical=canonical_of(document, url),
            left_out={"nofollow": nofollow} if nofollow else None,
        )


def make_handler(options: TaskOptions, services: Services) -> Handler:
    return with_files(PagesHandler(services.user_agent, options.render != "never"), options)
