"""What users are told of a spider before it runs, and which hosts it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from streamspider.parse.urls import host_of, resolve
from streamspider.spiders.scrapy_bridge.code import own_classes, own_methods, strings_in, words_of
from streamspider.spiders.scrapy_bridge.outgoing import UNHONOURED_META, meta_warning
from streamspider.spiders.scrapy_bridge.running import NEEDS_REACTOR, Running
from streamspider.spiders.scrapy_bridge.settings import (
    declared_options,
    default_headers,
    unhonoured,
)
from streamspider.spiders.scrapy_bridge.starting import STARTS

_REACTOR_WORDS = {"reactor", "adbapi", "deferToThread", "deferLater", "LoopingCall"}
_ORIGIN = re.compile(r"https?://(?:\[[0-9a-f:]+\]|[\w.-]+)", re.IGNORECASE)


def warnings_of(running: Running) -> Iterator[str]:
    spider, settings, definition = running.spider, running.settings, running.definition
    yield from unhonoured(settings)
    for name in running.unsent_signals():
        yield f"the signal {name} is never sent"
    words = [words_of(one) for _, one in own_methods(type(spider))]
    for name in UNHONOURED_META:
        if any({name, "meta"} <= some for some in words):
            yield meta_warning(name)
    for cls in type(spider), *definition.pipelines(settings):
        methods = own_methods(cls) if isinstance(cls, type) else ()
        if any(_REACTOR_WORDS & words_of(one) for _, one in methods):
            yield f"{cls.__name__} {NEEDS_REACTOR}"
    for domain in getattr(spider, "allowed_domains", None) or ():
        if domain and re.search(r"/|^[^:]*:\d+$", domain):
            yield f"allowed_domains holds {domain}, which matches nothing: give the host name alone"
    before = definition.settings
    if (declared_options(settings), default_headers(settings)) != (
        declared_options(before),
        default_headers(before),
    ):
        yield (
            "a delay, limit or header that is set in __init__ or from_crawler has no effect: "
            "put it in custom_settings, or give its flag"
        )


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
