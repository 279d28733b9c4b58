"""Which links the news spider follows, and how soon."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from cachetools import FIFOCache

from streamspider.news.extract.dates import Clock, date_in_url
from streamspider.news.left_out import REASONS
from streamspider.news.rules.site_rules import SiteRules
from streamspider.news.spider.roles import CACHED_URLS, Role, Roles
from streamspider.parse.domains import top_domain
from streamspider.parse.urls import host_of, place_of

# Of one feed or sitemap, a round considers this many entries.
MAX_CANDIDATES = 5000
_FRESH_S = 3 * 86400
_SMALLEST_SHARE = 10


class Lead(NamedTuple):
    """A link as it was found. It goes into memos as a JSON array."""

    url: str
    kind: str = "link"  # or next, feed, sitemap; an entry of a feed or sitemap is story or page
    changed: float | None = None
    published: str = ""
    voucher: str = ""  # takes it past the scope


@dataclass
class Plan:
    high: list[Lead] = field(default_factory=list)
    low: list[Lead] = field(default_factory=list)
    dropped: list[tuple[Lead, str]] = field(default_factory=list)  # each with its rule
    postponed: list[Lead] = field(default_factory=list)  # a later round may take these
    stored: list[Lead] = field(default_factory=list)  # the store has these
    article_links: int = 0
    share: int = 0  # of the page budget, for each sitemap among the leads
    resting: set[str] = field(default_factory=set)  # among the postponed

    def left_out(self) -> dict[str, list[str]]:
        """By rule, but for the articles that the store has."""
        found: dict[str, list[str]] = {}
        for lead, rule in self.dropped:
            if rule != _STORED:
                found.setdefault(rule, []).append(lead.url)
        for lead in self.postponed:
            rule = "resting" if lead.url in self.resting else "postponed"
            found.setdefault(rule, []).append(lead.url)
        return found

    def postpone(self, urls: set[str]) -> None:
        self.resting |= urls
        self.postponed += [lead for lead in (*self.high, *self.low) if lead.url in urls]
        self.high = [lead for lead in self.high if lead.url not in urls]
        self.low = [lead for lead in self.low if lead.url not in urls]


_STORIES = (Role.ARTICLE, Role.PROBABLE)
_REFUSED = {Role.IGNORED: "ignore", Role.UNMATCHED: "unmatched"}
_STORED = "stored"
DROP_REASONS = REASONS | {_STORED: "the store has it", "scope": "it is on another site"}


class LinkPlanner:
    """`bounded` is true of a round, and false of a plain crawl and of the archive's task."""

    def __init__(
        self, rules: SiteRules | None, bounded: bool, known: Callable[[list[str]], set[str]]
    ) -> None:
        self._rules, self._bounded, self._known = rules, bounded, known
        self._domains = {top_domain(host_of(url)) for url in rules.start} if rules else set()
        roles = Roles(rules)
        self.follows, self.role = roles.follows, lru_cache(CACHED_URLS)(roles.of)
        self._days: FIFOCache[str, float | None] = FIFOCache(CACHED_URLS)

    def plan(self, leads: Iterable[Lead], url: str, depth: int, share: int, clock: Clock) -> Plan:
        """`share` is how much of the page budget this page's entries may take; 0 means half."""
        plan, rules = Plan(), self._rules
        wanted = self._wanted(leads, url, plan)
        if rules is None:
            self._route_all(list(wanted), plan, clock)
            return plan
        candidates = self._recent(wanted, rules, plan, clock) if self._bounded else list(wanted)
        known = self._known(self._possible_articles(candidates))
        if known:
            plan.stored = [lead for lead in candidates if lead.url in known]
            plan.dropped += [(lead, _STORED) for lead in plan.stored]
            plan.article_links += sum(self.role(url) is Role.UNSURE for url in known)
            candidates = [lead for lead in candidates if lead.url not in known]
        if self._bounded:
            share = share or max(rules.max_pages // 2, _SMALLEST_SHARE)
            self._route_sitemaps(candidates, share, plan)
            self._route_entries(candidates, rules, share, plan)
            self._route_links(candidates, rules, depth, plan, clock)
        else:
            self._route_all(candidates, plan, clock)
        return plan

    def _possible_articles(self, leads: list[Lead]) -> list[str]:
        role, listed = self.role, Role.LIST
        return [
            url
            for url, kind, _, _, _ in leads
            if kind == "story" or (kind not in ("feed", "sitemap") and role(url) is not listed)
        ]

    def _is_story(self, lead: Lead) -> bool:
        if lead.kind == "story":
            return self.role(lead.url) is not Role.LIST
        return lead.kind not in ("feed", "sitemap") and self.role(lead.url) in _STORIES

    def _wanted(self, leads: Iterable[Lead], url: str, plan: Plan) -> Iterator[Lead]:
        rules = self._rules
        anywhere = rules is None or rules.scope == "any"
        domains = self._domains | {top_domain(host_of(url))}
        here = url.removesuffix(place_of(url)) + "/"
        for lead in leads:
            target, kind = lead.url, lead.kind
            near = anywhere or lead.voucher or target.startswith(here)
            if not (near or top_domain(host_of(target)) in domains):
                plan.dropped.append((lead, "scope"))
                continue
            role = self.role(target)
            if role in _STORIES:
                plan.article_links += kind not in ("feed", "sitemap")
                yield lead
            elif role is Role.IGNORED or (
                role is Role.UNMATCHED and kind not in ("feed", "sitemap")
            ):
                plan.dropped.append((lead, _REFUSED[role]))
            elif kind == "story" and rules and rules.articles and role is Role.LIST:
                plan.dropped.append((lead, "no_article"))
            else:
                plan.article_links += kind == "story" and role is not Role.LIST
                yield lead

    def _day_in(self, url: str, clock: Clock) -> float | None:
        if url not in self._days:
            found = date_in_url(url, clock)
            self._days[url] = found.when.replace(tzinfo=UTC).timestamp() + 86400 if found else None
        return self._days[url]

    def _route_all(self, leads: list[Lead], plan: Plan, clock: Clock) -> None:
        fresh = clock.now.timestamp() - _FRESH_S
        for lead in sorted(leads, key=lambda lead: -(lead.changed or 0)):
            if lead.kind in ("next", "feed"):
                soon = True
            elif lead.kind == "sitemap":
                soon = "news" in lead.url.rpartition("/")[2] or (lead.changed or 0) > fresh
            elif lead.kind == "page":
                soon = (lead.changed or self._day_in(lead.url, clock) or 0) > fresh
            elif soon := self._is_story(lead):
                when = lead.changed or self._day_in(lead.url, clock)
                soon = when is None or when > fresh
            (plan.high if soon else plan.low).append(lead)

    def _recent(
        self, leads: Iterable[Lead], rules: SiteRules, plan: Plan, clock: Clock
    ) -> list[Lead]:
        """Links as they come; entries that are young enough, newest first, undated ones last."""
        oldest = clock.now.timestamp() - rules.max_age
        links, dated, undated = [], [], []
        for lead in leads:
            if lead.kind in ("link", "next", "feed"):
                links.append(lead)
            elif lead.changed is None:
                undated.append(lead)
            elif lead.changed < oldest:
                plan.dropped.append((lead, "max_age"))
            else:
                dated.append(lead)
        dated.sort(key=lambda lead: -(lead.changed or 0))
        if len(undated) > _SMALLEST_SHARE:
            # Some sites list new entries first and some last, so take from both ends.
            half = (len(undated) + 1) // 2
            ends = chain.from_iterable(zip_longest(undated[:half], reversed(undated[half:])))
            undated = [lead for lead in ends if lead]
            undated.sort(key=lambda lead: -(self._day_in(lead.url, clock) or oldest))
        entries = dated + undated
        plan.dropped += [(lead, "archive") for lead in entries[MAX_CANDIDATES:]]
        return links + entries[:MAX_CANDIDATES]

    def _route_sitemaps(self, leads: list[Lead], share: int, plan: Plan) -> None:
        sitemaps = [lead for lead in leads if lead.kind == "sitemap"]
        sitemaps.sort(key=lambda lead: "news" not in lead.url.partition("//")[2].partition("/")[2])
        most = max(share // _SMALLEST_SHARE, 4)
        plan.high += [lead for lead in leads if lead.kind == "feed"] + sitemaps[:2]
        plan.low += sitemaps[2:most]
        plan.postponed += sitemaps[most:]
        plan.share = max(share // max(len(sitemaps[:most]), 1), _SMALLEST_SHARE)

    def _route_entries(self, leads: list[Lead], rules: SiteRules, share: int, plan: Plan) -> None:
        entries = [lead for lead in leads if lead.kind in ("story", "page")]
        dated = [lead for lead in entries if lead.changed or lead.kind == "story"]
        undated = [lead for lead in entries if not (lead.changed or lead.kind == "story")]
        soon = min(share, rules.max_pages // 2 + 1) // 2 + 1
        plan.high += dated[:soon]
        plan.low += dated[soon : rules.max_pages] + undated[:share]
        plan.postponed += dated[max(soon, rules.max_pages) :] + undated[share:]

    def _route_links(
        self, leads: list[Lead], rules: SiteRules, depth: int, plan: Plan, clock: Clock
    ) -> None:
        oldest = clock.now.timestamp() - rules.max_age
        recent, old, lists = [], [], []
        for lead in leads:
            if lead.kind not in ("link", "next"):
                continue
            if self.role(lead.url) not in _STORIES:
                lists.append(lead)
            elif (self._day_in(lead.url, clock) or oldest) < oldest:
                old.append(lead)
            else:
                recent.append(lead)
        for lead in sorted(lists, key=lambda lead: lead.kind == "next"):
            if depth < rules.depth or (
                recent and rules.depth and (lead.kind == "next" or self.follows(lead.url))
            ):
                plan.low.append(lead)
            else:
                plan.postponed.append(lead)
        # One page that lists the whole archive must leave room for the other sections.
        soon = max(rules.max_pages // 10, _SMALLEST_SHARE)
        plan.high += recent[:soon]
        plan.low += recent[soon:] + old
