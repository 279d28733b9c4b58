"""Values in the form that every database accepts."""

from __future__ import annotations

import base64
import json
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from datetime import UTC, date, datetime, time
from hashlib import blake2b
from typing import Any, TypeVar

import orjson
import zstandard

T = TypeVar("T")

# Small enough for the smallest usual max_allowed_packet, 4 MB, even when sent as hex.
_PART_BYTES = 2**20
_per_thread = threading.local()


def clean(text: str) -> str:
    """Without NUL, and with U+FFFD for each lone surrogate."""
    if "\0" in text:
        text = text.replace("\0", "")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def clean_optional(text: str | None) -> str | None:
    return None if text is None else clean(text)


def to_json(value: Any) -> str:
    """Strict JSON with clean text. NaN and the infinities become null."""
    if value == {}:
        return "{}"
    try:
        encoded = orjson.dumps(value)
        if b"\\u0000" not in encoded:
            return encoded.decode()
    except orjson.JSONEncodeError:
        pass
    return json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":"))


def from_json(text: str) -> Any:
    # Not orjson, which rounds integers past 64 bits.
    return {} if text == "{}" else json.loads(text)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, Mapping):
        return {clean(str(key)): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(inner) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    return clean(str(value))


def in_utc(moment: datetime) -> datetime:
    """A naive time is taken as UTC. One that falls off the calendar stops at its edge."""
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC)
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        return (datetime.min if moment.year == 1 else datetime.max).replace(tzinfo=UTC)


def fits(number: int) -> bool:
    """Whether a column of 64 bits can hold it."""
    return -(2**63) <= number < 2**63


def short_hash(text: str) -> int:
    """64 bits, to find rows by a text too long to index. Compare the text too."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def long_hash(text: str) -> str:
    """128 bits, enough to stand for the text."""
    return blake2b(text.encode(), digest_size=16).hexdigest()


def compress(data: bytes) -> bytes:
    if not hasattr(_per_thread, "compressor"):
        _per_thread.compressor = zstandard.ZstdCompressor(level=1)
    compressor: zstandard.ZstdCompressor = _per_thread.compressor
    return compressor.compress(data)


def in_parts(data: bytes) -> list[bytes]:
    return [data[at : at + _PART_BYTES] for at in range(0, len(data) or 1, _PART_BYTES)]


def in_groups(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Slices that fit an IN list."""
    return (values[at : at + size] for at in range(0, len(values), size))
