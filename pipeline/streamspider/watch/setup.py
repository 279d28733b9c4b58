"""How one task looks: all that must be as in the look before for their pages to be alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from streamspider.config.settings import VERSION, TaskOptions
from streamspider.model import HttpResponse, Json, Parsed
from streamspider.plugins import PLUGINS, hook
from streamspider.spiders.handler import Handler, Services
from streamspider.store.values import long_hash, to_json
from streamspider.watch.items import Comparing

_REACH = ("spider", "arguments", "scope", "include", "exclude", "max_depth", "download", "render")
_READING = (
    "spider",
    "arguments",
    "headers",
    "no_cookies",
    "download",
    "max_body",
    "render",
    "code",
)
# The store fills it in, by which copy happens to come first.
_NOT_CONTENT = ("duplicate_of",)


@dataclass(frozen=True)
class LookSetup:
    name: str
    reach: str
    reading: Callable[[], str]  # a site's definition may change while its task runs
    keys: Mapping[str, Sequence[str]]  # by stage
    comparing: Mapping[str, Comparing]
    # Of a built-in spider: (the page's URL, its response, its body, what was parsed) -> items.
    content: Callable[[str, HttpResponse, bytes, Parsed], Sequence[Json]] | None

    @property
    def comparing_digest(self) -> str:
        ignored = [sorted(one.ignore) for one in self.comparing.values() if one.ignore]
        return long_hash(to_json([[key for key in self.keys.values() if key], ignored]))


def setup_of(
    options: TaskOptions, handler: Handler, sources: Mapping[str, str], services: Services
) -> LookSetup:
    """`options` are without secrets, since a hash of them is stored."""
    is_built_in = handler.spider is None
    options = replace(options, spider=PurePath(options.spider).stem)  # however its path was typed
    keys, comparing = {}, {}
    for stage in handler.stages:
        key, ignore = handler.watching.get(stage, ((), ()))
        ignore = (*ignore, *options.ignore_fields, *(_NOT_CONTENT if is_built_in else ()))
        keys[stage], comparing[stage] = options.key or key, Comparing(ignore, is_built_in)
    code = {} if is_built_in or options.code else dict(sorted(sources.items()))
    given = [getattr(options, name) for name in _READING]
    how = [VERSION, services.user_agent, code, given, keys]
    reading = long_hash(to_json([*how, [one.ignore for one in comparing.values()]]))

    def with_definition() -> str:
        if not (is_built_in and options.site):
            return reading
        return f"{reading} {services.definition(PLUGINS[options.spider].id_prefix + options.site)}"

    reach = long_hash(to_json([getattr(options, name) for name in _REACH]))
    content = (hook(options.spider, "watched") or _items) if is_built_in else None
    return LookSetup(options.watch, reach, with_definition, keys, comparing, content)


def _items(url: str, response: HttpResponse, body: bytes, parsed: Parsed) -> Sequence[Json]:
    return parsed.items
