"""What a site's rules, and the look of an address, make of it."""

from __future__ import annotations

from enum import Enum, auto
from functools import lru_cache

from streamspider.config.patterns import any_of
from streamspider.news.extract.addresses import looks_like_article, looks_like_list
from streamspider.news.rules.site_rules import SiteRules

CACHED_URLS = 20_000


class Role(Enum):
    ARTICLE = auto()  # by the rules
    PROBABLE = auto()  # an article, by the look of its address
    LIST = auto()  # by the rules
    UNSURE = auto()
    IGNORED = auto()
    UNMATCHED = auto()


class Roles:
    def __init__(self, rules: SiteRules | None) -> None:
        self._rules = rules
        self.follows = lru_cache(CACHED_URLS)(any_of(rules.follow if rules else ()))
        self._is_article = any_of(rules.articles if rules else ())
        self._is_ignored = any_of(rules.ignore if rules else ())

    def of(self, url: str) -> Role:
        rules = self._rules
        if rules and rules.ignore and self._is_ignored(url):
            return Role.IGNORED
        if not (rules and rules.articles):
            if looks_like_article(url):
                return Role.PROBABLE
            return Role.LIST if self._is_listed(url) else Role.UNSURE
        if self._is_article(url):
            # A loose pattern such as /news/ also matches the section's own lists.
            section = url in rules.start and not looks_like_article(url)
            is_list = section or (looks_like_list(url) and self._is_listed(url))
            return Role.LIST if is_list else Role.ARTICLE
        return Role.LIST if not rules.follow or self._is_listed(url) else Role.UNMATCHED

    def _is_listed(self, url: str) -> bool:
        return self._rules is not None and (url in self._rules.start or self.follows(url))
