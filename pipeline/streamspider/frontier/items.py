"""A task's submitted items, as they wait in Redis for the task to start."""

from __future__ import annotations

import json
from dataclasses import dataclass

from streamspider.errors import InputError
from streamspider.frontier import entries
from streamspider.model import Entry, Seed

MAX_ITEM_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Inheritance:
    """What a retry takes over from the task before it, so as not to crawl it all again."""

    seen: tuple[int, ...] = ()
    scope_urls: tuple[str, ...] = ()


Item = Seed | Entry | Inheritance


def encode(item: Item) -> str:
    if isinstance(item, Entry):
        return entries.encode(item)
    if isinstance(item, Inheritance):
        return json.dumps({"seen": item.seen, "scope_urls": item.scope_urls})
    if not item.keyword and not item.meta:
        return item.url
    fields = {"url": item.url, "keyword": item.keyword, "meta": item.meta}
    name = (item.url or item.keyword)[:100]
    try:
        text = json.dumps({key: value for key, value in fields.items() if value}, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the metadata of {name!r} is not JSON: {error}") from None
    if len(text) > MAX_ITEM_BYTES:
        raise InputError(f"{name!r} with its metadata is over {MAX_ITEM_BYTES // 1024} kB")
    return text


def decode(text: bytes) -> Item:
    if entries.is_entry(text):
        return entries.decode(text, high=True)
    if not text.startswith(b"{"):
        return Seed(text.decode())
    fields = json.loads(text)
    if "seen" in fields:
        return Inheritance(tuple(fields["seen"]), tuple(fields["scope_urls"]))
    return Seed(**fields)
