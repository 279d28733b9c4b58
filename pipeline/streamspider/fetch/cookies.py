"""One site's cookies, by RFC 6265, in a form that travels between workers.

`http.cookiejar` does not fit: it knows no public suffixes and sets no bounds.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from streamspider.parse.domains import top_domain

MAX_COOKIES = 100
MAX_COOKIE_BYTES = 4096
MAX_JAR_BYTES = 16 * 1024
_MAX_AGE = 400 * 86400
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class _Cookie(NamedTuple):
    name: str
    domain: str  # with a leading dot if subdomains get it too
    path: str
    value: str
    secure: bool
    expires: int | None


class CookieJar:
    """Past its bounds, the cookies that were set longest ago go first."""

    def __init__(self, text: str = "") -> None:
        self._cookies = [_Cookie(*row) for row in json.loads(text)] if text else []

    def header(self, url: str) -> str:
        """The Cookie header for this URL, or an empty string."""
        if not self._cookies:
            return ""
        parts = urlsplit(url)
        host, path = parts.hostname or "", parts.path or "/"
        matching = [
            cookie
            for cookie in self.alive()
            if _covers_host(cookie.domain, host)
            and (path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/"))
            and (parts.scheme == "https" or not cookie.secure)
        ]
        matching.sort(key=lambda cookie: -len(cookie.path))
        return "; ".join(f"{c.name}={c.value}" if c.name else c.value for c in matching)

    def update(self, url: str, set_cookie_values: list[str]) -> None:
        if not set_cookie_values:
            return
        for line in set_cookie_values:
            cookie = _parse(line, url)
            if cookie and cookie not in self._cookies:
                self._cookies = [old for old in self.alive() if old[:3] != cookie[:3]]
                self._cookies.append(cookie)
                self._trim()

    def take_over(
        self, domain: str, cookies: Iterable[tuple[str, str, str, str, bool, int | None]]
    ) -> None:
        """Holds only these from now on: those of a browser's that are for this top domain."""
        own = [_Cookie(*one) for one in cookies if _covers_host(f".{domain}", one[1].lstrip("."))]
        ages = {cookie: age for age, cookie in enumerate(self._cookies)}
        self._cookies = sorted(own, key=lambda cookie: ages.get(cookie, MAX_COOKIES))
        self._trim()

    def dump(self) -> str:
        """ASCII text for `CookieJar(text)`; empty if there is no cookie."""
        alive = self.alive()
        return json.dumps(alive, separators=(",", ":")) if alive else ""

    def _trim(self) -> None:
        self._cookies = self.alive()[-MAX_COOKIES:]
        while sum(map(_size, self._cookies)) > MAX_JAR_BYTES:
            del self._cookies[0]

    def alive(self) -> list[_Cookie]:
        now = time.time()
        return [c for c in self._cookies if c.expires is None or c.expires > now]


def _size(cookie: _Cookie) -> int:
    return len(cookie.name) + len(cookie.value) + len(cookie.domain) + len(cookie.path)


def _covers_host(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain


def _parse(line: str, url: str) -> _Cookie | None:
    pair, *rest = line.split(";")
    if len(pair) > MAX_COOKIE_BYTES or _CONTROL.search(line):
        return None
    name, _, value = pair.partition("=") if "=" in pair else ("", "", pair)
    name, value = name.strip(" \t"), value.strip(" \t")
    attributes = {
        key.strip().lower(): text.strip()
        for key, _, text in (part.partition("=") for part in rest if len(part) <= 1024)
    }
    parts = urlsplit(url)
    secure = "secure" in attributes
    if not (name or value) or (secure and parts.scheme != "https"):
        return None

    domain = host = parts.hostname or ""
    if asked := attributes.get("domain", "").lower().removeprefix("."):
        # Nothing above the top domain: that would be a public suffix.
        if not (_covers_host(f".{asked}", host) and _covers_host(f".{top_domain(host)}", asked)):
            return None
        domain = f".{asked}"
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = parts.path.rpartition("/")[0] or "/"
    return _Cookie(name, domain, path, value, secure, _expiry(attributes))


def _expiry(attributes: dict[str, str]) -> int | None:
    if re.fullmatch(r"-?[0-9]+", age := attributes.get("max-age", "")):
        return int(time.time()) + min(int(age), _MAX_AGE)
    if "expires" not in attributes:
        return None
    from email.utils import mktime_tz, parsedate_tz  # slow to import

    try:
        date = parsedate_tz(attributes["expires"])
        return mktime_tz(date) if date else None
    except (ValueError, OverflowError):
        return None
