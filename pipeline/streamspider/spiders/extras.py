"""What a request of our own API carries for the crawler: in its context, under keys with "@"."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b

from streamspider.errors import PageError
from streamspider.model import Json, Request
from streamspider.policy.given_cookies import giving_cookies
from streamspider.policy.listings import CHOSEN, OFFSITE, vouching
from streamspider.policy.rendering import RENDER
from streamspider.spiders.outputs import Stage, stage_name

_ERRBACK, _FILE = "@errback", "@file"
_OWN_KEYS = frozenset({_ERRBACK, _FILE, RENDER, *giving_cookies([""]), *vouching(CHOSEN)})
_COOKIE = re.compile(r"[!-:<>-~]+=[ -:<-~]*")


def with_extras(
    request: Request, errback: Stage | None, cookies: Mapping[str, str] | None, offsite: bool
) -> Request:
    if errback is None and not cookies and not offsite:
        return request
    context, key = {**request.context, **vouching(OFFSITE if offsite else "")}, request.key
    if errback is not None:
        context[_ERRBACK] = stage_name(errback)
    if cookies:
        lines = sorted(_set_cookie(name, value) for name, value in cookies.items())
        context |= giving_cookies(lines)
        # The same URL with other cookies, as for another currency, is another request.
        key = f"{key};{blake2b(repr(lines).encode(), digest_size=8).hexdigest()}"
    return replace(request, context=context, key=key)


def as_file(request: Request) -> Request:
    """It is stored, and no stage runs on it."""
    context = {**request.context, **vouching(CHOSEN), _FILE: True}
    return replace(request, context=context, key=f"{request.key};file")


def is_file(request: Request) -> bool:
    return _FILE in request.context


def errback_of(request: Request) -> str:
    return str(request.context.get(_ERRBACK, ""))


def users_context(request: Request) -> Json:
    return {name: value for name, value in request.context.items() if name not in _OWN_KEYS}


def _set_cookie(name: str, value: object) -> str:
    if "=" in str(name) or not _COOKIE.fullmatch(pair := f"{name}={value}"):
        raise PageError(f"the cookie {str(name)[:40]!r} must be ASCII text without a semicolon")
    return f"{pair}; Path=/"
