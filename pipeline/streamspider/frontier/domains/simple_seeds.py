"""Seeds that come to one GET for the first stage, as with any built-in spider.

They become the same entries and keys as by `entries.for_script`, at a fraction of the cost.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from streamspider.frontier.domains.entries import encode, key_of_parts, link_key
from streamspider.model import Entry, Json, Request
from streamspider.parse.domains import shared_suffix, top_domain

SimpleSeed = tuple[str, str, Json, str]  # URL, host, metadata, and the request's `key`

_BEFORE, _, _AFTER = encode(Entry(Request("<url>"), seed=True)).partition("<url>")
_compact_json = json.JSONEncoder(separators=(",", ":")).encode


def for_script(seeds: Sequence[SimpleSeed], stage: str) -> dict[str, Any]:
    """As lua/both/admit_seeds.lua takes them."""
    by_domain: dict[tuple[str, str], list[SimpleSeed]] = {}
    by_host: dict[str, list[SimpleSeed]] = {}
    for seed in seeds:
        if (alike := by_host.get(host := seed[1])) is None:
            alike = by_domain.setdefault((top_domain(host), shared_suffix(host)), [])
            by_host[host] = alike
        alike.append(seed)
    lists: list[str | int] = []
    keys: list[int] = []
    entries: list[str] = []  # for each key; empty if that is only to be marked as seen
    for place, alike in by_domain.items():
        before = len(keys)
        for url, _, meta, key in alike:
            keys.append(link_key(url))
            if key:  # it has a key of its own, but a plain link to its URL is still a repeat
                more = {"meta": meta, "key": key, "seed": True}
                keys.append(key_of_parts("GET", url, "", key))
                entries += "", f"{_BEFORE}{url} {_compact_json(more)}"
            else:
                entries.append(f"{_BEFORE}{url}{_AFTER}")
        lists += *place, len(keys) - before
    return {"stage": stage, "lists": lists, "keys": list(map(str, keys)), "entries": entries}
