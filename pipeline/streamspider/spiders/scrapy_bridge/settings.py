"""Scrapy's settings: those that have a twin here, and a warning for each that has none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from scrapy.settings import BaseSettings, Settings, default_settings
from scrapy.utils.python import to_unicode

_HONOURED = re.compile(
    r"DOWNLOAD_(DELAY|MAXSIZE)|CONCURRENT_REQUESTS_PER_DOMAIN|RETRY_(ENABLED|TIMES)|DEPTH_LIMIT"
    r"|COOKIES_ENABLED|USER_AGENT|DEFAULT_REQUEST_HEADERS|HTTP(ERROR|AUTH)_.*|REFERR?ER_.*"
    r"|REDIRECT_ENABLED|METAREFRESH_.*|URLLENGTH_LIMIT|ITEM_PIPELINES.*|CRAWLSPIDER_.*"
    r"|CLOSESPIDER_(PAGECOUNT.*|ITEMCOUNT|ERRORCOUNT|TIMEOUT)|(FILES|IMAGES|AWS|GCS|FTP)_.*"
    r"|SPIDER_MODULES|ROBOTSTXT_OBEY"
)
# They change neither what is fetched nor what is kept, or only tune a part that is named itself.
_HARMLESS = re.compile(
    r"BOT_NAME|NEWSPIDER_MODULE|COMMANDS_MODULE|TEMPLATES_DIR|EDITOR|SPIDER_(LOADER_WARN|CONTR).*"
    r"|LOG(?!_FILE$).*|.*_LOG_LEVEL|.*_DEBUG|.*STATS(?!MAILER).*|PERIODIC_LOG.*|WARN_ON.*"
    r"|(TELNETCONSOLE|REMOTE_CONTROL|MEMDEBUG|TWISTED|ASYNCIO|REACTOR|DNS|DNSCACHE|MAIL)_.*"
    r"|(AUTOTHROTTLE|HTTPCACHE)_(?!ENABLED).*|FEED_(?!URI$).*|DOWNLOAD_WARNSIZE|CONCURRENT_ITEMS"
    r"|FORCE_CRAWLER_PROCESS|SCRAPER_SLOT.*|DEFAULT_ITEM_CLASS|HTTPPROXY_.*"
)
_INSTEAD = {
    "AUTOTHROTTLE_ENABLED": "the delay grows by itself when a site fails or asks for it",
    "CONCURRENT_REQUESTS": "use --concurrency",
    "CONCURRENT_REQUESTS_PER_IP": "use --connections",
    "DOWNLOAD_TIMEOUT": "use --timeout",
    "FEEDS": "use `streamspider export --items`",
    "FEED_URI": "use `streamspider export --items`",
    "JOBDIR": "every crawl can be resumed",
    "LOG_FILE": "logs go to the terminal and to --data",
    "PLAYWRIGHT_ABORT_REQUEST": "images, fonts, media and trackers are left out as it is",
    "PLAYWRIGHT_CDP_URL": "use --browser",
    "PLAYWRIGHT_CONNECT_URL": "use --browser",
    "PLAYWRIGHT_CONTEXTS": "a task has one set of cookies, and the crawler sets up the browser",
    "PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT": "use --timeout",
    "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": "use DEFAULT_REQUEST_HEADERS",
    "ROBOTSTXT_USER_AGENT": "use --user-agent",
}
_PLAYWRIGHT = ("scrapy_playwright.", "ScrapyPlaywright")
_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "ADDONS")


def declared_options(settings: Settings) -> dict[str, Any]:
    """Where Scrapy's default was left alone, ours applies."""
    options: dict[str, Any] = {"scope": "any"}  # allowed_domains takes its place
    if _is_set(settings, "DOWNLOAD_DELAY"):
        options["delay"] = settings.getfloat("DOWNLOAD_DELAY")
    # Here each connection has the delay to itself, while Scrapy's share it.
    if options.get("delay") == 0 and _is_set(settings, "CONCURRENT_REQUESTS_PER_DOMAIN"):
        options["connections"] = max(1, min(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), 64))
    if not settings.getbool("RETRY_ENABLED"):
        options["retries"] = 0
    elif _is_set(settings, "RETRY_TIMES"):
        options["retries"] = min(settings.getint("RETRY_TIMES"), 20)
    if not settings.getbool("COOKIES_ENABLED"):
        options["no_cookies"] = True
    if _is_set(settings, "DOWNLOAD_MAXSIZE"):
        options["max_body"] = settings.getint("DOWNLOAD_MAXSIZE") or "1gb"
    if pages := settings.getint("CLOSESPIDER_PAGECOUNT"):
        options["max_pages"] = pages
    return options


def default_headers(settings: Settings) -> dict[str, str]:
    headers = {
        to_unicode(name).title(): to_unicode(value) if isinstance(value, bytes) else str(value)
        for name, value in settings.getdict("DEFAULT_REQUEST_HEADERS").items()
        if value is not None
    }
    if _is_set(settings, "USER_AGENT") and settings["USER_AGENT"]:
        headers.setdefault("User-Agent", str(settings["USER_AGENT"]))
    if settings.getbool("COOKIES_ENABLED"):
        headers.pop("Cookie", None)  # as Scrapy does
    return headers


def with_attributes(settings: Settings, spider: Any) -> Settings:
    """Adds the settings that older spiders, or their classes, give as attributes."""
    for attribute, name in (
        ("download_delay", "DOWNLOAD_DELAY"),
        ("download_maxsize", "DOWNLOAD_MAXSIZE"),
        ("download_timeout", "DOWNLOAD_TIMEOUT"),
        ("max_concurrent_requests", "CONCURRENT_REQUESTS_PER_DOMAIN"),
        ("user_agent", "USER_AGENT"),
    ):
        if isinstance(value := getattr(spider, attribute, None), str | int | float):
            settings.set(name, value, priority="spider")
    return settings


def unhonoured(settings: Settings) -> Iterator[str]:
    """A sentence for each setting of Scrapy's that was changed in vain."""
    if _is_set(settings, "ROBOTSTXT_OBEY") and not settings.getbool("ROBOTSTXT_OBEY"):
        yield "ROBOTSTXT_OBEY = False has no effect: robots.txt is always obeyed"
    for name in _COMPONENTS:
        parts = settings.getdict(name)
        if used := [_name_of(part) for part, order in parts.items() if order is not None]:
            yield f"{name} are not run: {', '.join(used)}"
        if unused := [_name_of(part) for part, order in parts.items() if _turns_off(part, order)]:
            yield f"{name} cannot turn off what the crawler does itself: {', '.join(unused)}"
    if settings.get("PLAYWRIGHT_BROWSER_TYPE") not in (None, "chromium"):
        yield "PLAYWRIGHT_BROWSER_TYPE has no effect: pages are drawn by Chromium"
    if settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS").keys() - {"headless", "timeout"}:
        yield "PLAYWRIGHT_LAUNCH_OPTIONS has no effect: use --browser and --proxy"
    others = []
    for name in sorted(map(str, settings)):
        if not _is_changed(settings, name) or name in _COMPONENTS:
            continue
        if name in _INSTEAD:
            yield f"{name} has no effect: {_INSTEAD[name]}"
        elif not _HONOURED.fullmatch(name) and not _HARMLESS.fullmatch(name):
            others.append(name)
    if others:
        yield f"these settings have no effect: {', '.join(others)}"


def _is_set(settings: Settings, name: str) -> bool:
    return bool(settings.getpriority(name))


def _is_changed(settings: Settings, name: str) -> bool:
    """False for a name that Scrapy does not know: that setting is the spider's own."""
    value = settings[name]
    if name not in vars(default_settings):
        return name in _INSTEAD and bool(value)
    plain = value.copy_to_dict() if isinstance(value, BaseSettings) else value
    if name == "DOWNLOAD_HANDLERS":  # the bridge renders as scrapy-playwright's would
        return not all(_name_of(one).startswith(_PLAYWRIGHT) for one in plain.values())
    default = getattr(default_settings, name)
    return bool(plain != default and (plain or not isinstance(default, Mapping)))


def _turns_off(part: Any, order: int | None) -> bool:
    return order is None and str(part).startswith("scrapy.") and "telnet" not in str(part)


def _name_of(part: Any) -> str:
    return part if isinstance(part, str) else str(getattr(part, "__name__", part))
