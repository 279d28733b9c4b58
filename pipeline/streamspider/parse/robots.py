"""What a site allows: robots.txt as RFC 9309 reads it, and robots tags."""

from __future__ import annotations

import re

from protego import Protego

MAX_ROBOTS_BYTES = 512 * 1024

_TOKEN = re.compile(r"[A-Za-z0-9_-]+|\*(?!\S)")
_AGENT_LINE = re.compile(r"user[- ]?agent(?:\s*:|\s)\s*(.*)", re.IGNORECASE)
_VALUED_DIRECTIVES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_RULE_LINE = re.compile(r"allow|di[as]+l+[oa]w", re.IGNORECASE)
_DELAY_LINE = re.compile(r"crawl[- ]delay", re.IGNORECASE)
_SLASH = re.compile("%2F", re.IGNORECASE)


def agent_name(user_agent: str) -> str:
    """The name by which robots.txt and robots tags address a crawler: its first word."""
    match = _TOKEN.match(user_agent.strip())
    return match[0].lower() if match else ""


def says_nofollow(value: str, agent: str) -> bool:
    """In `noindex, otherbot: noarchive, nofollow`, a name holds for all that follows it."""
    applies = True
    for part in value.lower().replace(";", ",").split(","):
        name, colon, rest = part.partition(":")
        name = name.strip()
        if colon and name in _VALUED_DIRECTIVES:
            continue
        if colon and name == agent_name(name):
            applies, part = name in (agent, "*", "robots"), rest
            if ":" in rest:
                continue
        if applies and not {"nofollow", "none"}.isdisjoint(part.split()):
            return True
    return False


class Robots:
    """One origin's rules for one crawler."""

    __slots__ = ("_rules", "crawl_delay", "sitemaps")

    def __init__(self, rules: Protego | None, crawl_delay: float, sitemaps: tuple[str, ...]):
        self._rules = rules
        self.crawl_delay = crawl_delay  # as asked, however long
        self.sitemaps = sitemaps  # as written, so perhaps relative

    @classmethod
    def parse(cls, body: bytes, user_agent: str) -> Robots:
        lines = body[:MAX_ROBOTS_BYTES].lstrip(b"\xef\xbb\xbf").splitlines()
        if len(body) >= MAX_ROBOTS_BYTES:
            del lines[-1:]  # half a rule would cover more than the whole
        texts = [line.decode(errors="replace").strip() for line in lines]
        rules = _rules_for(agent_name(user_agent), texts)
        sitemaps = [line for line in texts if line[:4].lower() == "site"]
        parsed = Protego.parse("\n".join(["User-agent: *", *rules, *sitemaps]))
        delay = parsed.crawl_delay("*") or 0.0
        return cls(parsed if rules else None, delay, tuple(dict.fromkeys(parsed.sitemaps)))

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(
            _plain_query(url.partition("#")[0]), "*"
        )


def _plain_query(text: str) -> str:
    """In a query `%2F` is `/` (RFC 9309, 2.2.2). protego makes all other escapes equal."""
    if "%" not in text:
        return text
    path, mark, query = text.partition("?")
    return path + mark + _SLASH.sub("/", query)


def _spellings(rule: str) -> list[str]:
    """A `%2F` after a wildcard may be meant for the path or for the query."""
    start, star, rest = rule.partition("*")
    if "?" in rule or not _SLASH.search(rest):
        return [_plain_query(rule)]
    return [rule, _plain_query(f"{start}{star}?*{rest}")]


def _rules_for(name: str, lines: list[str]) -> list[str]:
    """The rules of the groups that name this crawler, or else of those for everyone.

    Given the whole file, protego would apply a group for `stream` to `streamspider`, and
    would copy every rule to every agent of its group, which takes quadratic time and memory.
    """
    groups: dict[str, list[str]] = {}
    current: set[str] = set()
    latest: set[str] = set()  # those of `current` whom a Crawl-delay here would be meant for
    in_rules = after_delay = False
    for line in lines:
        if agent := _AGENT_LINE.match(line):
            if in_rules:
                current, latest = set(), set()
            elif after_delay:  # it does not end the group (RFC 9309, 2.2.4)
                latest = set()
            in_rules = after_delay = False
            named = agent_name(agent[1].partition("#")[0])
            if named and named in (name, "*"):
                current.add(named)
                latest.add(named)
                groups.setdefault(named, [])
        elif _RULE_LINE.match(line):
            in_rules = True
            for named in current:
                groups[named] += _spellings(line)
        elif _DELAY_LINE.match(line):
            after_delay = True
            for named in latest:
                groups[named].append(line)
    return groups.get(name, groups.get("*", []))
