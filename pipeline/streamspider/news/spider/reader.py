"""What one fetched page means under one set of site rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from turbohtml import Document

from streamspider.extract.copies import canonical_of
from streamspider.extract.main import is_manual
from streamspider.extract.walls import verdict_of
from streamspider.model import Entry, HttpResponse, Request, Verdict
from streamspider.news.extract.addresses import first_pages_of, page_number
from streamspider.news.extract.article import Expect, read_article
from streamspider.news.extract.dates import Clock, find_date
from streamspider.news.model import Article
from streamspider.news.rules.site_rules import SiteRules
from streamspider.news.spider import parts as news_parts
from streamspider.news.spider.leads import feed_leads, listing_leads, page_leads
from streamspider.news.spider.links import Lead, LinkPlanner
from streamspider.news.spider.roles import Role
from streamspider.parse.compression import gunzip_if_needed
from streamspider.parse.feeds import MAX_SITEMAP_BYTES, is_listing
from streamspider.parse.html import is_html, parse_html, title_of
from streamspider.parse.links import LinkFinder
from streamspider.policy.listings import CONTINUED, voucher_of

_LONGEST_STUB = 200
_LIST = "its rules make it a list"
_NO_STORY = "it does not look like an article"


@dataclass
class Findings:
    title: str | None = None
    article: Article | None = None  # unfinished if there is a `next_page`
    next_page: Request | None = None
    matched: Mapping[str, bool] = field(default_factory=dict)
    leads: Iterable[Lead] = ()
    is_list: bool = False  # a list page, feed or sitemap
    refresh_to: str | None = None
    verdict: Verdict | None = None
    canonical: str | None = None
    nofollow: Sequence[str] = ()
    no_article: str = ""  # why there is none


class PageReader:
    def __init__(
        self,
        rules: SiteRules | None,
        bounded: bool,
        known: Callable[[list[str]], set[str]],
        user_agent: str,
        routes: bool = False,
    ) -> None:
        self.rules, self.bounded = rules, bounded
        self.links = LinkPlanner(rules, bounded, known)
        self._has_paging_rule = bool(rules and rules.next_page)
        self._finder = LinkFinder(user_agent, routes)

    @property
    def discovers(self) -> bool:
        return self.rules is None or self.rules.discover

    def clock(self) -> Clock:
        return clock_of(self.rules)

    def read(self, entry: Entry, response: HttpResponse, body: bytes, clock: Clock) -> Findings:
        url, content_type = entry.request.url, response.header("content-type")
        body = gunzip_if_needed(body, MAX_SITEMAP_BYTES)
        if is_listing(body):
            leads = listing_leads(body, content_type, entry, clock, self._finder.routes)
            return Findings(leads=leads, is_list=True, no_article="it is a feed or sitemap")
        earlier = news_parts.earlier_pages(entry.request.context)
        if not is_html(content_type, body):
            return Findings(article=earlier, no_article="it is no web page")
        document = parse_html(body, content_type)
        # These are read before the tree is cut down.
        title = title_of(document)
        verdict, canonical = verdict_of(document, title), canonical_of(document, url)
        if earlier:
            found = self._read_further_page(earlier, entry, document, title, clock)
        else:
            found = self._read_page(entry, response, document, title, clock)
        if verdict and not (verdict.kind == "empty" and (earlier or _has_text(found))):
            found.verdict, found.article, found.next_page = verdict, None, None
        found.canonical = canonical
        return found

    def read_again(self, entry: Entry, response: HttpResponse, clock: Clock) -> Findings:
        """A stored page that is known to be an article's, whatever the patterns say by now."""
        url, document = entry.request.url, _stored_document(response)
        if earlier := news_parts.earlier_pages(entry.request.context):
            return self._read_further_page(earlier, entry, document, None, clock)
        next_url = self._next_url(document, url, url)
        article, _ = self._article(entry, document, clock, Expect.ARTICLE)
        next_page = news_parts.request_for(article, next_url, "") if article else None
        return Findings(article=article, next_page=next_page)

    def stored_leads(self, url: str, response: HttpResponse) -> list[Lead]:
        return page_leads(self._finder.find(_stored_document(response), url, response.headers))

    def _read_page(
        self,
        entry: Entry,
        response: HttpResponse,
        document: Document,
        title: str | None,
        clock: Clock,
    ) -> Findings:
        url, rules = entry.request.url, self.rules
        expect = self._expectation(entry, document)
        found = Findings(title)
        # A round leaves an article's links alone: they lead into the archive.
        stops_at_articles = self.bounded and not entry.seed
        first_pages = first_pages_of(url) if expect and rules and rules.next_page else []
        leads, feeds = [], []
        if (
            not (stops_at_articles and expect is Expect.ARTICLE)
            or first_pages
            or _has_refresh(document)
        ):
            links = self._finder.find(document, url, response.headers)
            if links.refresh_to:
                return Findings(found.title, refresh_to=links.refresh_to)
            leads, found.nofollow = page_leads(links), links.nofollow
            feeds = feed_leads(document, url, entry.seed) if self.discovers else []
        for first in first_pages:
            is_story = self.links.role(first) in (Role.ARTICLE, Role.PROBABLE)
            if is_story and any(lead.url == first for lead in leads):
                why = f"it is a further page of {first}"
                return Findings(found.title, leads=[Lead(first)], no_article=why)
        if expect:
            next_url = self._next_url(document, url, url)
            found.article, found.matched = self._article(entry, document, clock, expect)
            if found.article:
                found.next_page = news_parts.request_for(
                    found.article, next_url, self._voucher(entry)
                )
        if found.article is None:
            found.no_article = self._why_no_article(url, expect)
        if found.next_page:
            leads = [lead for lead in leads if lead.url != found.next_page.url]
            if not self._has_paging_rule:
                leads = [lead for lead in leads if page_number(lead.url, url) is None]
        found.is_list = found.article is None and expect is not Expect.ARTICLE
        must_match = stops_at_articles and rules and rules.follow
        if found.is_list and (not must_match or self.links.follows(url)):
            found.leads = feeds + leads
        elif not stops_at_articles:
            found.leads = feeds + leads if entry.seed else leads
        return found

    def _read_further_page(
        self, earlier: Article, entry: Entry, document: Document, title: str | None, clock: Clock
    ) -> Findings:
        next_url = self._next_url(document, entry.request.url, earlier.url)
        part, _ = self._article(entry, document, clock, Expect.ARTICLE)
        if part and not self._has_paging_rule and not news_parts.same_title(earlier, part):
            return Findings(title, earlier, leads=[Lead(entry.request.url)])  # a story of its own
        if part is None or not news_parts.continues(earlier, part):
            return Findings(title, earlier)
        article = news_parts.joined(earlier, part)
        return Findings(
            title, article, news_parts.request_for(article, next_url, self._voucher(entry))
        )

    def _expectation(self, entry: Entry, document: Document) -> Expect | None:
        """None if the page cannot be an article."""
        role = self.links.role(entry.request.url)
        if role is Role.ARTICLE:
            return Expect.ARTICLE
        if entry.chain and self.links.role(entry.chain[0]) is Role.ARTICLE:
            return Expect.UNKNOWN  # moved, or withdrawn in favour of a list
        if entry.seed and entry.chain and self.links.role(entry.chain[0]) is Role.LIST:
            return None
        if role in (Role.LIST, Role.UNMATCHED):
            return None
        vouched = "published" in entry.request.context or (entry.seed and not is_manual(document))
        return Expect.LIKELY if vouched else Expect.UNKNOWN

    def _why_no_article(self, url: str, expect: Expect | None) -> str:
        if expect is None:
            return (
                'it does not match "articles"' if self.links.role(url) is Role.UNMATCHED else _LIST
            )
        if expect is Expect.ARTICLE:
            return 'it matches "articles", but no text was found in it'
        if expect is Expect.UNKNOWN:
            return (
                f"{_NO_STORY}; a seed, a feed's entry or a URL that matches"
                ' "articles" is judged less strictly'
            )
        return _NO_STORY

    def _next_url(self, document: Document, url: str, first: str) -> str | None:
        if self.rules and self._has_paging_rule:
            return news_parts.next_page_of(document, url, self.rules.next_page)
        return news_parts.marked_next_page(document, url, first)

    def _voucher(self, entry: Entry) -> str:
        """For the request of an article's next page."""
        return voucher_of(entry.request) if self._has_paging_rule else CONTINUED

    def _article(
        self, entry: Entry, document: Document, clock: Clock, expect: Expect
    ) -> tuple[Article | None, Mapping[str, bool]]:
        rules = self.rules
        fields, remove, site = (rules.fields, rules.remove, rules.name) if rules else ({}, (), "")
        reading = read_article(document, entry.request.url, clock, expect, fields, remove, site)
        if reading.article is None:
            return None, reading.matched
        article = replace(reading.article, aliases=entry.chain) if entry.chain else reading.article
        in_feed = entry.request.context.get("published")
        listed = find_date(in_feed, clock) if in_feed else None
        own = article.published
        # The feed's time also wins over a bare day, unless a rule gave that day.
        vague = own and not (own.hour or own.minute or reading.matched.get("published"))
        if listed and (own is None or (vague and own.date() == listed.when.date())):
            article = replace(article, published=listed.when, published_raw=listed.raw)
        return article, reading.matched


def clock_of(rules: SiteRules | None) -> Clock:
    zone = ZoneInfo(rules.timezone) if rules and rules.timezone else None
    return Clock(datetime.now(UTC), zone, rules.date_order if rules else "")


def _stored_document(response: HttpResponse) -> Document:
    body = gunzip_if_needed(response.raw, MAX_SITEMAP_BYTES)
    return parse_html(body, response.header("content-type"))


def _has_text(found: Findings) -> bool:
    """A page that shows nothing may still hold its story, as in a script."""
    article = found.article
    if article is None or article.text == article.title:
        return False
    return bool(found.matched.get("text")) or len(article.text) > _LONGEST_STUB


def _has_refresh(document: Document) -> bool:
    return document.select_one('meta[http-equiv="refresh" i]') is not None
