"""What a browser sends after a redirect."""

from __future__ import annotations

from dataclasses import replace

from streamspider.model import HttpResponse, Request
from streamspider.parse.urls import origin_of

MAX_REDIRECTS = 10
CREDENTIAL_HEADERS = frozenset(
    {"authorization", "proxy-authorization", "cookie", "x-api-key", "x-auth-token"}
)
_BODY_HEADERS = frozenset(
    {"content-type", "content-encoding", "content-language", "content-location"}
)


def is_redirect(reply: HttpResponse) -> bool:
    return reply.status in (301, 302, 303, 307, 308) and bool(reply.header("location"))


def redirected(request: Request, status: int, target: str) -> Request:
    """The request for `target`, a normalised URL. Credentials stay with their origin."""
    method, body = request.method.upper(), request.body
    dropped: set[str] = set()
    if (status in (301, 302) and method == "POST") or (
        status == 303 and method not in ("GET", "HEAD")
    ):
        method, body = "GET", b""
        dropped |= _BODY_HEADERS
    if origin_of(target) != origin_of(request.url):
        dropped |= CREDENTIAL_HEADERS | {"host"}
    headers = {name: text for name, text in request.headers.items() if name.lower() not in dropped}
    return replace(request, url=target, method=method, body=body, headers=headers)
