"""What the news spider would make of one page. Nothing is saved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from turbohtml import Document

from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import PageError
from streamspider.model import Entry, HttpResponse, Parsed, Request
from streamspider.news.model import Article
from streamspider.news.rules.site_rules import STANDARD_FIELDS, USE_THE_KEY, SiteRules
from streamspider.news.spider.leads import distinct, sitemap_leads
from streamspider.news.spider.links import DROP_REASONS, Lead, Plan
from streamspider.news.spider.parts import cut_short
from streamspider.news.spider.reader import Findings, PageReader
from streamspider.parse.html import is_html, parse_html
from streamspider.parse.links import LinkFinder
from streamspider.parse.urls import seed_url
from streamspider.policy import scope
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.spiders.fetching import PageFetcher
from streamspider.spiders.handler import Handler, parse_response
from streamspider.spiders.shells import advised

_MOST_FURTHER_PAGES = 9


@dataclass(frozen=True, slots=True)
class PreviewField:
    name: str
    value: str | None
    origin: Literal["rule", "automatic"]
    rule_missed: bool  # it has a rule, which found nothing


@dataclass(frozen=True, slots=True)
class PreviewLink:
    url: str
    queue: Literal["high", "low", "dropped"]
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Html:
    url: str
    body: bytes = field(repr=False)
    content_type: str

    def parse(self) -> Document:
        return parse_html(self.body, self.content_type)


@dataclass(frozen=True, slots=True)
class Preview:
    url: str  # after redirects
    title: str | None
    article: Article | None
    fields: tuple[PreviewField, ...]
    links: tuple[PreviewLink, ...]
    note: str | None  # why there is no article
    warning: str | None  # why a drawn page may not be whole
    is_story: bool = False  # an article's page, even if no text was found on it


class _Outline(Handler):
    """As much of the spider as `auto` needs to decide as it would in a crawl."""

    def __init__(self, reader: PageReader) -> None:
        self._reader, self.seed = reader, False

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        entry = replace(entry, seed=self.seed)
        found = self._reader.read(entry, response, body, self._reader.clock())
        links = [lead.url for lead in found.leads]
        articles = [found.article] if found.article else []
        return Parsed(
            high_links=links,
            attachments=articles,
            refresh_to=found.refresh_to,
            verdict=found.verdict,
        )


def preview(
    rules: SiteRules | None, url: str, worker: WorkerOptions, private_hosts: Sequence[str] = ()
) -> Preview:
    """As in a site's first round, or in a plain crawl. Raises PageError if the fetch fails."""
    with closing(Previewer(rules, worker, private_hosts)) as previewer:
        return previewer.preview(url)[0]


class Previewer:
    """Previews one page after another, and keeps the delay between them."""

    def __init__(
        self, rules: SiteRules | None, worker: WorkerOptions, private_hosts: Sequence[str] = ()
    ) -> None:
        task = rules.task_options() if rules else TaskOptions(spider="news")
        self._rules, self._task = rules, replace(task, private_hosts=tuple(private_hosts))
        self._routes = routes = task.render != "never"
        self._finder = LinkFinder(worker.user_agent, routes)
        self._reader = PageReader(
            rules, rules is not None, lambda urls: set(), worker.user_agent, routes
        )
        self._outline = _Outline(self._reader)
        parse = partial(parse_response, self._outline, max_body=task.max_body)
        self._fetcher = PageFetcher(worker, self._task, parse=parse, aim=self._outline.aim)

    def close(self) -> None:
        self._fetcher.close()

    def preview(self, url: str, further_pages: bool = True) -> tuple[Preview, Html | None]:
        """With the page itself, if it is HTML."""
        rules, reader = self._rules, self._reader
        asked = seed_url(url, routes=self._routes)
        self._outline.seed = seed = rules is None or asked in rules.start
        page = self._fetcher.get(Request(asked))
        entry = replace(page.entry, seed=seed)
        found = reader.read(entry, page.response, page.body, reader.clock())
        links = self._links(entry, found, page.url)
        article = _whole_article(found, reader, self._fetcher) if further_pages else found.article
        content_type = page.response.header("content-type")
        html = Html(page.url, page.body, content_type) if is_html(content_type, page.body) else None
        if html:
            offered = self._finder.find(html.parse(), page.url, page.response.headers)
            why = (
                'this page does not match "follow"' if found.is_list else "this page is an article"
            )
            for link in (*offered.high, *offered.low):
                links.setdefault(link, PreviewLink(link, "dropped", f"a round stops here: {why}"))
        advice = "" if self._routes else USE_THE_KEY
        doubt = page.response.rendered and page.response.rendered.warning
        shown = Preview(
            url=page.url,
            title=found.title,
            article=article,
            fields=tuple(_fields(article, found)) if article else (),
            links=tuple(links.values()),
            note=None if article else _why_no_article(found, rules, advice),
            warning=f"this page may not be whole: {doubt}" if doubt else None,
            is_story=not (found.is_list or found.verdict or found.refresh_to),
        )
        return shown, html

    def _links(self, entry: Entry, found: Findings, url: str) -> dict[str, PreviewLink]:
        reader, task, robots = self._reader, self._task, self._fetcher.robots(url)
        sitemaps = sitemap_leads(robots.sitemaps, url) if entry.seed and reader.discovers else []
        plan = reader.links.plan(distinct([*sitemaps, *found.leads]), url, 0, 0, reader.clock())
        marks = scope.of_redirected_seed(entry, task.scope) if entry.seed else set()
        for start in self._rules.start if self._rules else ():
            marks.update(scope.seed_marks(start, task.scope))
        policy, referrer = LinkPolicy(task), Referrer.at(url, 0, robots)

        def refusal(lead: Lead) -> str | None:
            refused = policy.refusal(lead.url, marks, referrer, voucher=lead.voucher)
            return refused.reason if refused else None

        return {link.url: link for link in _planned(found, plan, refusal)}


def _whole_article(found: Findings, reader: PageReader, fetcher: PageFetcher) -> Article | None:
    for _ in range(_MOST_FURTHER_PAGES):
        if found.next_page is None:
            break
        try:
            page = fetcher.get(found.next_page)
        except PageError:
            return found.article and cut_short(found.article, found.next_page.url)
        entry = Entry(replace(found.next_page, url=page.url))
        found = reader.read(entry, page.response, page.body, reader.clock())
    return found.article


def _planned(
    found: Findings, plan: Plan, refusal: Callable[[Lead], str | None]
) -> Iterator[PreviewLink]:
    if found.next_page:
        yield PreviewLink(found.next_page.url, "high", "the article's next page")
    if found.refresh_to:
        yield PreviewLink(found.refresh_to, "high", "the page redirects there")
    for leads in (plan.high, plan.low):
        for lead in leads:
            if reason := refusal(lead):
                yield PreviewLink(lead.url, "dropped", reason)
            else:
                yield PreviewLink(lead.url, "high" if leads is plan.high else "low")
    for lead in plan.postponed:
        yield PreviewLink(lead.url, "dropped", DROP_REASONS["postponed"])
    for lead, rule in plan.dropped:
        yield PreviewLink(lead.url, "dropped", DROP_REASONS[rule])


def _fields(article: Article, found: Findings) -> Iterator[PreviewField]:
    values = {name: getattr(article, name) for name in STANDARD_FIELDS} | dict(article.extra)
    values["published"] = article.published.isoformat() if article.published else None
    for name, value in values.items():
        matched = found.matched.get(name)
        yield PreviewField(name, value, "rule" if matched else "automatic", matched is False)


def _why_no_article(found: Findings, rules: SiteRules | None, advice: str) -> str:
    if found.verdict:
        return f"not an article: it is {advised(found.verdict, advice).reason}"
    if not found.is_list:
        return "no article text was found, or this is a later page of an article"
    if rules and rules.articles:
        return 'not an article: it is a start page, or its address does not match "articles"'
    return "not an article: it reads as a list"
