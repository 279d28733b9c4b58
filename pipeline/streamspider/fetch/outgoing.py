"""What may be sent: the checks and headers that both fetchers share."""

from __future__ import annotations

import re

from streamspider.model import HttpRequest
from streamspider.parse.compression import ACCEPT_ENCODING

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_URL = re.compile(r"https?://(?![/?#])[!-~]+")
_AUTHORITY = re.compile(r"http(s)?://(?:[^/?#]*@)?(\[[^\]/]*\]|[^:/?#]*)(?::([0-9]+))?")
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
# The fetcher's own business: a wrong value would corrupt the exchange.
_IGNORED = frozenset(
    {"Content-Length", "Transfer-Encoding", "Connection", "Accept-Encoding", "Expect", "Upgrade"}
)


def check_request(request: HttpRequest) -> None:
    """Raises ValueError unless the URL and method can be sent as they are."""
    if not _URL.fullmatch(request.url):
        raise ValueError("the URL is not a normalised http(s) address")
    if request.method != "GET" and (
        not _TOKEN.fullmatch(request.method) or request.method.upper() == "CONNECT"
    ):
        raise ValueError(f"{request.method[:40]!r} is not a method to fetch with")


def host_and_port(url: str) -> tuple[str, str]:
    """An IPv6 address keeps its brackets. Both are empty if the URL has no host."""
    match = _AUTHORITY.match(url)
    return (match[2].lower(), match[3] or ("443" if match[1] else "80")) if match else ("", "")


def request_target(url: str) -> str:
    """The path and query, byte for byte."""
    return "/" + re.sub(r"^https?://[^/?#]*/?|#.*", "", url)


def default_headers(user_agent: str) -> dict[str, bytes]:
    return {
        "User-Agent": user_agent.encode(),
        "Accept": _ACCEPT.encode(),
        "Accept-Encoding": ACCEPT_ENCODING.encode(),
    }


def own_headers(request: HttpRequest) -> dict[str, bytes]:
    """The request's headers, with names in title case. Raises ValueError for a broken one."""
    headers = {"Content-Type": b"application/x-www-form-urlencoded"} if request.body else {}
    for name, value in request.headers.items():
        if not _TOKEN.fullmatch(name):
            raise ValueError("a header name holds a character that HTTP forbids")
        if _CONTROL.search(value):
            raise ValueError(f"the {name} header holds a line break or control character")
        if (name := name.title()) not in _IGNORED:
            # Latin-1 gives cookies and ETags back byte for byte.
            coding = "latin-1" if value.isascii() or max(value) <= "\xff" else "utf-8"
            headers[name] = value.strip(" \t").encode(coding)
    return headers
