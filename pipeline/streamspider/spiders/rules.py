"""Site rules: what an editor writes to have a news site followed."""

from __future__ import annotations

import re
import zoneinfo
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

import yaml

from streamspider.declare import number, one_of, switch
from streamspider.errors import InputError
from streamspider.parse.news.selector import Selector, parse_selector
from streamspider.parse.urls import seed_url
from streamspider.patterns import compile_pattern
from streamspider.schedule import parse_duration, parse_schedule
from streamspider.settings import TaskOptions, header_line
from streamspider.spiders.rule_file import compose, read_rules_file

__all__ = ["SiteRules", "parse_rules", "read_rules_file"]

STANDARD_FIELDS = ("title", "text", "published", "source", "author", "language")
MAX_VALUES = 1000
MAX_FAULTS = 20
# Links past `depth`: lists that go on while they hold new articles, and pages of one article.
_EXTRA_DEPTH = 100


@dataclass(frozen=True, kw_only=True)
class SiteRules:
    name: str
    start: tuple[str, ...]
    every: str = "15m"
    timezone: str = ""
    delay: float = 1.0
    connections: int = 1
    follow: tuple[str, ...] = ()
    articles: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fields: Mapping[str, tuple[Selector, ...]] = field(default_factory=dict)
    remove: tuple[Selector, ...] = ()
    next_page: tuple[Selector, ...] = ()
    date_order: str = ""
    max_age: float = 30 * 86400.0
    max_pages: int = 1000
    depth: int = 2
    scope: str = "site"
    discover: bool = True
    headers: tuple[str, ...] = ()

    def task_options(self, archive: bool = False) -> TaskOptions:
        """The options of one round, or of the task that fills in the archive."""
        return TaskOptions(
            spider="news",
            site=self.name,
            delay=self.delay,
            connections=self.connections,
            scope=self.scope,
            headers=self.headers,
            max_pages=None if archive else self.max_pages,
            max_depth=None if archive else self.depth + _EXTRA_DEPTH,
            archive=archive,
            background=archive,
        )


def parse_rules(text: str, filename: str) -> SiteRules:
    """Raises InputError that lists the faults, each with its line."""
    root = compose(text, filename)
    if not isinstance(root, yaml.MappingNode):
        line = root.start_mark.line + 1 if root else 1
        raise InputError(f'{filename} line {line}: begin with "start: https://news.example.com/"')
    reader = _Reader()
    rules = reader.rules(root)
    if rules is None:
        faults = [f"{filename} line {line}: {fault}" for line, fault in sorted(reader.faults)]
        if len(faults) > MAX_FAULTS:
            faults[MAX_FAULTS:] = [f"and {len(faults) - MAX_FAULTS} more"]
        raise InputError("\n".join(faults))
    return rules


def _name(value: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", value):
        raise ValueError('use up to 60 letters, digits, "_", "." and "-", such as daily-news')
    return value


def _start(value: str) -> str:
    if re.search(r"[\s,;，；]\s*https?://", value, re.IGNORECASE):
        raise ValueError("write several addresses as a list: [first, second]")
    return seed_url(value)


def _pattern(value: str) -> str:
    compile_pattern(value)
    if not value.isascii() or " " in value:
        raise ValueError(
            f'"{value}" cannot match, as addresses hold no spaces and only ASCII; '
            "write several patterns as ['a', 'b'], and other characters as %E6%96%B0"
        )
    return value


def _timezone(value: str) -> str:
    offset = re.fullmatch(r"(?:UTC|GMT)? *([+-])0?(\d\d?)(?::?00)?", value.upper())
    if offset:  # these names have the opposite sign
        value = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{offset[2]}"
    if re.fullmatch(r"[A-Z][a-z]+/[A-Z][a-z]+", value):  # listing all zones is slow
        try:
            return zoneinfo.ZoneInfo(value).key
        except zoneinfo.ZoneInfoNotFoundError:
            pass
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    wanted = value.lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    near = [zone for zone in zones if zone.endswith(f"/{wanted}")]
    near = ["asia/shanghai"] if "beijing" in wanted else near or get_close_matches(wanted, zones, 1)
    hint = f'did you mean "{zones[near[0]]}"?' if near else "write one such as Asia/Shanghai"
    raise ValueError(f'"{value}" is not a time zone; {hint}')


def _delay(value: str) -> float:
    seconds = parse_duration(value.lower()) if re.fullmatch(r"[\d. ]+[A-Za-z]+", value) else value
    return float(number(0, 3600)(seconds))


def _max_age(value: str) -> float:
    if re.fullmatch(r"[\d.]+", value):
        raise ValueError(f'give a unit, as in "{value}d" or "{value}h"')
    return parse_duration(value.lower())


def _every(value: str) -> str:
    parse_schedule(value.lower(), "")
    return value.lower()


_Check = Callable[[str], Any]
_SINGLE: dict[str, _Check] = {
    "name": _name,
    "every": _every,
    "timezone": _timezone,
    "delay": _delay,
    "connections": number(1, 64, whole=True),
    "date_order": one_of("dmy", "mdy"),
    "max_age": _max_age,
    "max_pages": number(1, 10**6, whole=True),
    "depth": number(0, 1000, whole=True),
    "scope": one_of("site", "domain", "prefix", "any"),
    "discover": switch,
}
_SEVERAL: dict[str, _Check] = {
    "start": _start,
    "follow": _pattern,
    "articles": _pattern,
    "ignore": _pattern,
    "headers": header_line,
}
_KEYS = (*_SEVERAL, *_SINGLE, "fields", "remove", "next_page")
_SELECTOR_KEYS = ("css", "xpath", "attr", "regex")
# What people who know other crawlers write.
_MEANT = {
    "url": "start",
    "urls": "start",
    "start_urls": "start",
    "seeds": "start",
    "feeds": "start",
    "sitemaps": "start",
    "schedule": "every",
    "interval": "every",
    "cron": "every",
    "exclude": "ignore",
    "max_depth": "depth",
    "selector": "css",
    "attribute": "attr",
    "pattern": "regex",
    "re": "regex",
}


def _unknown(key: str, known: Iterable[str]) -> str:
    known = list(known)
    near = [_MEANT[key]] if _MEANT.get(key) in known else get_close_matches(key, known, 1)
    if key in STANDARD_FIELDS:
        return f'unknown key "{key}"; indent it directly under "fields:"'
    hint = f'did you mean "{near[0]}"?' if near else f"choose from {', '.join(known)}"
    return f'unknown key "{key}"; {hint}'


class _Reader:
    """Turns YAML nodes into values, and notes each fault instead of stopping at it."""

    def __init__(self) -> None:
        self.faults: list[tuple[int, str]] = []

    def rules(self, root: yaml.MappingNode) -> SiteRules | None:
        values: dict[str, Any] = {}
        nodes = {}
        for key, key_node, node in self._pairs(root):
            nodes[key] = node
            if key in _SINGLE:
                values[key] = self._value(key, node, _SINGLE[key])
            elif key in _SEVERAL:
                items = self._items(node)
                values[key] = tuple(self._value(key, one, _SEVERAL[key]) for one in items)
            elif key == "fields":
                values[key] = self._fields(node)
            elif key in _KEYS:
                values[key] = self._selectors(key, node)
            else:
                self._fault(key_node, _unknown(key, _KEYS))
        if not values.get("start"):
            self._fault(root, '"start" is missing; add "start: https://news.example.com/"')
        if values.get("scope") == "any" and not (values.get("articles") and "follow" in values):
            self._fault(nodes["scope"], '"any" would roam the web; add "follow" and "articles"')
        if self.faults:
            return None
        host = urlsplit(values["start"][0]).hostname or ""
        values.setdefault("name", re.sub(r"[^\w.-]", "_", host.removeprefix("www."))[:60])
        return SiteRules(**values)

    def _fault(self, node: yaml.Node, message: str) -> None:
        printable = "".join(c if c.isprintable() else "?" for c in message[:700])
        self.faults.append((node.start_mark.line + 1, printable))

    def _pairs(self, mapping: yaml.Node) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
        lines: dict[str, int] = {}
        for key_node, node in self._bounded(mapping):
            if not isinstance(key_node, yaml.ScalarNode):
                self._fault(key_node, "a key is a plain word; check the brackets")
                continue
            key = re.sub(r"[ -]", "_", key_node.value.strip().lower())
            if key in lines:
                self._fault(key_node, f'"{key}" is already on line {lines[key]}; keep one')
                continue
            lines[key] = key_node.start_mark.line + 1
            yield key, key_node, node

    def _bounded(self, node: yaml.Node) -> list[Any]:
        if len(node.value) > MAX_VALUES:
            self._fault(node, f"give at most {MAX_VALUES} values")
            return []
        return list(node.value)

    def _items(self, node: yaml.Node) -> list[yaml.Node]:
        return self._bounded(node) if isinstance(node, yaml.SequenceNode) else [node]

    def _value(self, key: str, node: yaml.Node, check: _Check) -> Any:
        try:
            if not isinstance(node, yaml.ScalarNode):
                raise ValueError("give one value; put it in single quotes if it has [ ], { } or :")
            value = node.value.strip()
            if not value:
                raise ValueError("the value is missing; put one that starts with # in quotes")
            if value[0] in "‘’“”":
                raise ValueError(f"replace the curly quotes of {value} with straight ones")
            return check(value)
        except ValueError as error:
            self._fault(node, f"{key}: {error}")
            return None

    def _fields(self, node: yaml.Node) -> dict[str, tuple[Selector, ...]]:
        if not isinstance(node, yaml.MappingNode):
            self._fault(node, 'fields: below it, indent lines such as "title: h1"')
            return {}
        fields = {}
        for name, name_node, value in self._pairs(node):
            near = get_close_matches(name, STANDARD_FIELDS, 1, cutoff=0.8)
            if near and name not in (*STANDARD_FIELDS, "publisher"):
                self._fault(name_node, f'unknown field "{name}"; did you mean "{near[0]}"?')
            elif name in _KEYS and name not in ("name", "depth"):
                self._fault(name_node, f'"{name}" is not a field; remove the indentation before it')
            elif name in ("url", "html", "site", "task") or not re.fullmatch(r"\w{1,60}", name):
                self._fault(name_node, f'"{name}" cannot name a field; choose another single word')
            else:
                fields[name] = self._selectors(name, value)
        return fields

    def _selectors(self, key: str, node: yaml.Node) -> tuple[Selector, ...]:
        selectors = (self._selector(key, one) for one in self._items(node))
        return tuple(selector for selector in selectors if selector)

    def _selector(self, key: str, node: yaml.Node) -> Any:
        if not isinstance(node, yaml.MappingNode):
            return self._value(key, node, parse_selector)
        parts = {}
        for part, part_node, value in self._pairs(node):
            if part in _SELECTOR_KEYS:
                parts[part] = value
            else:
                self._fault(part_node, _unknown(part, _SELECTOR_KEYS))
        if ("css" in parts) == ("xpath" in parts):
            self._fault(node, f'{key}: give either "css" or "xpath"')
            return None
        attribute = self._value(key, parts["attr"], str) if "attr" in parts else ""
        pattern = self._value(key, parts["regex"], _regex) if "regex" in parts else ""
        return self._value(
            key,
            parts.get("css") or parts["xpath"],
            lambda query: parse_selector(
                query, xpath="xpath" in parts, attribute=attribute or "", pattern=pattern or ""
            ),
        )


def _regex(value: str) -> str:
    compile_pattern(value)
    return value
