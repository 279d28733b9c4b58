"""What is downloaded: the limits that both fetchers apply to a response as it arrives."""

from __future__ import annotations

import re
import time
from functools import lru_cache

from streamspider.fetch.replies import unasked_part
from streamspider.fetch.spool import SMALL_BODY_BYTES, Body, LargeResponse, spool_folder
from streamspider.model import Failure, Fault, HttpRequest, HttpResponse
from streamspider.parse.media_types import is_among

MAX_HEADER_BYTES = 64 * 1024
HEADERS_TOO_LARGE = (Fault.TOO_LARGE, "the response headers are too large")
_TELLING_BYTES = 1024

_PAGE_TYPE = re.compile(
    r"text/(?!event-stream).*|application/(.*[+.-])?(x?html|xml|(nd)?json|rss|atom|javascript|gzip)"
    r"|application/x-gunzip|unknown/unknown|\*/\*|[^/]*"
)
_UNTYPED = re.compile(r"(application|binary)/(x-)?(octet-stream|download|force-download)")
_PAGE_PATH = re.compile(r"\.(gz|xml|txt|html?|json|rss|atom)($|\?)", re.IGNORECASE)


class Download:
    """Collects one response, and says when to stop reading."""

    __slots__ = (
        "body",
        "fault",
        "headers",
        "pieces",
        "request",
        "size",
        "status",
        "truncated",
        "undecided",
        "withheld",
    )

    def __init__(self, request: HttpRequest, status: int, headers: list[tuple[str, str]]) -> None:
        self.request, self.status, self.headers = request, status, headers
        self.pieces: list[bytes] = []
        self.body: Body | None = None  # takes over from `pieces` once they are large
        self.size = 0
        self.withheld = self.truncated = self.undecided = False
        self.fault: tuple[Fault, str] | None = None

        content_type = length = ""
        header_bytes = 0
        for name, value in headers:
            header_bytes += len(name) + len(value) + 4
            if name == "content-type":
                content_type = value
            elif name == "content-length":
                length = value
        if header_bytes > MAX_HEADER_BYTES:
            self.fault = HEADERS_TOO_LARGE
        elif status == 206 and (partial := unasked_part(request, headers)):
            self.fault = partial
        elif status in (204, 304) or request.method.upper() == "HEAD":
            pass
        elif not is_downloaded(request.url, content_type, request.extra_types):
            if not (request.wants_untyped and _UNTYPED.fullmatch(_classify(content_type[:200])[0])):
                self.withheld = True
            else:  # its first bytes decide, unless they are compressed
                self.undecided = all(name != "content-encoding" for name, _ in headers)
        elif length.isdecimal() and float(length) > request.max_bytes and not request.truncate:
            self._refuse_size()

    @property
    def stopped(self) -> bool:
        return self.withheld or self.truncated or self.fault is not None

    def add(self, piece: bytes) -> bool:
        """Takes a piece of the body. False means: read no more."""
        self.size += len(piece)
        if self.undecided and self.size >= _TELLING_BYTES and not self._decide(piece):
            return False
        excess = self.size - self.request.max_bytes
        if excess <= 0:
            if self.size > SMALL_BODY_BYTES:
                return self._keep_large(piece)
            self.pieces.append(piece)
            return True
        if self.request.truncate:
            self._keep_large(piece[:-excess])
            self.truncated = True
        else:
            self._refuse_size()
        return False

    def result(self, started: float) -> HttpResponse | Failure:
        if self.fault:
            return failure(*self.fault, started)
        if self.undecided:
            self._decide(b"")
        now = time.monotonic()
        raw = b"".join(self.pieces)
        response = HttpResponse(
            self.status, self.headers, raw, now, now - started, self.withheld, self.truncated
        )
        return LargeResponse.of(response, self.body) if self.body else response

    def _keep_large(self, piece: bytes) -> bool:
        if self.body is None:
            self.body, self.pieces = Body(self.pieces), []
        try:
            self.body.append(piece)
        except OSError as error:
            cause = f"a large body cannot wait in {spool_folder()}: {error.strerror}"
            self.fault, self.body = (Fault.OURS, f"{cause}; make room there, or set TMPDIR"), None
            return False
        return True

    def _decide(self, piece: bytes) -> bool:
        """Whether the body of no stated type that goes on with this piece is wanted."""
        wants, start = self.request.wants_untyped, b"".join([*self.pieces, piece[:_TELLING_BYTES]])
        self.undecided = False
        if not (wants and wants(self.request.url, start[:_TELLING_BYTES])):
            self.withheld, self.pieces = True, []
        return not self.withheld

    def _refuse_size(self) -> None:
        self.fault = Fault.TOO_LARGE, f"the body is larger than {self.request.max_bytes:,} bytes"


def failure(fault: Fault, message: str, started: float, sent: bool = False) -> Failure:
    now = time.monotonic()
    return Failure(fault, message, now, now - started, sent)


def is_downloaded(url: str, content_type: str, extra_types: tuple[str, ...]) -> bool:
    media_type, is_page = _classify(content_type[:200])
    return (
        is_page
        or is_among(media_type, extra_types)
        or bool(_UNTYPED.fullmatch(media_type) and _PAGE_PATH.search(url))
    )


@lru_cache(maxsize=256)
def _classify(content_type: str) -> tuple[str, bool]:
    media_type = re.split("[;,]", content_type)[0].strip(' \t"').lower()
    return media_type, bool(_PAGE_TYPE.fullmatch(media_type))
