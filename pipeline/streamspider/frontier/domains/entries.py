"""How requests are written in Redis lists, and the keys that tell them apart.

An entry is `@1 <depth> <crashes> <kills> <url>`. Each after a space, its referrer's key in Base64
follows if it has one, and a JSON object if it has more.
"""

from __future__ import annotations

import json
import re
import struct
from base64 import b64decode, b64encode
from binascii import a2b_base64
from collections.abc import Sequence
from hashlib import blake2b
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any
from urllib.parse import parse_qsl, urlencode

from streamspider.frontier.constants import ENTRY_MARK, HIGH, LOW
from streamspider.model import ANY_ORDER, Beginning, Entry, NewEntry, Request
from streamspider.parse.domains import shared_suffix, top_domain
from streamspider.parse.urls import host_of

_ENTRY_START = f"{ENTRY_MARK} ".encode()
_REQUEST_FIELDS = ("stage", "headers", "meta", "context", "key")
_COUNTS = ("attempts", "earlier_attempts", "logouts", "handovers")
_FLAGS = ("seed", "was_redirect", "was_seen")
_ENTRY_FIELDS = (*_COUNTS, *_FLAGS, "chain", "robots_for", "last_error")
_KINDS = {
    **dict.fromkeys(("stage", "key", "method", "body", "robots_for", "last_error"), str),
    **dict.fromkeys(("headers", "meta", "context"), dict),
    **dict.fromkeys(_COUNTS, int),
    **dict.fromkeys(_FLAGS, bool),
    **dict.fromkeys(("chain", "beginning"), list),
}
_has_host = re.compile(r"https?://(?:[^/]*@)?(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d+)?(?:/|$)").match


def _digest(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest(), "big", signed=True)


def link_key(url: str) -> int:
    """The key of a plain GET for the first stage."""
    return _digest(url.encode())


def link_keys(urls: Sequence[str]) -> tuple[int, ...]:
    """The `link_key` of each, with fewer calls."""
    digests = [blake2b(url.encode(), digest_size=8).digest() for url in urls]
    return struct.unpack(f">{len(urls)}q", b"".join(digests))


def request_key(request: Request) -> int:
    url = _in_order(request.url) if ANY_ORDER in request.context else request.url
    if request.method == "GET" and not (request.body or request.stage or request.key):
        return link_key(url)
    return key_of_parts(request.method, url, request.stage, request.key, request.body)


def key_of_parts(method: str, url: str, stage: str, key: str, body: bytes = b"") -> int:
    """That of any request but a plain GET. The text is what `json.dumps` makes of a list."""
    head = f"[{_quoted(method)}, {_quoted(url)}, {_quoted(stage)}, {_quoted(key)}]"
    return _digest(head.encode() + body)


def _in_order(url: str) -> str:
    start, _, query = url.partition("?")
    pairs = sorted(parse_qsl(query, keep_blank_values=True, encoding="latin-1"))
    return f"{start}?{urlencode(pairs, encoding='latin-1')}" if pairs else start


def around_links(depth: int, referrer: int | None) -> tuple[str, str]:
    """What stands before and after the URL, in the entry of each plain link of one page."""
    return f"{ENTRY_MARK} {depth} 0 0 ", _referrer_text(referrer)


def _referrer_text(key: int | None) -> str:
    return "" if key is None else " " + b64encode(key.to_bytes(8, signed=True)).decode()[:-1]


def _referrer_key(text: str) -> int:
    if len(key := a2b_base64(text + "=", strict_mode=True)) != 8:
        raise ValueError("no referrer's key")
    return int.from_bytes(key, signed=True)


def encode(entry: Entry) -> str:
    request = entry.request
    more = {name: value for name in _REQUEST_FIELDS if (value := getattr(request, name))}
    more |= {name: value for name in _ENTRY_FIELDS if (value := getattr(entry, name))}
    if request.method != "GET":
        more["method"] = request.method
    if request.body:
        more["body"] = b64encode(request.body).decode()
    if first := entry.beginning:
        more["beginning"] = [*first[:3], b64encode(first.body).decode(), *first[4:]]
    text = f"{ENTRY_MARK} {entry.depth} {entry.crashes} {entry.kills} {request.url}"
    text += _referrer_text(entry.referrer)
    if not more:
        return text
    return f"{text} {json.dumps(more, separators=(',', ':'), default=dict)}"


def for_script(new: NewEntry) -> dict[str, Any]:
    """As lua/includes/admit.lua takes it."""
    entry, request = new.entry, new.entry.request
    host = host_of(request.url)
    fields: dict[str, Any] = {
        "domain": top_domain(host),
        "suffix": shared_suffix(host),
        "priority": HIGH if request.high else LOW,
        "entry": encode(entry),
        "stage": new.stage,
    }
    if not entry.robots_for:  # a page at the same address must still be fetched
        fields["key"] = str(request_key(request))
    if new.even_if_seen:
        fields["even_if_seen"] = True
    if new.stands_for_link:
        fields["alias"] = str(link_key(request.url))
    if new.marks:
        fields["marks"] = new.marks
    if new.wait is not None:
        fields["wait"] = round(new.wait * 1000)
    if new.if_seen:
        fields["if_seen"] = for_script(new.if_seen)
    if new.forgets is not None:
        fields["forgets"] = str(new.forgets)
    return fields


def is_entry(text: bytes) -> bool:
    return text.startswith(_ENTRY_START)


def decode(text: bytes, high: bool) -> Entry:
    """Raises ValueError for anything that `encode` did not write."""
    _, depth, crashes, kills, url, *rest = text.decode().split(" ", 5)
    if not _has_host(url):
        raise ValueError("no http(s) address")
    history: dict[str, Any] = {"crashes": int(crashes), "kills": int(kills)}
    if rest and not rest[0].startswith("{"):
        referrer, *rest = rest[0].split(" ", 1)
        history["referrer"] = _referrer_key(referrer)
    if not rest:
        return Entry(Request(url, high=high), int(depth), **history)
    try:
        more = json.loads(rest[0])
        if not all(isinstance(value, _KINDS.get(name, ())) for name, value in more.items()):
            raise ValueError("an unknown field, or one of the wrong type")
        history |= {name: more.pop(name) for name in _ENTRY_FIELDS if name in more}
        history["chain"] = tuple(history.get("chain", ()))
        if "beginning" in more:
            first = Beginning(*more.pop("beginning"))
            history["beginning"] = first._replace(body=b64decode(first.body))
        more["body"] = b64decode(more.get("body", ""))
        return Entry(Request(url, high=high, **more), int(depth), **history)
    except (AttributeError, TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None
