"""Is a redirect followed, and what is sent then?"""

from __future__ import annotations

from dataclasses import replace

from streamspider.model import Entry, HttpResponse, Request
from streamspider.parse.urls import origin_of, redirect_target

MAX_REDIRECTS = 10
LOOP = "redirect loop"
CREDENTIAL_HEADERS = frozenset(
    {"authorization", "proxy-authorization", "cookie", "x-api-key", "x-auth-token"}
)
_BODY_HEADERS = frozenset(
    {"content-type", "content-encoding", "content-language", "content-location"}
)


def is_redirect(response: HttpResponse) -> bool:
    return response.status in (301, 302, 303, 307, 308) and bool(response.header("location"))


def follow_response(entry: Entry, response: HttpResponse) -> Entry | str:
    """The entry for the redirect's target, or why there is none."""
    target = redirect_target(response.header("location"), entry.request.url)
    return _follow(entry, response.status, target)


def follow_refresh(entry: Entry, target: str | None) -> Entry | str:
    """The same for an empty page's meta refresh."""
    return _follow(entry, 303, target)


def is_return(entry: Entry) -> bool:
    """Whether its redirects have come back to a request that they passed, as to set a cookie."""
    return bool(entry.chain) and _chain_name(entry.request) in entry.chain


def _follow(entry: Entry, status: int, target: str | None) -> Entry | str:
    if not target:
        return "redirect to an address that cannot be crawled"
    request = redirected(entry.request, status, target)
    chain = (*entry.chain, _chain_name(entry.request))
    if chain.count(_chain_name(request)) > 2:
        return LOOP
    if len(chain) > MAX_REDIRECTS:
        return f"more than {MAX_REDIRECTS} redirects"
    return Entry(request, entry.depth, seed=entry.seed, chain=chain)


def _chain_name(request: Request) -> str:
    return request.url if request.method == "GET" else f"{request.method} {request.url}"


def redirected(request: Request, status: int, target: str) -> Request:
    """What a browser would send to `target`. Credentials stay with their origin."""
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
