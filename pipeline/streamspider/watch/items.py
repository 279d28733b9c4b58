"""What an item is known by, and what of it is compared."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from streamspider.model import Json
from streamspider.store.values import from_json, long_hash, short_hash, to_json
from streamspider.store.watches.state import KnownBy, Sighting
from streamspider.watch.volatile import steady


class Comparing(NamedTuple):
    ignore: Sequence[str] = ()  # a dot leads into a nested field
    is_content: bool = False  # a built-in spider's, which may have clocks and tokens in it

    def digest(self, fields: Json) -> int:
        """`fields` is plain JSON."""
        kept: Any = fields
        for name in self.ignore:
            kept = _without(kept, name)
        if self.is_content:
            kept = steady(kept)
        return short_hash(json.dumps(_canonical(kept), sort_keys=True))


class Earlier(NamedTuple):
    """The digests of the items without a key that a page gave before."""

    by_address: int | None = None
    by_content: Collection[int] = ()


def sightings_of(
    items: Sequence[Json],
    *,
    stage: str,
    url: str,
    address: str,
    key: Sequence[str],
    comparing: Comparing,
    earlier: Earlier,
) -> list[Sighting]:
    """An item without a key keeps what it was known by, when others join it or leave."""
    plain = [from_json(to_json(item)) for item in items]
    lacking = [next((name for name in key if is_empty(field_of(one, name))), None) for one in plain]
    digests = list(map(comparing.digest, plain))
    keyless = {digest for digest, lacks in zip(digests, lacking, strict=True) if lacks or not key}
    by_address = earlier.by_address
    if len(keyless) == 1 and keyless.isdisjoint(earlier.by_content):
        (by_address,) = keyless
    found, how = [], to_json(list(comparing))
    for fields, lacks, digest in zip(plain, lacking, digests, strict=True):
        known_by: KnownBy
        if key and not lacks:
            known_by, name = "key", _key_text([field_of(fields, one) for one in key])
        elif digest == by_address:
            known_by, name = "address", address
        else:
            known_by, name = "content", f"#{digest % 2**64:016x}"
        identity = short_hash(f"{stage} {name}")
        found.append(Sighting(identity, digest, stage, name, known_by, lacks, url, how, fields))
    return found


def address_of(url: str, detail: bytes) -> str:
    """`detail` tells apart the requests for one address, such as the pages of a search."""
    return f"{url}#{long_hash(detail.hex())[:8]}" if detail else url


def file_item(body: bytes) -> Json:
    return {"size": len(body), "sha256": sha256(body).hexdigest()}


def is_empty(value: Any) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def _key_text(values: Sequence[Any]) -> str:
    texts = [
        one.strip() if isinstance(one, str) else json.dumps(one, sort_keys=True, ensure_ascii=False)
        for one in map(_canonical, values)
    ]
    if len(texts) == 1:
        return texts[0]
    return "|".join(one.replace("\\", "\\\\").replace("|", "\\|") for one in texts)


def field_of(value: Any, path: str) -> Any:
    """`offer.price` is that field, or else `price` inside `offer`."""
    if not isinstance(value, dict):
        return None
    first, dot, rest = path.partition(".")
    return field_of(value.get(first), rest) if dot and path not in value else value.get(path)


def _without(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return [_without(one, path) for one in value]
    if not isinstance(value, dict):
        return value
    first, dot, rest = path.partition(".")
    if dot and first in value:
        value = {**value, first: _without(value[first], rest)}
    return {name: one for name, one in value.items() if name != path}


def _canonical(value: Any) -> Any:
    """So that 5.0 is 5."""
    if isinstance(value, dict):
        return {name: _canonical(one) for name, one in value.items()}
    if isinstance(value, list):
        return list(map(_canonical, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
