"""From the nodes of a rule file to its values, or to its faults with their lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

import yaml

from streamspider.config.patterns import compile_pattern
from streamspider.config.schedule import parse_schedule
from streamspider.news.extract.selector import Selector, parse_selector
from streamspider.news.rules.slips import field_hint, selector_hint
from streamspider.news.rules.values import SEVERAL, SINGLE, Check
from streamspider.parse.urls import without_route

STANDARD_FIELDS = ("title", "text", "published", "source", "author", "language")
MAX_VALUES = 1000

_KEYS = (*SEVERAL, *SINGLE, "fields", "remove", "next_page")
_ALSO_FIELDS = ("name", "depth", "cookies", "render", "recheck", "webhook")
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
    "revisit": "recheck",
    "refresh": "recheck",
    "watch": "recheck",
    "javascript": "render",
    "js": "render",
    "browser": "render",
    "playwright": "render",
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


def _at_line(node: yaml.Node, message: str) -> tuple[int, str]:
    return node.start_mark.line + 1, "".join(c if c.isprintable() else "?" for c in message[:700])


class RuleReader:
    """Turns YAML nodes into values, and notes each fault instead of stopping at it."""

    def __init__(self) -> None:
        self.faults: list[tuple[int, str]] = []
        self.hints: list[tuple[int, str]] = []  # at likely slips, which are valid all the same

    def values(self, root: yaml.MappingNode) -> dict[str, Any] | None:
        """By key; None if there are faults."""
        values: dict[str, Any] = {}
        nodes = {}
        for key, key_node, node in self._pairs(root):
            nodes[key] = node
            if key in SINGLE:
                values[key] = self._value(key, node, SINGLE[key])
            elif key in SEVERAL:
                items = self._items(node)
                values[key] = tuple(self._value(key, one, SEVERAL[key]) for one in items)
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
        every = parse_schedule(values.get("every", "15m")).interval
        if 0 < values.get("recheck", 0) <= every:
            advice = 'say for how long an article is checked, such as 2d; "every" says how often'
            self._fault(nodes["recheck"], f"recheck: it would end before the next round; {advice}")
            return None
        if values.get("render", "never") == "never":
            values["start"] = tuple(map(without_route, values["start"]))
        host = urlsplit(values["start"][0]).hostname or ""
        values.setdefault("name", re.sub(r"[^\w.-]", "_", host.removeprefix("www."))[:60])
        return values

    def _fault(self, node: yaml.Node, message: str) -> None:
        self.faults.append(_at_line(node, message))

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

    def _value(self, key: str, node: yaml.Node, check: Check) -> Any:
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
            if hint := field_hint(name, STANDARD_FIELDS):
                self.hints.append(_at_line(name_node, hint))
            if near and name not in (*STANDARD_FIELDS, "publisher"):
                self._fault(name_node, f'unknown field "{name}"; did you mean "{near[0]}"?')
            elif name in _KEYS and name not in _ALSO_FIELDS:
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
            selector = self._value(key, node, parse_selector)
            if selector and (hint := selector_hint(node.value.strip())):
                self.hints.append(_at_line(node, f"{key}: {hint}"))
            return selector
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
