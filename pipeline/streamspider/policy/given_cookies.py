"""Cookies that a spider gives with a request. They join the task's jar when it is sent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from streamspider.model import Json, Request

_KEY = "@cookies"


def giving_cookies(lines: Sequence[str]) -> Json:
    """What to put in a request's context. Each line is written as in a Set-Cookie header."""
    return {_KEY: list(lines)} if lines else {}


def without_cookies(context: Json) -> Json:
    return {name: value for name, value in context.items() if name != _KEY}


def without_replaced(request: Request, set_cookies: Sequence[str]) -> Request:
    """Without those for which the site has sent newer ones."""
    if not (given := cookies_of(request)):
        return request
    replaced = set(map(cookie_name, set_cookies))
    kept = giving_cookies([line for line in given if cookie_name(line) not in replaced])
    return replace(request, context={**without_cookies(request.context), **kept})


def cookie_name(line: str) -> str:
    return line.partition("=")[0].strip()


def cookies_of(request: Request) -> list[str]:
    return list(request.context.get(_KEY, ())) if request.context else []
