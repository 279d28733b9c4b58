"""From a Scrapy request to one of ours, which carries the rest of it in its context."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import scrapy
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.spidermiddlewares.referer import RefererMiddleware
from scrapy.utils.python import to_unicode

from streamspider.errors import PageError
from streamspider.model import ANY_ORDER, Json, Request
from streamspider.parse.urls import MAX_URL_LENGTH, host_of, resolve
from streamspider.policy.given_cookies import giving_cookies
from streamspider.policy.left_out import REASONS
from streamspider.policy.redirects import REDIRECT_STATUSES
from streamspider.policy.rendering import RENDER
from streamspider.spiders.outputs import MAX_BODY_BYTES
from streamspider.spiders.scrapy_bridge import rendering
from streamspider.spiders.scrapy_bridge.running import Running
from streamspider.spiders.scrapy_bridge.settings import default_headers

CARRIED = "scrapy"  # the key in a request's context
MAX_CARRIED_BYTES = 2**20
OFFSITE = REASONS["offsite"]
_NO_TYPE = (
    "a request has a body but no Content-Type, so it is sent as a form; "
    "if it is none, give it that header"
)
UNHONOURED_META = {
    "cookiejar": "a task has one cookie jar, so run one task for each session",
    "dont_merge_cookies": "the task's cookies are sent and kept all the same",
    "proxy": "use --proxy",
    "bindaddress": "the system chooses the address",
    "download_timeout": "use --timeout",
    "download_maxsize": "use --max-body",
    "download_slot": "the delay is kept for each top domain",
    "download_fail_on_dataloss": "a body that is cut short is retried",
    "dont_retry": "use --retries",
    "max_retry_times": "use --retries",
    "dont_obey_robotstxt": "robots.txt is always obeyed",
    **dict.fromkeys(("splash", "zyte_api"), 'for a browser, set meta["playwright"]'),
    **rendering.UNHONOURED_META,
}


class Outgoing:
    def __init__(self, running: Running, task_renders: bool) -> None:
        self._task_renders, self._said = task_renders, set[str]()
        self._spider, self._travel = running.spider, running.travel
        self._settings = settings = running.settings
        self._spend, self._log = running.spend, running.log
        self._referer = RefererMiddleware(settings) if settings.getbool("REFERER_ENABLED") else None
        self._auth = HttpAuthMiddleware.from_crawler(running.crawler)
        self._auth.spider_opened(running.spider)
        self._has_cookies = settings.getbool("COOKIES_ENABLED")
        limit = settings.getint("URLLENGTH_LIMIT")
        self._longest_url = min(limit or MAX_URL_LENGTH, MAX_URL_LENGTH)
        self._unwarned = set(UNHONOURED_META)
        self._knows_of_type = "Content-Type" in default_headers(settings)

    def address(self, request: scrapy.Request, page: Response | None = None) -> str | None:
        return rendering.address(request, self._task_renders, page)

    def refusal(self, request: scrapy.Request, url: str | None) -> str | None:
        """Why it is left out, if so. `url` is where it would go."""
        if not url:
            return "it is not an http(s) address"
        if len(url) > self._longest_url:
            return f"its URL is longer than {self._longest_url:,} characters"
        return OFFSITE if self.is_offsite(request, url) else None

    def is_offsite(self, request: scrapy.Request, url: str) -> bool:
        domains = getattr(self._spider, "allowed_domains", None)
        if not domains or request.dont_filter or _within(host_of(url), *domains):
            return False
        return not request.meta.get("allow_offsite")

    def convert(
        self, request: scrapy.Request, url: str, parent: Response | None, key: str, more: Json
    ) -> Request:
        """`more` is carried too."""
        if len(request.body) > MAX_BODY_BYTES:
            raise PageError(f"a request's body is larger than {MAX_BODY_BYTES:,} bytes")
        self._warn_of_meta(request.meta)
        if self._referer and parent:
            self._referer.get_processed_request(request, parent)
        self._auth.process_request(request)
        headers = {
            name.decode("latin-1"): b", ".join(values).decode("latin-1")
            for name, values in request.headers.items()
            if values
        }
        if request.body and not (self._knows_of_type or "Content-Type" in headers):
            self._knows_of_type = True
            self._log.warning("%s", _NO_TYPE)
        wish = rendering.wish_of(request.meta)
        for warning in wish.warnings:
            if warning not in self._said:
                self._said.add(warning)
                self._log.warning("%s", warning)
        carried = self._carried(request, wish.meta, url, {**more, **wish.carried})
        context: dict[str, Any] = {CARRIED: carried}
        if wish.choice:
            context[RENDER] = wish.choice
        if not key:
            context[ANY_ORDER] = 1
        if self._has_cookies and not request.meta.get("dont_merge_cookies"):
            headers.pop("Cookie", None)  # as Scrapy does
            context |= giving_cookies(list(_cookie_lines(request)))
        high = request.priority > 0
        return Request(url, "", high, request.method, headers, request.body, {}, context, key)

    def _carried(self, request: scrapy.Request, meta: Json, url: str, more: Json) -> Json:
        given = {
            "callback": request.callback,
            "errback": request.errback,
            "meta": meta,
            "cb_kwargs": request.cb_kwargs,
            "cookies": request.cookies,
            "flags": request.flags,
            "priority": request.priority,
            "dont_filter": bool(request.dont_filter),
            "url": request.url != url and request.url,
            "encoding": request.encoding != "utf-8" and request.encoding,
        }
        fields = {name: self._travel.pack(value, name) for name, value in given.items() if value}
        carried = {"request": fields, **wishes(request, self._spider, self._settings), **more}
        size = len(json.dumps(carried))
        self._spend(size + len(url) + len(request.body))
        if size > MAX_CARRIED_BYTES:
            raise PageError(
                f"a request carries more than {MAX_CARRIED_BYTES:,} bytes in its meta, cb_kwargs "
                "or item; pass less"
            )
        return carried

    def _warn_of_meta(self, meta: Mapping[str, Any]) -> None:
        for name in self._unwarned.intersection(meta):
            self._unwarned.remove(name)
            self._log.warning("%s", meta_warning(name))


def meta_warning(name: str) -> str:
    return f'meta["{name}"] has no effect: {UNHONOURED_META[name]}'


def wishes(request: scrapy.Request, spider: Any, settings: Settings) -> Json:
    """What a worker must know of a request without running the user's code."""
    found: dict[str, Any] = {}
    meta = request.meta
    if request.errback or handled_statuses(meta, spider, settings):
        found["failure"] = True
    takes_all = meta.get("dont_redirect") or meta.get("handle_httpstatus_all")
    if takes_all or not settings.getbool("REDIRECT_ENABLED"):
        found["redirects"] = list(REDIRECT_STATUSES)
    else:
        own, its = getattr(spider, "handle_httpstatus_list", ()), meta.get("handle_httpstatus_list")
        if (own or its) and (
            taken := [one for one in REDIRECT_STATUSES if one in (*own, *(its or ()))]
        ):
            found["redirects"] = taken
    return found


def handled_statuses(meta: Mapping[str, Any], spider: Any, settings: Settings) -> Container[int]:
    """Those that reach the callback, beside 200 to 299."""
    statuses: Container[int]
    if meta.get("handle_httpstatus_all"):
        statuses = range(1000)
    elif "handle_httpstatus_list" in meta:
        statuses = meta["handle_httpstatus_list"]
    elif settings.getbool("HTTPERROR_ALLOW_ALL"):
        statuses = range(1000)
    elif (statuses := getattr(spider, "handle_httpstatus_list", None)) is None:  # type: ignore[assignment]
        statuses = [int(one) for one in settings.getlist("HTTPERROR_ALLOWED_CODES")]
    return statuses


def address(request: scrapy.Request) -> str | None:
    """Unlike a link of ours, it keeps its tracking parameters: Scrapy would send them."""
    return resolve(request.url)


def unique_key(*parts: object) -> str:
    """For a request that is not to be filtered. The same parts give the same key in any worker."""
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


@lru_cache(maxsize=4096)
def _within(host: str, *domains: str | None) -> bool:
    pattern = "|".join(re.escape(domain) for domain in domains if domain is not None)
    return re.fullmatch(rf"(.*\.)?({pattern})", host.strip("[]")) is not None


def _cookie_lines(request: scrapy.Request) -> Iterator[str]:
    cookies: Any = request.cookies
    if isinstance(cookies, Mapping):
        cookies = [{"name": name, "value": value} for name, value in cookies.items()]
    for cookie in cookies:
        text = {
            name: to_unicode(value, errors="replace") if isinstance(value, bytes) else str(value)
            for name, value in cookie.items()
            if value is not None
        }
        if "name" in text and "value" in text:
            attributes = "".join(
                f"; {one}={text[one]}" for one in ("path", "domain") if one in text
            )
            secure = "; Secure" * bool(cookie.get("secure"))
            yield f"{text['name']}={text['value']}{attributes}{secure}"
