"""What a watch keeps of a page, so that a 304 can stand for it."""

from __future__ import annotations

import time
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, field
from hashlib import blake2b
from typing import Any

import zstandard

from streamspider.model import HttpResponse, Json, Parsed, Request, Verdict, VerdictKind
from streamspider.policy.problems import http_time
from streamspider.store.values import compress, from_json, to_json

_HEADERS_READ = ("content-type", "content-encoding", "link", "refresh", "x-robots-tag")


@dataclass(frozen=True)
class Recall:
    asked: int = 0  # a hash of the spider, its options and the request
    conditions: dict[str, str] = field(default_factory=dict)  # headers
    answer: str = ""  # an `answer_hash`, if the same answer may stand for a 304
    digest: int | None = None  # of what it gave
    verdict: VerdictKind | None = None
    was_whole: bool = False
    has_given: bool = False  # items or links
    items: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    by_address: int | None = None
    by_content: list[int] = field(default_factory=list)
    high: list[str] = field(default_factory=list)
    low: list[str] = field(default_factory=list)
    requests: list[Json] = field(default_factory=list)
    must_be_asked: str | None = None  # why no look may leave it; None if its look was not adaptive

    @classmethod
    def unpack(cls, data: bytes | None) -> Recall:
        return cls(**from_json(zstandard.decompress(data).decode())) if data else cls()

    def pack(self) -> bytes:
        return compress(to_json(vars(self)).encode())

    def parsed(self) -> Parsed:
        requests = [Request(**{**one, "body": b64decode(one["body"])}) for one in self.requests]
        verdict = Verdict(self.verdict, "") if self.verdict else None
        return Parsed(None, self.high, self.low, requests, counts=self.counts, verdict=verdict)

    @property
    def urls(self) -> list[str]:
        return [*self.high, *self.low, *(one["url"] for one in self.requests)]


def as_json(request: Request) -> dict[str, Any]:
    return {**asdict(request), "body": b64encode(request.body).decode()}


def answer_hash(response: HttpResponse) -> str:
    """Of a whole answer that has no validator. Empty for any other."""
    if response.status != 200 or not response.raw or conditions_of(response):
        return ""
    read = [response.header_values(name) for name in _HEADERS_READ]
    return blake2b(ascii(read).encode() + response.raw, digest_size=12).hexdigest()


def conditions_of(response: HttpResponse) -> dict[str, str]:
    """A page that was served in the second of its last change may change again in that second."""
    etag, modified = response.header("etag"), response.header("last-modified")
    changed, now = http_time(modified), http_time(response.header("date")) or time.time()
    if changed is None:
        modified = ""
    elif now - changed < 1:
        modified = ""
        if f'"{int(changed):x}-' in etag:  # nginx makes it of that second and the size
            etag = ""
    found = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: one for name, one in found.items() if one and one.isascii() and one.isprintable()}
