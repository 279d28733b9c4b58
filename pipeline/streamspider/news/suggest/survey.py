"""Reads a few pages of a site, to learn which of its links are articles and which are lists."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime

from streamspider.config.settings import TaskOptions
from streamspider.errors import PageError
from streamspider.model import Request
from streamspider.news.extract.addresses import (
    is_home,
    looks_like_article,
    looks_like_list,
    page_number,
)
from streamspider.news.extract.article import Expect, read_article
from streamspider.news.extract.dates import Clock
from streamspider.news.extract.induce import Sample
from streamspider.news.spider.leads import listing_leads, page_leads
from streamspider.news.suggest.shapes import Address, form_of, shapes
from streamspider.parse.feeds import is_listing
from streamspider.parse.html import is_html, parse_html
from streamspider.parse.links import LinkFinder
from streamspider.parse.urls import origin_of, without_route
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.scope import seed_marks
from streamspider.spiders.fetching import PageFetcher
from streamspider.spiders.shells import looks_like_shell

MAX_SAMPLED_PAGES = 30
_SAMPLES_PER_SHAPE = 3
_ENOUGH_SAMPLES = 6
_MOST_LINKS = 5000


class Survey:
    def __init__(self, fetcher: PageFetcher, finder: LinkFinder, url: str) -> None:
        self._fetcher, self._finder = fetcher, finder
        self._policy = LinkPolicy(TaskOptions())
        self.clock = Clock(datetime.now(UTC))
        self.asked: set[str] = set()
        self.samples: dict[str, Sample] = {}  # the pages that read as articles
        self.others: dict[str, list[str]] = {}  # those that do not, each with its links
        self.failed: dict[str, str] = {}
        self.links: dict[str, None] = {}
        self.start = ""
        self.has_shells = False
        self._feeds: set[str] = set()
        self._visit(url)
        if self.samples:  # we were shown an article
            is_route = "#" in self.start
            self.start = without_route(self.start) if is_route else f"{origin_of(self.start)}/"
            self._try(self.start)

    def explore(self) -> None:
        while len(self.asked) < MAX_SAMPLED_PAGES and (waiting := self.waiting()):
            self._try(waiting[0])
        # Where articles are dated, an undated text at a plain address is a page such as "About".
        if any(one.article.published for one in self.samples.values()):
            for url, one in list(self.samples.items()):
                if not (one.article.published or looks_like_article(url)):
                    del self.samples[url]
                    self.others[url] = []

    def waiting(self) -> list[str]:
        """The pages still worth reading. Shapes take turns, so that no kind of page is missed."""
        turns = []
        for urls in shapes(self.links):
            read = sum(url in self.asked for url in urls)
            left = [url for url in urls if url not in self.asked]
            articles = sum(url in self.samples for url in urls)
            if looks_like_article(urls[0]) or (articles and articles == read):
                has_enough = len(self.samples) >= _ENOUGH_SAMPLES and articles
                wanted = 1 if has_enough else _SAMPLES_PER_SHAPE if articles else 2
                left = (left[len(left) // 2 :] + left[: len(left) // 2])[: max(wanted - read, 0)]
            else:  # each section, but not each of its pages
                known = {_unnumbered(url) for url in urls if url in self.asked}
                first = {_unnumbered(url): url for url in reversed(left)}
                left = [url for form, url in reversed(first.items()) if form not in known]
            turns += [(read + place, -len(urls), url) for place, url in enumerate(left)]
        return [url for *_, url in sorted(turns)]

    def verdicts(self) -> dict[str, bool]:
        """Whether each page is an article. One that was not read goes by its shape, or its look.

        Where a shape has both kinds and the look tells nothing, it gets no verdict.
        """
        verdicts = {}
        for urls in shapes({**self.links, **self.samples}):
            look = looks_like_article(urls[0])
            seen = {
                url in self.samples for url in urls if url in self.samples or url in self.others
            }
            for url in urls:
                if url in self.failed or url in self._feeds:
                    continue
                if look:  # one without text, such as a video, is still no list
                    verdicts[url] = seen != {False}
                elif url in self.samples or url in self.others or looks_like_list(url):
                    verdicts[url] = url in self.samples
                elif len(seen) < 2:
                    verdicts[url] = True in seen
        return verdicts

    def _try(self, url: str) -> None:
        try:
            self._visit(url)
        except PageError as error:
            self.failed[url] = str(error)

    def _visit(self, url: str) -> None:
        self.asked.add(url)
        page = self._fetcher.get(Request(url))
        self.start = self.start or page.url
        content_type = page.response.header("content-type")
        leads = []
        if is_listing(page.body):
            self._feeds.add(url)
            entry = replace(page.entry, seed=page.url == self.start)
            leads = list(
                listing_leads(page.body, content_type, entry, self.clock, self._finder.routes)
            )
        elif is_html(content_type, page.body):
            document = parse_html(page.body, content_type)
            leads = page_leads(self._finder.find(document, page.url, page.response.headers))
            self.has_shells |= looks_like_shell(content_type, page.body)
            article = read_article(document, page.url, self.clock, Expect.UNKNOWN, {}).article
            if any(page_number(page.url, first) for first in self.others):
                article = None
            if article and not _is_section(page.url, [lead.url for lead in leads]):
                self.samples[url] = Sample(parse_html(page.body, content_type), article)
                return
        marks = set(seed_marks(self.start, self._policy.scope))
        referrer = Referrer.at(page.url, 0, self._fetcher.robots(page.url))
        self.others[url] = [
            lead.url
            for lead in leads
            if not is_home(lead.url)
            and not self._policy.refusal(lead.url, marks, referrer, voucher=lead.voucher)
        ]
        new = [link for link in self.others[url] if link not in self.links]
        # No one page may use up the room.
        self.links |= dict.fromkeys(new[: (_MOST_LINKS - len(self.links)) // 2])


def _is_section(url: str, links: list[str]) -> bool:
    """Many a blog's lists show their newest article in full, so the text alone does not tell."""
    if looks_like_article(url):
        return False
    folder = url.removesuffix("index.html").rstrip("/") + "/"
    below = [link for link in links if link.startswith(folder) and link != url]
    return looks_like_list(url) or len(below) > 1 or any(map(looks_like_article, below))


def _unnumbered(url: str) -> tuple[str, ...]:
    return tuple(part if "%" in part else form_of(part) for part in Address.of(url).parts)
