"""From an entry and its result to Scrapy's request, response or failure."""

from __future__ import annotations

import re
from collections.abc import Mapping

import scrapy
from scrapy import exceptions
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes
from scrapy.settings import Settings
from scrapy.utils.response import get_meta_refresh
from twisted.internet import error as twisted
from twisted.python.failure import Failure as TwistedFailure

from streamspider.model import Entry, Failure, Fault, HttpResponse, Json
from streamspider.parse.urls import resolve, route_of, without_route
from streamspider.spiders.handler import Failed
from streamspider.spiders.scrapy_bridge.outgoing import CARRIED
from streamspider.spiders.scrapy_bridge.rendering import with_page_methods
from streamspider.spiders.scrapy_bridge.travel import Travel

_may_refresh = re.compile(rb"(?i)http-equiv").search
_REFRESH_WITHIN = 16384  # Scrapy looks at 4,096 characters


# Errbacks check for Scrapy's types, or for Twisted's, which older versions gave.
class CannotResolveHostError(exceptions.CannotResolveHostError, twisted.DNSLookupError):
    pass


class DownloadTimeoutError(exceptions.DownloadTimeoutError, twisted.TimeoutError):
    pass


class DownloadConnectionRefusedError(
    exceptions.DownloadConnectionRefusedError, twisted.ConnectionRefusedError
):
    pass


_ERROR_OF_FAULT: Mapping[Fault, type[Exception]] = {
    Fault.DNS: CannotResolveHostError,
    Fault.TIMEOUT: DownloadTimeoutError,
    Fault.TOO_LARGE: exceptions.DownloadCancelledError,
    Fault.PRIVATE_ADDRESS: exceptions.IgnoreRequest,
}
# When it is a site's robots.txt that could not be fetched, only the message tells why.
_ERROR_OF_WORDS: Mapping[str, type[Exception]] = {
    r"by robots\.txt|Crawl-delay|redirect": exceptions.IgnoreRequest,
    r"does not resolve": CannotResolveHostError,
    r"no complete answer": DownloadTimeoutError,
    r"Connection refused": DownloadConnectionRefusedError,
}


def carried_by(entry: Entry) -> Json:
    """Empty for a URL that the spider did not ask for itself, as under `try`."""
    carried: Json = entry.request.context.get(CARRIED, {})
    return carried


def inherited_from(entry: Entry) -> Json:
    """What each request that its page makes must carry on."""
    return {name: one for name, one in carried_by(entry).items() if name == "attributes"}


def request_of(entry: Entry, travel: Travel, headers: Mapping[str, str]) -> scrapy.Request:
    """`headers` are those that every request is sent with."""
    ours = entry.request
    fields = travel.unpack(carried_by(entry).get("request", {}))
    url = fields.pop("url", ours.url)
    with_page_methods(own_meta := fields.pop("meta", {}))
    meta = {**ours.meta, "depth": entry.depth, **own_meta}
    if entry.attempts:
        meta["retry_times"] = meta.get("retry_times", 0) + entry.attempts
    if entry.chain:
        passed = [name.rpartition(" ")[2] for name in entry.chain]
        passed[0], url = passed[0] if url == ours.url else url, ours.url
        meta["redirect_urls"] = [*meta.get("redirect_urls", ()), *passed]
        meta["redirect_times"] = meta.get("redirect_times", 0) + len(passed)
        fields.pop("cookies", None)
    own = {name: value.encode("latin-1", "replace") for name, value in ours.headers.items()}
    return scrapy.Request(
        url, method=ours.method, headers={**headers, **own}, body=ours.body, meta=meta, **fields
    )


def response_of(request: scrapy.Request, result: HttpResponse, body: bytes) -> Response:
    headers = Headers(
        [pair for pair in result.headers if pair[0] != "content-encoding"], encoding="latin-1"
    )
    url = without_route(request.url) + (route_of(request.url) if result.rendered else "")
    kind = responsetypes.from_args(headers=headers, url=url, body=body)
    request.meta["download_latency"] = result.seconds
    response = kind(url, result.status, body=body, request=request)
    response.headers = headers
    return response


def error_of(failed: Failed) -> Exception:
    """For a request that has no response."""
    result = failed.result
    kind = _ERROR_OF_FAULT.get(result.fault) if isinstance(result, Failure) else None
    by_words = (one for words, one in _ERROR_OF_WORDS.items() if re.search(words, failed.error))
    return (kind or next(by_words, exceptions.DownloadFailedError))(failed.error)


def failure_of(error: Exception, request: scrapy.Request) -> TwistedFailure:
    failure = TwistedFailure(error)  # type: ignore[no-untyped-call]
    failure.request = request  # type: ignore[attr-defined]
    return failure


def refresh_target(response: Response, settings: Settings) -> str | None:
    """Where Scrapy would go instead of calling the callback."""
    if (
        not isinstance(response, HtmlResponse)
        or not _may_refresh(response.body, 0, _REFRESH_WITHIN)
        or response.meta.get("dont_redirect")
        or not settings.getbool("METAREFRESH_ENABLED")
    ):
        return None
    seconds, url = get_meta_refresh(response, settings.getlist("METAREFRESH_IGNORE_TAGS"))
    is_soon = seconds is not None and seconds < settings.getint("METAREFRESH_MAXDELAY")
    return resolve(url) if url and is_soon else None
