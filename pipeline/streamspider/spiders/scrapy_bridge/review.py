"""What users are told of a spider before it runs, and which hosts it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from streamspider.parse.urls import host_of, resolve
from streamspider.spiders.scrapy_bridge.code import (
    STARTS,
    own_classes,
    own_methods,
    strings_in,
    words_of,
)
from streamspider.spiders.scrapy_bridge.definition import Definition
from streamspider.spiders.scrapy_bridge.outgoing import UNHONOURED_META, meta_warning
from streamspider.spiders.scrapy_bridge.running import NEEDS_REACTOR, UNSENT_SIGNALS, Running
from streamspider.spiders.scrapy_bridge.scripts import script_warnings
from streamspider.spiders.scrapy_bridge.settings import (
    declared_options,
    default_headers,
    unhonoured,
)

_REACTOR_WORDS = {"reactor", "adbapi", "deferToThread", "deferLater", "LoopingCall"}
# What reads as None here, by the words of the code that asks for it.
_UNKNOWN = {
    "response.ip_address": {"ip_address"},
    "response.certificate": {"certificate"},
    "response.protocol": {"protocol"},
    'meta["redirect_reasons"]': {"meta", "redirect_reasons"},
    "the Cookie header of response.request": {"request", "headers", "Cookie"},
}
_ENGINES_STATS = ("downloader/", "scheduler/", "dupefilter/", "httperror/", "log_count/", "retry/")
_ORIGIN = re.compile(r"https?://(?:\[[0-9a-f:]+\]|[\w.-]+)", re.IGNORECASE)


def warnings_of(definition: Definition) -> Iterator[str]:
    """Runs none of the user's code, and so needs none of the spider's arguments."""
    yield from unhonoured(definition.settings)
    yield from _unmatchable(definition.spider)
    yield from script_warnings(definition.modules.sources.get(definition.file, ""))
    words = {
        cls: [words_of(one) for _, one in own_methods(cls)]
        for cls in (definition.spider, *definition.pipeline_classes)
        if isinstance(cls, type)
    }
    every = [some for of_class in words.values() for some in of_class]
    for name in UNHONOURED_META:
        if any({name, "meta"} <= some for some in every):
            yield meta_warning(name)
    for what, asking in _UNKNOWN.items():
        if any(asking <= some for some in every):
            yield f"{what} is not filled in"
    for name in sorted({one for some in every for one in some if one.startswith(_ENGINES_STATS)}):
        yield f'crawler.stats does not count "{name}": see `streamspider task show`'
    for name in UNSENT_SIGNALS:
        if any({name, "connect"} <= some for some in every):
            yield _unsent(name)
    for cls, of_class in words.items():
        if any(_REACTOR_WORDS & some for some in of_class):
            yield f"{cls.__name__} {NEEDS_REACTOR}"


def late_warnings(running: Running) -> list[str]:
    """Those that only the instance and its open pipelines give away."""
    found = [*unhonoured(running.settings), *_unmatchable(running.spider)]
    found += map(_unsent, running.unsent_signals())
    now, before = running.settings, running.definition.settings
    if any(read(now) != read(before) for read in (declared_options, default_headers)):
        found.append(
            "a delay, limit or header that is set in __init__ or from_crawler has no effect: "
            "put it in custom_settings, or give its flag"
        )
    said = set(warnings_of(running.definition))
    return [text for text in found if text not in said]


def hosts_of(running: Running) -> list[str]:
    """Those in allowed_domains, and in the URLs of its attributes, settings and `start()`."""
    spider, settings = running.spider, running.settings
    values: list[Any] = [vars(spider), *(dict(vars(base)) for base in own_classes(type(spider)))]
    for name, method in own_methods(type(spider)):
        if name in STARTS:
            words = words_of(method)
            values += [words, *map(method.__globals__.get, words), *map(settings.get, words)]
    origins = {
        found[0] for one in values for text in strings_in(one) if (found := _ORIGIN.match(text))
    }
    origins |= {f"http://{one}" for one in getattr(spider, "allowed_domains", None) or () if one}
    return sorted({host_of(url) for origin in origins if (url := resolve(origin))})


def _unsent(signal: str) -> str:
    return f"the signal {signal} is never sent"


def _unmatchable(spider: object) -> Iterator[str]:
    for domain in strings_in(getattr(spider, "allowed_domains", None)):
        if re.search(r"/|^[^:]*:\d+$", domain):
            yield f"allowed_domains holds {domain}, which matches nothing: give the host name alone"
