"""Between the protocol's requests, responses and cookies, and ours."""

from __future__ import annotations

import base64
import re
from http.client import responses

from streamspider.errors import PageError
from streamspider.parse.html import parse_html
from streamspider.render.browser.connection import Params
from streamspider.render.contract import Answer, Cookie, Kind, NotDrawn, Subrequest

_KINDS: dict[str, Kind] = {
    "Document": "frame",
    "Script": "script",
    "Stylesheet": "style",
    "XHR": "data",
    "Fetch": "data",
    "EventSource": "data",
    "Preflight": "data",
    "Image": "images",
    "Font": "fonts",
    "Media": "media",
    "TextTrack": "media",
}
# They describe bytes that the browser does not get, or ask it to call somebody.
_NEVER_PASSED = frozenset(
    {"content-encoding", "content-length", "transfer-encoding"}
    | {"alt-svc", "nel", "report-to", "reporting-endpoints"}
)
_NOT_OF_DOCUMENT = frozenset({"content-type", "content-disposition", "set-cookie", "location"})
_DECLARES = re.compile(rb"(?i)<meta[^>]{1,200}charset|\0")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def subrequest_from(paused: Params) -> Subrequest:
    request = paused["request"]
    parts = request.get("postDataEntries", ())
    return Subrequest(
        request["url"],
        _KINDS.get(paused["resourceType"], "other"),
        request["method"],
        {name.lower(): value for name, value in request["headers"].items()},
        b"".join(base64.b64decode(part.get("bytes", "")) for part in parts),
    )


def is_tab_icon(paused: Params, request: Subrequest) -> bool:
    """A full Chromium asks for it of its own accord, and no page needs it."""
    accepted = request.headers.get("accept", "")
    return bool(paused["resourceType"] == "Other" and accepted.startswith("image/"))


def refusal_of(paused: Params, request: Subrequest) -> str | None:
    """Why this request is not even offered to the network."""
    if not request.url.startswith(("http://", "https://")):
        return "only http and https are fetched"
    purpose = request.headers.get("sec-purpose") or request.headers.get("purpose", "")
    if paused["resourceType"] == "Prefetch" or "prefetch" in purpose:
        return "nothing is prefetched"
    if paused["resourceType"] == "CSPViolationReport":
        return "reports are not sent"
    if "service-worker" in request.headers:
        return "service workers are not run"
    parts = paused["request"].get("postDataEntries") or [{}]
    if paused["request"].get("hasPostData") and any("bytes" not in part for part in parts):
        return "files and streams are not uploaded"
    return None


def as_document(answer: Answer) -> Answer:
    """Such that Chromium shows it whatever its status, and decodes it as our parser would."""
    declared = next((v for n, v in reversed(answer.headers) if n.lower() == "content-type"), "")
    media_type = "application/xhtml+xml" if "xhtml+xml" in declared.lower() else "text/html"
    content_type = f"{media_type}; charset={_encoding_of(answer.body, declared)}"
    headers = [one for one in answer.headers if one[0].lower() not in _NOT_OF_DOCUMENT]
    return Answer(200, [*headers, ("content-type", content_type)], answer.body)


def _encoding_of(body: bytes, content_type: str) -> str:
    """Scripts and styles inherit it, so a document that gives no sign of one gets UTF-8."""
    if "utf-8" in content_type.lower():
        return "utf-8"
    if body.isascii() and "charset" not in content_type.lower() and not _DECLARES.search(body):
        return "utf-8"
    try:
        return parse_html(body, content_type).encoding or "utf-8"
    except PageError as error:
        raise NotDrawn(str(error)) from None


def answer_params(answer: Answer) -> Params:
    return {
        "responseCode": answer.status,
        "responsePhrase": responses.get(answer.status, "Unknown"),
        "responseHeaders": [
            {"name": name, "value": re.sub(r"[\0\r\n]", " ", value)}
            for name, value in answer.headers
            if name.lower() not in _NEVER_PASSED and _HEADER_NAME.fullmatch(name)
        ],
        "body": base64.b64encode(answer.body).decode(),
    }


def cookie_params(cookie: Cookie) -> Params:
    params = cookie._asdict()
    if cookie.expires is None:
        del params["expires"]
    return params


def cookie_from(found: Params) -> Cookie:
    expires = None if found.get("session") or found["expires"] < 0 else int(found["expires"])
    return Cookie(
        found["name"], found["domain"], found["path"], found["value"], found["secure"], expires
    )
