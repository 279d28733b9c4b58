"""Cookies that a spider gives with a request. They join the task's jar when it is sent."""

from __future__ import annotations

from collections.abc import Sequence

from streamspider.model import Json, Request

_KEY = "@cookies"


def giving_cookies(lines: Sequence[str]) -> Json:
    """What to put in a request's context. Each line is written as in a Set-Cookie header."""
    return {_KEY: list(lines)} if lines else {}


def without_cookies(context: Json) -> Json:
    """For a redirect's target, which may be on another site, or have been sent newer ones."""
    return {name: value for name, value in context.items() if name != _KEY}


def cookies_of(request: Request) -> list[str]:
    return list(request.context.get(_KEY, ())) if request.context else []
