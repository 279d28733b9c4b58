"""Reads a site's stored articles again from their bodies, by the rules now in force."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from streamspider.errors import InputError, PageError, UnavailableError, describe
from streamspider.model import Entry, Page, Request
from streamspider.news.model import Article
from streamspider.news.rules.site_rules import SiteRules
from streamspider.news.spider.parts import cut_short
from streamspider.news.spider.reader import PageReader
from streamspider.news.spider.stored import response_of
from streamspider.news.store import rereading
from streamspider.news.store.corrections import is_teaser
from streamspider.news.store.sources import further_page, source_pages
from streamspider.store.database import AnyRow
from streamspider.store.store import Store
from streamspider.store.values import clean, from_json

_log = logging.getLogger(__name__)

_Lack = Literal["no_body", "no_article"]


@dataclass
class Progress:
    total: int = 0
    read: int = 0  # all that have had their turn; the counts below are among them
    changed: int = 0
    no_body: int = 0
    no_article: int = 0
    split: int = 0  # new articles, which the old rules had merged with others

    @property
    def summary(self) -> str:
        if not self.total:
            return "No article is stored under this site."
        said = [f"Looked at {self.read:,} of {self.total:,} articles: {self.changed:,} changed."]
        if self.split:
            said.append(f"{self.split:,} more, which had been taken for copies, are now stored.")
        if self.no_body:
            said.append(f"{self.no_body:,} stay as they were: their pages' bodies were not kept.")
        if self.no_article:
            said.append(f"{self.no_article:,} stay as they were: the rules find no article there.")
        return " ".join(said)


def reread(store: Store, rules: SiteRules) -> Iterator[Progress]:
    """Yields at the start, and after each article. It may be stopped there: each is saved alone."""
    progress, reader = Progress(rereading.count_articles(store, rules.name)), _Reader(store, rules)
    yield replace(progress)
    for row in rereading.article_rows(store, rules.name):
        try:
            reader.renew(row, progress)
        except (UnavailableError, InputError):
            raise
        except Exception as error:  # one bad page must not stop the rest
            _log.warning("%s cannot be read again: %s", row.url, describe(error))
            progress.no_article += 1
        progress.read += 1
        progress.total = max(progress.total, progress.read)
        yield replace(progress)


class _Reader:
    def __init__(self, store: Store, rules: SiteRules) -> None:
        self._store = store
        routes = rules.render != "never"
        self._reader = PageReader(rules, True, lambda urls: set(), "streamspider", routes)

    def renew(self, row: AnyRow, progress: Progress) -> None:
        found = self._newest(row.url, row)
        if isinstance(found, str):
            progress.no_body += found == "no_body"
            progress.no_article += found == "no_article"
            return
        progress.changed += rereading.put_reading(self._store, row, *found)
        # A text rule that hits the same box on every page makes one article of them all.
        for url in rereading.merged_urls(self._store, row):
            other = self._newest(url, None)
            if not isinstance(other, str) and _differ(found[1], other[1]):
                rereading.split_off(self._store, row, *other)
                progress.split += 1

    def _newest(self, url: str, row: AnyRow | None) -> tuple[Page, Article] | _Lack:
        """From its last fetch, which has any correction, unless a paywall has cut that short."""
        for page in source_pages(self._store, url):
            article = self._whole(page, row)
            if isinstance(article, str):
                return article
            if not row or page.task == row.task or not is_teaser(article, row.text):
                return page, article
        return "no_body"

    def _whole(self, first: Page, row: AnyRow | None) -> Article | _Lack:
        clock = replace(self._reader.clock(), now=first.fetched_at)
        # Its date may have come from a feed, which is not read again.
        dated = {"published": row.published_raw} if row and row.published_local else {}
        request, page = Request(first.url, context=dated), first
        while response := response_of(page):
            try:
                found = self._reader.read_again(Entry(request), response, clock)
            except PageError:
                return "no_article"
            if not (found.article and found.next_page):
                return found.article or "no_article"
            next_url = found.next_page.url
            if not (further := further_page(self._store, first.task, next_url)):
                was_cut = row and from_json(row.extra).get("missing_page") == clean(next_url)
                return cut_short(found.article, next_url) if was_cut else "no_body"
            request, page = replace(found.next_page, url=further.url), further
        return "no_body"


def _differ(one: Article, other: Article) -> bool:
    """A shorter version for phones has the same title, and stays merged."""
    return one.title != other.title and one.text != other.text
