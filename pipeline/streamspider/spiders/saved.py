"""A saved page, as the answer that a server would have given."""

from __future__ import annotations

import mimetypes
import os
from collections.abc import Mapping
from pathlib import Path

from streamspider.errors import InputError, PageError
from streamspider.model import HttpResponse
from streamspider.parse.compression import decode_body
from streamspider.parse.html import is_html
from streamspider.parse.xml import is_xml

NO_URL = "https://example.com/"  # for a page whose address is not given


def saved_response(
    page: str | bytes | os.PathLike[str],
    max_body: int,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> HttpResponse:
    """A `str` is the page's text. Without a Content-Type, the content and the name tell it."""
    fields = {name.lower(): str(value) for name, value in (headers or {}).items()}
    if isinstance(page, os.PathLike):
        name, body = os.fspath(page), _read(Path(page), max_body)
    else:
        name, body = "", page.encode(errors="replace") if isinstance(page, str) else page
    named, coding = mimetypes.guess_type(name)
    if coding == "gzip":
        body = _unpacked(name, body, max_body)
    kind = fields.get("content-type") or _media_type(named, body)
    if isinstance(page, str):  # whatever its meta tag says
        kind = f"{kind.partition(';')[0]}; charset=utf-8"
    return HttpResponse(status, list((fields | {"content-type": kind}).items()), body, 0.0, 0.0)


def _read(path: Path, max_body: int) -> bytes:
    try:
        with path.open("rb") as file:
            body = file.read(max_body + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(body) > max_body:
        raise InputError(f"{path} is larger than --max-body, {max_body:,} bytes")
    return body


def _unpacked(name: str, body: bytes, max_body: int) -> bytes:
    try:
        return decode_body(body, "gzip", max_body)
    except PageError as error:
        raise InputError(f"{name}: {error}") from None


def _media_type(named: str | None, body: bytes) -> str:
    if is_html("", body) and not is_xml("", body) and named != "application/xhtml+xml":
        return "text/html"
    if named:
        return named
    if is_xml("", body):
        return "application/xml"
    if body.startswith(b"%PDF-"):
        return "application/pdf"
    is_json = body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
    return "application/json" if is_json else "text/html"
