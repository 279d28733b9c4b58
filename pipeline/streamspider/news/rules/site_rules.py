"""Site rules: what an editor writes to have a news site followed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

import yaml

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.news import SITE_PREFIX
from streamspider.news.extract.selector import Selector
from streamspider.news.rules.file import compose, read_rules_file
from streamspider.news.rules.reader import MAX_VALUES, STANDARD_FIELDS, RuleReader

__all__ = ["MAX_VALUES", "STANDARD_FIELDS", "SiteRules", "parse_rules", "read_rules_file"]

MAX_FAULTS = 20
USE_THE_KEY = 'add "render: auto" to the rules of its site'
# Room beyond `depth`, for lists that still hold new articles and for an article's further pages.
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
    # Not in the repr, from which the version of stored articles' rules is made.
    cookies: bool = field(default=True, repr=False)
    render: str = field(default="never", repr=False)
    recheck: float = field(default=0.0, repr=False)
    webhook: str = field(default="", repr=False)
    hints: tuple[str, ...] = field(default=(), repr=False, compare=False)  # at likely slips

    @property
    def version(self) -> str:
        """Stands for all that decides what a page gives."""
        text = repr(self) + ("" if self.render == "never" else self.render)
        return blake2b(text.encode(), digest_size=8).hexdigest()

    @property
    def reading(self) -> tuple[object, ...]:
        """The rules by which an article is read from its pages."""
        return self.fields, self.remove, self.timezone, self.date_order

    def task_options(self, archive: bool = False) -> TaskOptions:
        """The options of one round, or of the task that fills in the archive."""
        recheck = 0.0 if archive else self.recheck
        return TaskOptions(
            spider="news",
            site=self.name,
            delay=self.delay,
            connections=self.connections,
            scope=self.scope,
            headers=self.headers,
            no_cookies=not self.cookies,
            render=self.render,
            max_pages=None if archive else self.max_pages,
            max_depth=None if archive else self.depth + _EXTRA_DEPTH,
            archive=archive,
            background=archive,
            webhook="" if archive else self.webhook,
            recheck=recheck,
            watch=SITE_PREFIX + self.name if recheck else "",
            key=("url",) if recheck else (),
        )


def parse_rules(text: str, filename: str) -> SiteRules:
    """Raises InputError that lists the faults, each with its line."""
    root = compose(text, filename)
    if not isinstance(root, yaml.MappingNode):
        line = root.start_mark.line + 1 if root else 1
        raise InputError(f'{filename} line {line}: begin with "start: https://news.example.com/"')
    reader = RuleReader()
    values = reader.values(root)
    if values is None:
        faults = [f"{filename} line {line}: {fault}" for line, fault in sorted(reader.faults)]
        if len(faults) > MAX_FAULTS:
            faults[MAX_FAULTS:] = [f"and {len(faults) - MAX_FAULTS} more"]
        raise InputError("\n".join(faults))
    hints = (f"line {line}: {hint}" for line, hint in reader.hints[:MAX_FAULTS])
    return SiteRules(**values, hints=tuple(hints))
