"""The built-in spider `news`: keep articles, and follow the lists, feeds and sitemaps to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import cast

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, PageError, Retry
from streamspider.extract.copies import likeness_of
from streamspider.model import Attachment, Entry, HttpResponse, Parsed, Request
from streamspider.news import SITE_PREFIX, STORED_BY
from streamspider.news.extract.dates import Clock
from streamspider.news.model import Article, Correction, Memo, Sequel
from streamspider.news.rules.health import SECTION, START_PAGES, STRAYS
from streamspider.news.rules.site_rules import USE_THE_KEY, parse_rules
from streamspider.news.spider.leads import distinct, sitemap_leads
from streamspider.news.spider.links import Lead, Plan
from streamspider.news.spider.memory import Memory
from streamspider.news.spider.parts import cut_short
from streamspider.news.spider.reader import Findings, PageReader
from streamspider.news.spider.roles import Role
from streamspider.news.spider.strays import stray_counts
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.listings import CONTINUED, voucher_of, vouching
from streamspider.spiders.files import with_files
from streamspider.spiders.handler import Handler, Services
from streamspider.store.store import Store

_IN_PARTS = "it is one page of an article, which is stored with another of its pages"
_LASTING = (STRAYS, START_PAGES, SECTION, STORED_BY)  # counts that hold while a page is unchanged
_FOR_LINKS = "its article is stored already, and it was fetched again only for its links"
_STORED = "stored"  # in the context of the archive's request for an article that the store has


class NewsHandler(Handler):
    """With `options.site`, a round or the archive of that site; without, a plain crawl."""

    def __init__(
        self,
        options: TaskOptions,
        store: Store,
        site_text: Callable[[str], str | None],
        user_agent: str = "streamspider",
        sitemaps_of: Callable[[str], Sequence[str]] = lambda url: (),
    ) -> None:
        self.sitemaps_of = sitemaps_of
        self._site, self._site_text, self._user_agent = options.site, site_text, user_agent
        self._is_round = bool(options.site) and not options.archive
        self._rechecks = bool(options.recheck) and store is not None
        self._memory = Memory(store, options.site)
        if options.site:
            self.shell_advice = USE_THE_KEY
        self._routes = options.render != "never"
        self._reader = PageReader(None, False, self._memory.known, user_agent, self._routes)
        self._policy = LinkPolicy(options)
        self._text: str | None = None
        self._version = ""

    def extra_headers(self, entry: Entry) -> Mapping[str, str]:
        if not self._is_round or not self._keeps_memo(entry, self._current_reader()):
            return {}
        memo = self._memory.recall(entry.request.url, self._version)
        return dict(memo["validators"]) if memo else {}

    def recalled(self, entry: Entry) -> Parsed | None:
        """The archive finds the links of a stored article in its stored page."""
        url = entry.request.url
        if _STORED not in entry.request.context:
            return None
        if (response := self._memory.stored_response(url)) is None:
            return None
        reader = self._current_reader()
        found = Findings(leads=reader.stored_leads(url, response))
        return self._parsed(entry, response, found, reader, reader.clock(), Counter())

    def handle(self, entry: Entry, response: HttpResponse, body: bytes) -> Parsed:
        reader, url = self._current_reader(), entry.request.url
        clock = reader.clock()
        counts: Counter[str] = Counter()
        if response.status == 304:
            found = self._unchanged(entry, counts)
        else:
            found = reader.read(entry, response, body, clock)
            self._count_rules(entry, found, reader, counts)
        if _STORED in entry.request.context and found.article and not entry.chain:
            found = Findings(found.title, leads=found.leads, no_article=_FOR_LINKS)
            counts.clear()
        parsed = self._parsed(entry, response, found, reader, clock, counts)
        if self._rechecks and found.article:
            parsed = self._as_rechecked(parsed, found.article, entry)
        likeness = None
        for article in (one for one in parsed.attachments if isinstance(one, Article)):
            notice = "" if article.paywalled else article.text
            likeness = likeness_of(
                url,
                article.title,
                article.text,
                notice=notice,
                canonical=found.canonical,
                group=self._site,
                own=article.videos,
            )
        left_out = parsed.left_out
        if found.nofollow:
            left_out = {**(left_out or {}), "nofollow": found.nofollow}
        return replace(
            parsed,
            verdict=found.verdict,
            likeness=likeness,
            canonical=found.canonical,
            left_out=left_out,
            no_item=_IN_PARTS if found.article else found.no_article,
        )

    def _as_rechecked(self, parsed: Parsed, article: Article, entry: Entry) -> Parsed:
        """An old article says nothing of whether the rules fit new ones, so it is not counted."""
        parsed = replace(parsed, items_from=article.url if article.url != entry.request.url else "")
        if not self._memory.known([article.url, *entry.chain[:1]]):
            return parsed
        now = [Correction(one) for one in parsed.attachments if isinstance(one, Article)]
        return replace(parsed, attachments=[*parsed.attachments, *now], counts={})

    def _parsed(
        self,
        entry: Entry,
        response: HttpResponse,
        found: Findings,
        reader: PageReader,
        clock: Clock,
        counts: Counter[str],
    ) -> Parsed:
        url = entry.request.url
        if found.refresh_to:
            return Parsed(found.title, refresh_to=found.refresh_to)
        leads: Iterable[Lead] = found.leads
        if entry.seed and reader.discovers:
            leads = distinct(chain(sitemap_leads(self.sitemaps_of(url), url), leads))
        is_sequel = self._stores_early(entry.request)
        if found.article and not (leads or found.next_page or is_sequel):  # most pages of a round
            tally = {**counts, "articles": 1}
            return Parsed(found.title, attachments=(found.article,), counts=tally)
        share = entry.request.context.get("share", 0)
        plan = reader.links.plan(leads, url, entry.depth, share, clock) if leads else Plan()
        if self._is_round and (plan.high or plan.low):
            self._spare_fruitless(plan, reader, counts)
        memo = None
        if found.is_list:
            counts["lists"] = 1
            counts["article_links"] = max(counts["article_links"], plan.article_links)
            holders = self._memory.other_holders(plan.stored) if self._is_round else []
            counts.update(STORED_BY + site for site in holders)
            # A shell stays the same, whatever its scripts draw.
            is_telling = response.status != 304 and not response.rendered
            if self._is_round and is_telling and self._keeps_memo(entry, reader):
                lasting = {name: n for name, n in counts.items() if name.startswith(_LASTING)}
                memo = self._memory.memo(url, self._version, response, plan, lasting)
        elif found.next_page:
            memo = self._ask_for_next(entry, found, counts)
        elif self._is_round and found.article is None and not found.leads:
            memo = self._memory.no_text(url, self._version)
        article = self._to_store(found)
        counts["articles"] = article is not None and not is_sequel
        high, high_requests = _split(plan.high, plan, high=True)
        low, low_requests = _split(plan.low, plan, high=False)
        requests = [*filter(None, [found.next_page]), *high_requests, *low_requests]
        if self._site and not self._is_round:  # the archive may lie behind them
            requests += (Request(lead.url, context={_STORED: True}) for lead in plan.stored)
        tally = {name: int(count) for name, count in counts.items() if count}
        kept = Sequel(article) if article and is_sequel else article
        attachments: list[Attachment] = [one for one in (kept, memo) if one]
        return Parsed(
            found.title,
            high,
            low,
            requests,
            attachments=attachments,
            counts=tally,
            left_out=plan.left_out(),
        )

    def _stores_early(self, request: Request) -> bool:
        """Whether the pages before this one are stored, since the task may end without it.

        A round leaves them to the next, which tries again.
        """
        return not self._is_round and voucher_of(request) == CONTINUED

    def _to_store(self, found: Findings) -> Article | None:
        if not (found.article and found.next_page):
            return found.article
        is_due = self._stores_early(found.next_page)
        return cut_short(found.article, found.next_page.url) if is_due else None

    def _spare_fruitless(self, plan: Plan, reader: PageReader, counts: Counter[str]) -> None:
        stories = [
            lead.url
            for lead in (*plan.high, *plan.low)
            if lead.kind == "story" or reader.links.role(lead.url) is Role.ARTICLE
        ]
        if resting := self._memory.resting(stories, self._version):
            plan.postpone(resting)
            counts["resting_links"] = len(resting)

    def _ask_for_next(self, entry: Entry, found: Findings, counts: Counter[str]) -> Memo | None:
        """Ends the article here if its next page may not be fetched, or could not be before."""
        assert found.article
        assert found.next_page
        next_url = found.next_page.url
        url = entry.request.url
        referrer = Referrer.at(url, entry.depth, None)
        refused = self._policy.refusal(next_url, set(), referrer, voucher=CONTINUED)
        if not refused and self._rechecks and self._memory.has_whole(found.article.url):
            return None  # a page that fails now must not cut it short
        memo = None if refused else self._memory.ask_for_next(url, next_url, self._version)
        if memo is None:
            found.article, found.next_page = cut_short(found.article, next_url), None
            counts["incomplete_articles"] = 1
        return memo

    def _current_reader(self) -> PageReader:
        text = self._site_text(self._site) if self._site else None
        if text is not None and text != self._text:
            try:
                rules = parse_rules(text, f"the rules of {self._site}")
            except InputError as error:
                if self._text is None:
                    raise PageError(str(error)) from None
            else:
                self._reader = PageReader(
                    rules, self._is_round, self._memory.known, self._user_agent, self._routes
                )
                self._version = rules.version
            self._text = text
        if self._site and self._text is None:
            raise PageError(f'the site "{self._site}" has been removed')
        return self._reader

    @staticmethod
    def _keeps_memo(entry: Entry, reader: PageReader) -> bool:
        """Whether the page may be a list. Articles have no memo, which saves a query for each."""
        context = entry.request.context
        if entry.seed or "share" in context:
            return True
        is_story = "published" in context or "earlier" in context
        return not is_story and reader.links.role(entry.request.url) is not Role.ARTICLE

    def _unchanged(self, entry: Entry, counts: Counter[str]) -> Findings:
        if not self._is_round:
            return Findings()
        memo = self._memory.recall(entry.request.url, self._version)
        if memo is None:
            raise Retry("the site's rules changed while this page was being fetched")
        counts["article_links"] = memo["article_links"]
        counts.update(memo.get("counts", {}))
        return Findings(leads=[Lead(*lead) for lead in memo["leads"]], is_list=True)

    def _count_rules(
        self, entry: Entry, found: Findings, reader: PageReader, counts: Counter[str]
    ) -> None:
        url, matches = entry.request.url, dict(found.matched) if found.article else {}
        # A page without any text, such as a video, counts once, and against no field's rule.
        if not found.is_list and reader.links.role(url) is Role.ARTICLE:
            if found.article:
                matches["articles"] = True
            elif not (
                found.leads or found.refresh_to or self._memory.had_no_text(url, self._version)
            ):
                matches["articles"] = False
        for name, matched in matches.items():
            counts[f"rule_{'hit' if matched else 'miss'}:{name}"] = 1
        is_page = isinstance(found.leads, list)
        if entry.depth <= 1 and found.is_list and is_page and self._is_round:
            group = "" if entry.seed else SECTION
            strays = stray_counts(url, found.leads, reader.links.role)
            counts.update({group + name: links for name, links in strays.items()})
        if entry.seed and found.is_list and is_page and reader.rules and reader.rules.follow:
            counts["follow_tried"] = 1
            counts["follow_links"] = sum(reader.links.follows(lead.url) for lead in found.leads)


def make_handler(options: TaskOptions, services: Services) -> Handler:
    def site_text(site: str) -> str | None:
        return services.definition(SITE_PREFIX + site)

    store = cast(Store, services.store)  # outside a job, only memos are asked for
    handler = NewsHandler(options, store, site_text, services.user_agent, services.sitemaps)
    return with_files(handler, options)


def _split(leads: list[Lead], plan: Plan, *, high: bool) -> tuple[list[str], list[Request]]:
    """Plain links, which are cheap, and requests for the few leads that need to carry a hint."""
    links, requests = [], []
    for lead in leads:
        if lead.kind == "link" and not lead.voucher:  # nearly all
            links.append(lead.url)
            continue
        context = dict(vouching(lead.voucher))
        if lead.kind == "story":
            context["published"] = lead.published
        elif lead.kind == "sitemap" and plan.share:
            context["share"] = plan.share
        if context:
            requests.append(Request(lead.url, high=high, context=context))
        else:
            links.append(lead.url)
    return links, requests
