"""Pages as WARC 1.1."""

from __future__ import annotations

import json
import re
from http.client import responses
from io import BytesIO
from typing import Any, BinaryIO
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from streamspider.config.settings import VERSION
from streamspider.export.export import Export
from streamspider.model import Page

# They describe the body as it was sent, so they are kept under another name.
_TRANSPORT_HEADERS = ("content-length", "content-encoding", "transfer-encoding")
_UNSAFE_IN_HEADER = re.compile(r"[^\t -~]")
_UNSAFE_IN_TOKEN = re.compile(r"[^!-~]")
_CREDENTIALS = re.compile(r"(?<=://)[^/?#]*@")


def write(out: BinaryIO, export: Export) -> int:
    """A `response` record for a page with a body, and a `metadata` record for any other."""
    writer = WARCWriter(out, gzip=export.compress, warc_version="1.1")
    about = {"software": f"streamspider/{VERSION}", "format": "WARC File Format 1.1"}
    writer.write_record(writer.create_warcinfo_record(None, about))
    count = 0
    for page in export.records:
        assert isinstance(page, Page)
        date = page.fetched_at.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
        fields = {"WARC-Date": date}
        if page.referrer:
            fields["WARC-Referrer"] = _address(page.referrer)
        kind: dict[str, Any]
        if page.body is not None and page.status is not None:
            payload = page.body
            kind = {"record_type": "response", "http_headers": _http_headers(page, len(payload))}
        else:
            payload = _outcome(page)
            kind = {"record_type": "metadata", "warc_content_type": "application/json"}
        record = writer.create_warc_record(
            _address(page.url),
            payload=BytesIO(payload),
            length=len(payload),
            warc_headers_dict=fields,
            **kind,
        )
        writer.write_record(record)
        count += 1
    return count


def _address(url: str) -> str:
    return _escape(_UNSAFE_IN_TOKEN, _CREDENTIALS.sub("", url, count=1), "utf-8")


def _http_headers(page: Page, length: int) -> Any:
    headers = [
        (f"x-archive-orig-{name}" if name.lower() in _TRANSPORT_HEADERS else name, value)
        for name, value in page.headers
    ]
    if page.content_type and all(name.lower() != "content-type" for name, _ in headers):
        headers.append(("content-type", page.content_type))
    if page.body_coding:
        headers.append(("content-encoding", page.body_coding))
    headers.append(("content-length", str(length)))
    safe = [
        (_escape(_UNSAFE_IN_TOKEN, name, "latin-1"), _escape(_UNSAFE_IN_HEADER, value, "latin-1"))
        for name, value in headers
    ]
    status = f"{page.status} {responses.get(page.status or 0, 'Unknown')}"
    return StatusAndHeaders(status, safe, protocol="HTTP/1.1")


def _escape(unsafe: re.Pattern[str], text: str, encoding: str) -> str:
    return unsafe.sub(lambda found: quote(found[0], encoding=encoding, errors="replace"), text)


def _outcome(page: Page) -> bytes:
    names = ("task", "method", "status", "content_type", "title", "redirect_to", "error")
    return json.dumps({name: getattr(page, name) for name in names}).encode()
