"""Is this link followed, and from which list?"""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import Literal, NamedTuple

from streamspider.config.patterns import any_of
from streamspider.config.settings import TaskOptions
from streamspider.parse.robots import Robots
from streamspider.parse.urls import origin_of
from streamspider.policy.files import EMBEDDED, FILE_VOUCHERS
from streamspider.policy.left_out import REASONS
from streamspider.policy.listings import CHOSEN, CONTINUED
from streamspider.policy.robots import DISALLOWED, robots_refusal
from streamspider.policy.scope import marks_of
from streamspider.policy.traps import trap_reason

# One text for both, since programs know it as the name of one of a task's `counts`.
_FILTERED = "--include or --exclude leaves it out"


class Refusal(NamedTuple):
    rule: Literal["scope", "include", "exclude", "robots", "trap", "depth"]
    reason: str


class Referrer(NamedTuple):
    """The page on which a link was found."""

    root: str  # its origin and a slash
    depth: int
    robots: Robots | None  # of its origin

    @classmethod
    def at(cls, url: str, depth: int, robots: Robots | None) -> Referrer:
        return cls(origin_of(url) + "/", depth, robots)


class LinkPolicy:
    """One task's options about links."""

    def __init__(self, options: TaskOptions) -> None:
        self.scope, self._max_depth = options.scope, options.max_depth
        self._included = any_of(options.include) if options.include else None
        self._excluded = any_of(options.exclude) if options.exclude else None
        self._high = any_of(options.high) if options.high else None

    def is_high(self, url: str) -> bool:
        return bool(self._high and self._high(url))

    def high_among(self, urls: Sequence[str]) -> set[str]:
        return set(filter(self._high, urls)) if self._high else set()

    def goes_on_from(self, depth: int) -> bool:
        """Whether any link of a page at this depth can be followed."""
        return self._max_depth is None or depth < self._max_depth

    def refusals(
        self, urls: Sequence[str], scope: Set[str], referrer: Referrer
    ) -> dict[str, Refusal]:
        """The `refusal` of each link of a page that has one. Most links need few of its checks."""
        root, depth, robots = referrer
        is_simple = not (self.scope == "prefix" or self._included or self._excluded)
        if is_simple and self.goes_on_from(depth) and not self.refusal(root, scope, None):
            urls = [
                url
                for url in urls
                if not url.startswith(root)
                or trap_reason(url)
                or (robots and not robots.allows(url))
            ]
        return {url: refusal for url in urls if (refusal := self.refusal(url, scope, referrer))}

    def refusal(
        self,
        url: str,
        scope: Set[str],
        referrer: Referrer | None,
        *,
        chosen: bool = False,
        voucher: str = "",
    ) -> Refusal | None:
        """Why the URL is not queued, if so. A redirect's target has no referrer.

        `scope` holds the task's marks, or at least those of them that this URL has. A request that
        a user's spider has `chosen` is never dropped unseen as a trap or for robots.txt. One with a
        `voucher` may lie outside the scope.
        """
        if self.scope != "any" and not voucher and scope.isdisjoint(marks_of(url, self.scope)):
            return Refusal("scope", f'it is outside the scope "{self.scope}"')
        if self._excluded and self._excluded(url):
            return Refusal("exclude", _FILTERED)
        if self._included and voucher not in (EMBEDDED, CHOSEN) and not self._included(url):
            return Refusal("include", _FILTERED)
        if referrer is None or voucher in FILE_VOUCHERS:
            return None
        if not chosen and voucher != CONTINUED:
            robots = referrer.robots if url.startswith(referrer.root) else None
            if robots and robots_refusal(robots, url) == DISALLOWED:
                return Refusal("robots", REASONS["robots"])
            if reason := trap_reason(url):
                return Refusal("trap", reason)
        if not self.goes_on_from(referrer.depth):
            return Refusal("depth", f"it is more than {self._max_depth} links from a seed")
        return None
