"""Draft a site's rules from a few of its pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from streamspider.config.patterns import any_of
from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import PageError
from streamspider.model import Request
from streamspider.news.extract.addresses import is_home, looks_like_article
from streamspider.news.extract.article import Expect, read_article
from streamspider.news.extract.dates import Clock
from streamspider.news.extract.induce import Sample, induce_fields
from streamspider.news.extract.selector import Selector
from streamspider.news.extract.shapes import shapes
from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.spider.leads import listing_leads, page_leads
from streamspider.parse.feeds import is_listing
from streamspider.parse.html import is_html, parse_html
from streamspider.parse.links import LinkFinder
from streamspider.parse.urls import origin_of, seed_url, without_route
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.scope import seed_marks
from streamspider.spiders.fetching import PageFetcher
from streamspider.spiders.shells import looks_like_shell

MAX_SAMPLED_PAGES = 12
_SAMPLES_PER_SHAPE = 3
_MOST_LINKS = 2000
_MOST_PATTERNS = 12


def suggest(
    url: str,
    worker: WorkerOptions,
    private_hosts: Sequence[str] = (),
    delay: float = 1.0,
    render: str = "never",
) -> str:
    """A rule file. Raises PageError if the first page cannot be fetched."""
    task = TaskOptions(
        spider="news", delay=delay, render=render, private_hosts=tuple(private_hosts)
    )
    routes = task.render != "never"
    with PageFetcher(worker, task) as fetcher:
        survey = _Survey(
            fetcher, LinkFinder(worker.user_agent, routes), seed_url(url, routes=routes)
        )
        survey.explore()
    return _draft(survey, task.render)


class _Survey:
    def __init__(self, fetcher: PageFetcher, finder: LinkFinder, url: str) -> None:
        self._fetcher, self._finder = fetcher, finder
        self._policy = LinkPolicy(TaskOptions())
        self.clock = Clock(datetime.now(UTC))
        self.samples: list[Sample] = []
        self.visited: dict[str, bool | None] = {}  # whether an article; None if it failed
        self.links: dict[str, None] = {}
        self.start = ""
        self.has_shells = False
        self._visit(url)
        if self.samples:  # we were shown an article
            is_route = "#" in self.start
            self.start = without_route(self.start) if is_route else f"{origin_of(self.start)}/"
            self._try(self.start)

    def explore(self) -> None:
        """Visit each shape of address once, articles first; then get enough articles."""
        while len(self.visited) < MAX_SAMPLED_PAGES:
            turns = []
            for urls in shapes(self.links).values():
                verdicts = [self.visited[url] for url in urls if url in self.visited]
                waiting = [url for url in urls if url not in self.visited]
                promising = any(verdicts) or looks_like_article(urls[0])
                wanted = _SAMPLES_PER_SHAPE if any(verdicts) else 1 + promising
                worthwhile = promising or len(urls) > 1 or not self.samples
                if waiting and worthwhile and len(verdicts) < wanted:
                    enough = promising and len(self.samples) >= 2 * _SAMPLES_PER_SHAPE
                    turns.append((enough, not promising, -len(urls), waiting[len(waiting) // 2]))
            if not turns:
                return
            self._try(min(turns)[-1])

    def _try(self, url: str) -> None:
        try:
            self._visit(url)
        except PageError:
            self.visited[url] = None

    def _visit(self, url: str) -> None:
        page = self._fetcher.get(Request(url))
        self.start = self.start or page.url
        content_type = page.response.header("content-type")
        leads, article = [], None
        if is_listing(page.body):
            entry = replace(page.entry, seed=page.url == self.start)
            leads = list(
                listing_leads(page.body, content_type, entry, self.clock, self._finder.routes)
            )
        elif is_html(content_type, page.body):
            document = parse_html(page.body, content_type)
            found = self._finder.find(document, page.url, page.response.headers)
            leads = page_leads(found)
            self.has_shells |= looks_like_shell(content_type, page.body)
            article = read_article(document, page.url, self.clock, Expect.UNKNOWN, {}).article
        self.visited[url] = article is not None
        if article:
            self.samples.append(Sample(parse_html(page.body, content_type), article))
            return
        marks = set(seed_marks(self.start, self._policy.scope))
        referrer = Referrer.at(page.url, 0, self._fetcher.robots(page.url))
        for lead in leads[: _MOST_LINKS - len(self.links)]:
            refused = self._policy.refusal(lead.url, marks, referrer, voucher=lead.voucher)
            if not refused and not is_home(lead.url):
                self.links[lead.url] = None


def _patterns(survey: _Survey) -> tuple[list[str], list[str]]:
    """For `articles` and for `follow`. A shape that was not sampled is judged by its look."""
    articles, lists = [], []
    sampled = [url for url, is_article in survey.visited.items() if is_article]
    for pattern, urls in shapes({**survey.links, **dict.fromkeys(sampled)}).items():
        verdicts = [survey.visited[url] for url in urls if url in survey.visited]
        if any(verdicts) or (not verdicts and looks_like_article(urls[0])):
            articles.append(pattern)
        elif False in verdicts or not verdicts:
            lists.append(pattern)
    is_article = any_of(articles[:_MOST_PATTERNS])
    # Without `follow` every other page is read, which is better than missing sections.
    follow = lists if len(lists) <= _MOST_PATTERNS else []
    others = (url for url, verdict in survey.visited.items() if verdict is False)
    confused = any(is_article(url) and not looks_like_article(url) for url in others)
    return ([], []) if confused or not sampled else (articles[:_MOST_PATTERNS], follow)


def _draft(survey: _Survey, render: str) -> str:
    start = f"start: [{_quoted(survey.start)}]"
    lines = [
        f"# Drafted from {len(survey.visited)} pages, {len(survey.samples)} of them articles.",
        "# What has no rule is found automatically. Check it with `streamspider site test`.",
        f"name: {_quoted(parse_rules(start, 'the draft').name)}",
        start,
        "every: 15m",
    ]
    if render != "never":
        lines.append(f"render: {render}")
    elif survey.has_shells:
        lines.append("# Some pages are empty shells, which scripts would fill, and were not read.")
        lines += ["# For rules that fit them, draft again with --render auto.", "render: auto"]
    articles = [sample.article for sample in survey.samples]
    if zoneless := [one for one in articles if one.published and not one.published.tzinfo]:
        lines.append("# The pages give times without a zone.")
        lines.append(
            "timezone: Asia/Shanghai" if zoneless[0].language == "zh" else "# timezone: UTC"
        )
    for key, patterns in zip(("articles", "follow"), _patterns(survey), strict=True):
        if patterns:
            lines += [f"{key}:", *(f"  - {_quoted(pattern)}" for pattern in patterns)]
    if fields := induce_fields(survey.samples, survey.clock):
        lines += ["fields:", *(f"  {name}: {_written(one)}" for name, one in fields.items())]
    return "\n".join(lines) + "\n"


def _written(selector: Selector) -> str:
    if selector.pattern:
        return f"{{css: {_quoted(selector.query)}, regex: {_quoted(selector.pattern)}}}"
    return _quoted(selector.query)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
