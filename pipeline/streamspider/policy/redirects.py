"""Is a redirect followed, and what is sent then?"""

from __future__ import annotations

from dataclasses import replace

from streamspider.model import Beginning, Entry, HttpResponse, Page, Request
from streamspider.parse.urls import origin_of, redirect_target, with_route, without_route
from streamspider.policy.given_cookies import without_cookies, without_replaced
from streamspider.policy.problems import BLOCKED, LOGGED_OUT, RETRY_ASKED

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 10
LOOP = "redirect loop"
CREDENTIAL_HEADERS = frozenset(
    {"authorization", "proxy-authorization", "cookie", "x-api-key", "x-auth-token"}
)
_BODY_HEADERS = frozenset(
    {"content-type", "content-encoding", "content-language", "content-location"}
)


def is_redirect(response: HttpResponse) -> bool:
    return response.status in REDIRECT_STATUSES and bool(response.header("location"))


def follow_response(entry: Entry, response: HttpResponse, routes: bool = False) -> Entry | str:
    """The entry for the redirect's target, or why there is none.

    As in a browser, a server's redirect that names no fragment keeps the request's route.
    """
    url, location = entry.request.url, response.header("location")
    target = redirect_target(location, without_route(url))
    if target and (routes or response.rendered or "#" in url):
        target = with_route(target, location if "#" in location or response.rendered else url)
    request = without_replaced(entry.request, response.header_values("set-cookie"))
    return _follow(replace(entry, request=request), response.status, target)


def follow_refresh(entry: Entry, target: str | None) -> Entry | str:
    """The same for an empty page's meta refresh."""
    return _follow(entry, 303, target)


def is_return(entry: Entry) -> bool:
    """Whether its redirects have come back to a request that they passed, as to set a cookie."""
    return bool(entry.chain) and _chain_name(entry.request) in entry.chain


def is_settled(stored: Page | None) -> bool:
    """Whether a target that several requests lead to need not be fetched for one more of them.

    It must be if it may be the wrong page for each, as a login page is.
    """
    if stored is None or (stored.redirect_to and not stored.error):
        return False
    if not stored.error:
        return True
    has_failed_in_spider = stored.status is not None and stored.status < 300
    return not (has_failed_in_spider or stored.error.startswith((RETRY_ASKED, BLOCKED, LOGGED_OUT)))


def _follow(entry: Entry, status: int, target: str | None) -> Entry | str:
    if not target:
        return "redirect to an address that cannot be crawled"
    request = redirected(entry.request, status, target)
    chain = (*entry.chain, _chain_name(entry.request))
    if chain.count(_chain_name(request)) > 2:
        return LOOP
    if len(chain) > MAX_REDIRECTS:
        return f"more than {MAX_REDIRECTS} redirects"
    return Entry(
        request,
        entry.depth,
        seed=entry.seed,
        chain=chain,
        beginning=entry.beginning,
        earlier_attempts=entry.earlier_attempts,
        logouts=entry.logouts,
        handovers=entry.handovers,
        referrer=entry.referrer,
    )


def noting_beginning(entry: Entry, login: str, sent_at: float) -> Entry:
    """Before its redirect is followed, if the spider may want to come back."""
    if entry.beginning:
        return entry
    request = entry.request
    first = Beginning(request.url, request.method, request.headers, request.body, login, sent_at)
    return replace(entry, beginning=first)


def begun_again(entry: Entry, *, logged_out: bool = False) -> Entry:
    """The request to repeat when a chain of redirects has ended on the wrong page.

    A form that was answered with a redirect to a GET has been accepted, so the repeat starts at
    that GET. The exception is a form that led straight to the login page.
    """
    if not (first := entry.beginning):
        return entry
    request = replace(
        entry.request, url=first.url, method=first.method, headers=first.headers, body=first.body
    )
    names = (*entry.chain, _chain_name(entry.request))
    at = next((at for at, name in enumerate(names) if " " not in name), 0)
    if at == len(entry.chain):
        if not logged_out:
            return entry
    elif at:
        request = redirected(request, 303, names[at])
    return Entry(
        request,
        entry.depth,
        seed=entry.seed,
        # So that a seed's redirect is not taken for a seed, which is sent the task's credentials.
        chain=names[:at] if request.method == "GET" else (),
        earlier_attempts=entry.earlier_attempts + entry.attempts,
        logouts=entry.logouts,
        handovers=entry.handovers,
        was_redirect=True,
        referrer=entry.referrer,
    )


def _chain_name(request: Request) -> str:
    return request.url if request.method == "GET" else f"{request.method} {request.url}"


def redirected(request: Request, status: int, target: str) -> Request:
    """What a browser would send to `target`. Credentials stay with their origin."""
    method, body, context = request.method.upper(), request.body, request.context
    dropped: set[str] = set()
    if (status in (301, 302) and method == "POST") or (
        status == 303 and method not in ("GET", "HEAD")
    ):
        method, body = "GET", b""
        dropped |= _BODY_HEADERS
    if origin_of(target) != origin_of(request.url):
        dropped |= CREDENTIAL_HEADERS | {"host"}
        context = without_cookies(context)
    headers = {name: text for name, text in request.headers.items() if name.lower() not in dropped}
    return replace(request, url=target, method=method, body=body, headers=headers, context=context)
