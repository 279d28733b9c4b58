"""A task's seeds, as they wait in Redis for the task to start."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from streamspider.errors import InputError
from streamspider.frontier.domains import entries
from streamspider.model import Entry, Seed

MAX_SEED_BYTES = 64 * 1024
MAX_NESTING = 32
_strict_json = json.JSONEncoder(allow_nan=False).encode


@dataclass(frozen=True, slots=True)
class Inheritance:
    """What a retry takes over from the task before it, so as not to crawl it all again."""

    seen: tuple[int, ...] = ()
    scope_urls: tuple[str, ...] = ()  # its seeds
    redirect_urls: tuple[str, ...] = ()  # where those led, on other hosts


# A retry submits the entries that failed, and its inheritance.
Submitted = Seed | Entry | Inheritance


def encode_seed(seed: Submitted) -> str:
    if isinstance(seed, Entry):
        return entries.encode(seed)
    if isinstance(seed, Inheritance):
        return json.dumps(asdict(seed))
    if seed.url and not seed.keyword and not seed.meta:
        return seed.url
    fields: dict[str, object] = {"url": seed.url} if seed.url else {}
    if seed.keyword:
        fields["keyword"] = seed.keyword
    if seed.meta:
        fields["meta"] = seed.meta
    name = (seed.url or seed.keyword)[:100]
    try:
        text = _strict_json(fields)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the metadata of {name!r} is not JSON: {error}") from None
    if len(text) > MAX_SEED_BYTES:
        raise InputError(f"{name!r} with its metadata is over {MAX_SEED_BYTES // 1024} kB")
    if text.count("{") + text.count("[") > MAX_NESTING and _too_deep(seed.meta, MAX_NESTING):
        raise InputError(f"the metadata of {name!r} is nested more than {MAX_NESTING} deep")
    return text


def _too_deep(value: object, room: int) -> bool:
    if not isinstance(value, dict | list | tuple):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not room or any(_too_deep(one, room - 1) for one in inner)


def decode_seed(text: bytes) -> Submitted:
    if not text.startswith(b"{"):
        return entries.decode(text, high=True) if entries.is_entry(text) else Seed(text.decode())
    fields = json.loads(text.decode())
    if "seen" in fields:
        return Inheritance(**{name: tuple(values) for name, values in fields.items()})
    return Seed(**fields)
