"""What a request that was written for scrapy-playwright carries, and what its callback gets."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple

import scrapy
from cssselect import SelectorError
from scrapy.http import Response, TextResponse

from streamspider.errors import PageError
from streamspider.model import Json, Rendered
from streamspider.parse.routes import DOCSIFY, has_route, without_heading
from streamspider.parse.urls import resolve, with_route
from streamspider.spiders.plans import Choice, checked_choice
from streamspider.spiders.scrapy_bridge.page_methods import translated

METHODS = "playwright_page_methods"
_NO_PAGE = "callbacks get the drawn page, and no live one; use playwright_page_methods"
_NO_CONTEXT = "a task has one set of cookies, and the crawler sets up the browser"
UNHONOURED_META = {
    "playwright_include_page": _NO_PAGE,
    "playwright_page": _NO_PAGE,
    "playwright_page_event_handlers": _NO_PAGE,
    "playwright_page_init_callback": _NO_PAGE,
    "playwright_context": _NO_CONTEXT,
    "playwright_context_kwargs": _NO_CONTEXT,
    "playwright_page_goto_kwargs": "a page is read once it is quiet, within --timeout",
    "playwright_page_coroutines": "its name is now playwright_page_methods",
}


class Wish(NamedTuple):
    choice: Choice | None
    meta: Mapping[str, Any]  # as it can travel
    carried: Json = MappingProxyType({})
    warnings: tuple[str, ...] = ()


def wish_of(meta: Mapping[str, Any]) -> Wish:
    if "playwright" not in meta and METHODS not in meta:
        return Wish(None, meta)
    plain = {name: one for name, one in meta.items() if name not in (METHODS, *UNHONOURED_META)}
    if not meta.get("playwright"):
        return Wish("never" if "playwright" in meta else None, plain)
    given = meta.get(METHODS) or []
    found = translated(given.values() if isinstance(given, Mapping) else given)
    if isinstance(given, Mapping):
        plain[METHODS] = {name: _written(one) for name, one in given.items()}
    elif given:
        plain[METHODS] = list(map(_written, given))
    carried = {"awaited": found.awaited} if found.awaited else {}
    return Wish(checked_choice(found.plan), plain, carried, tuple(found.warnings))


def with_page_methods(meta: dict[str, Any]) -> None:
    """Turns them back into objects, which a callback may read or pass on."""
    if isinstance(given := meta.get(METHODS), Mapping):
        meta[METHODS] = {name: _read(one) for name, one in given.items()}
    elif given:
        meta[METHODS] = list(map(_read, given))


def as_drawn(response: Response, carried: Json, rendered: Rendered) -> None:
    """Fails the page where Playwright would have waited in vain, and hands out its screenshot."""
    response.flags.append("playwright")
    for selector in carried.get("awaited", ()):
        with suppress(SelectorError):
            if isinstance(response, TextResponse) and not response.css(selector):
                raise PageError(f"nothing came to match {selector[:200]} (wait_for_selector)")
    methods = response.meta.get(METHODS) or []
    for one in methods.values() if isinstance(methods, Mapping) else methods:
        if one.method == "screenshot" and rendered.screenshot:
            one.result = rendered.screenshot
            if path := one.kwargs.get("path"):
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(rendered.screenshot)


def address(request: scrapy.Request, task_renders: bool, page: Response | None) -> str | None:
    """Unlike a link of ours, it keeps its tracking parameters: Scrapy would send them."""
    url = resolve(link := request.url)
    if not (url and has_route(link) and request.meta.get("playwright", task_renders)):
        return url
    if "id=" in link and isinstance(page, TextResponse) and _is_docsify(page):
        link = without_heading(link)
    return with_route(url, link)


def _is_docsify(page: TextResponse) -> bool:
    return page.selector.type == "html" and bool(page.css(DOCSIFY))


def _written(method: Any) -> list[Any]:
    if not isinstance(name := getattr(method, "method", None), str):
        return [None, [], {}]
    named = {key: one for key, one in method.kwargs.items() if _is_plain(one)}
    return [name, list(filter(_is_plain, method.args)), named]


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float | Path)


def _read(written: list[Any]) -> SimpleNamespace:
    name, args, kwargs = written
    return SimpleNamespace(method=name, args=tuple(args), kwargs=kwargs, result=None)
