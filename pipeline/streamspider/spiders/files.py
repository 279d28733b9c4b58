"""`--download` for the built-in spiders: also fetch the files of each page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from streamspider.config.settings import TaskOptions
from streamspider.model import LEFT_OUT, Entry, HttpResponse, Parsed, Request, Seed
from streamspider.parse.embedded import embedded_files, marked_files
from streamspider.parse.html import is_html, parse_html
from streamspider.parse.media_types import bare_type, type_of_bytes, type_of_url
from streamspider.policy.files import EMBEDDED, LINKED, is_file_request, is_wanted
from streamspider.policy.listings import vouching
from streamspider.spiders.handler import Handler

NOT_A_FILE = LEFT_OUT + "a file's address gave a web page or another type"


def with_files(spider: Handler, options: TaskOptions) -> Handler:
    return _WithFiles(spider, options.download) if options.download else spider


class _WithFiles(Handler):
    def __init__(self, spider: Handler, wanted: tuple[str, ...]) -> None:
        self._spider, self._wanted = spider, wanted
        self.stages, self.fails = spider.stages, spider.fails
        self.shell_advice = spider.shell_advice
        self.downloads = spider.downloads._replace(untyped=self._wants_untyped)

    def start(self, seed: Seed) -> Iterable[Request]:
        return self._spider.start(seed)

    def extra_headers(self, entry: Entry) -> Mapping[str, str]:
        return self._spider.extra_headers(entry)

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        url, content_type = entry.request.url, response.header("content-type")
        is_page = is_html(content_type, body)
        is_file = not is_page and self._is_wanted_file(url, content_type, body)
        if is_file_request(entry.request):  # else the crawl would have followed it anyway
            if not is_file:
                return Parsed(counts={NOT_A_FILE: 1}, keeps_body=False)
            parsed = self._spider.handle(entry, response, body)
            return replace(parsed, high_links=(), low_links=(), requests=(), keeps_body=True)
        parsed = self._spider.handle(entry, response, body)
        if is_file:
            return replace(parsed, keeps_body=True)
        if not is_page or parsed.refresh_to:
            return parsed
        return self._with_files(parsed, url, content_type, body)

    def _with_files(self, parsed: Parsed, url: str, content_type: str, body: bytes) -> Parsed:
        document = parse_html(body, content_type)  # the spider may have cut down its own
        marked = marked_files(document, url)
        files = {
            link: LINKED
            for link in (*parsed.high_links, *parsed.low_links)
            if self._may_be_wanted(link, marked.get(link, ""))
        }
        embedded = embedded_files(document, url).items()
        files |= {one: EMBEDDED for one, kind in embedded if self._may_be_wanted(one, kind)}
        requests = (Request(one, high=True, context=vouching(how)) for one, how in files.items())
        return replace(
            parsed,
            high_links=[link for link in parsed.high_links if link not in files],
            low_links=[link for link in parsed.low_links if link not in files],
            requests=[*parsed.requests, *requests],
        )

    def _may_be_wanted(self, url: str, kind: str) -> bool:
        """`kind` is a pattern for what the page says that it is, or ""."""
        named = type_of_url(url)
        if named and (not kind or fnmatchcase(named, kind)):
            return is_wanted(named, self._wanted)
        return bool(kind) and any(_overlap(kind, pattern) for pattern in self._wanted)

    def _is_wanted_file(self, url: str, content_type: str, start: bytes) -> bool:
        if stated := bare_type(content_type):
            # Some servers call every file that they do not know text.
            named = type_of_url(url) if stated == "text/plain" else ""
            return is_wanted(stated, self._wanted) or (
                is_wanted(named, self._wanted) and not named.startswith("image/")
            )
        guesses = type_of_bytes(start), type_of_url(url), "application/octet-stream"
        return any(is_wanted(guess, self._wanted) for guess in guesses)

    def _wants_untyped(self, url: str, start: bytes) -> bool:
        own = self._spider.downloads.untyped
        return self._is_wanted_file(url, "", start) or bool(own and own(url, start))


def _overlap(one: str, other: str) -> bool:
    parts = zip(one.split("/"), other.split("/"), strict=False)
    return all(fnmatchcase(first, second) or fnmatchcase(second, first) for first, second in parts)
