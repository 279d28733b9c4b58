"""Replies that no fetcher may take for a page, as Chromium refuses them or they are not whole."""

from __future__ import annotations

import re

from streamspider.model import Fault, Headers, HttpRequest

NUL_IN_HEADER = (Fault.MALFORMED, "the reply is malformed: a header holds a NUL byte")
TWO_LOCATIONS = (Fault.MALFORMED, "the reply is malformed: its Location headers differ")
TWO_LENGTHS = (Fault.MALFORMED, "the reply is malformed: its Content-Length headers differ")
_RANGE = re.compile(r"bytes[ =]*0-([0-9]{1,18})/([0-9]{1,18})", re.IGNORECASE)


def unasked_part(request: HttpRequest, headers: Headers) -> tuple[Fault, str] | None:
    """The fault of a 206, unless the request asked for a range or the range is the whole."""
    if any(name.lower() == "range" for name in request.headers):
        return None
    given = dict(headers).get("content-range", "")
    if (match := _RANGE.fullmatch(given)) and int(match[1]) + 1 == int(match[2]):
        return None
    extent = ascii(given[:60])[1:-1] or "no Content-Range"
    return Fault.MALFORMED, f"the server sent only a part of the page, unasked (206, {extent})"
