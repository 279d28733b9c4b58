"""Caches the pure URL functions that Scrapy calls for each link, as a site repeats most links."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any
from urllib.parse import ParseResult, urljoin, urlparse

from scrapy.http import request
from scrapy.http.response import text
from scrapy.linkextractors import lxmlhtml
from w3lib.url import safe_url_string

_REMEMBERED = 8192
_LONGEST_URL = 300  # so that a page cannot fill the memory
_origin = re.compile(r"https?://[^/?#]+").match
_ignores_base_path = re.compile(r"/(?![/\s])|https?://\w").match
_join: Callable[[str, str], str] = lru_cache(_REMEMBERED)(urljoin)


@cache
def cache_links() -> None:
    """For the whole process."""
    safe = _cached(safe_url_string)
    vars(request).update(safe_url_string=safe)
    vars(text).update(urljoin=join)
    vars(lxmlhtml).update(
        safe_url_string=safe,
        urljoin=join,
        urlparse=_cached(urlparse),
        url_has_any_extension=_has_extension,
    )


def join(base: str, url: str) -> str:
    """Like `urljoin`. The pages of one site share the result where their paths do not matter."""
    origin = isinstance(url, str) and _ignores_base_path(url) and _origin(base)
    if origin and len(origin[0]) + len(url) <= _LONGEST_URL:
        return _join(origin[0], url)
    return urljoin(base, url)


def _has_extension(url: ParseResult, extensions: Iterable[str]) -> bool:
    return url.path.lower().endswith(tuple(extensions))


def _cached(function: Callable[..., Any]) -> Callable[..., Any]:
    cached = lru_cache(_REMEMBERED)(function)

    def call(url: str, *arguments: Any, **keywords: Any) -> Any:
        is_short = isinstance(url, str) and len(url) <= _LONGEST_URL
        return (cached if is_short else function)(url, *arguments, **keywords)

    return call
