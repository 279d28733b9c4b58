"""JSON exactly as the standard library reads and writes it, but quicker for many small values."""

from __future__ import annotations

import json
from collections.abc import Callable
from json import encoder
from typing import Any

import orjson

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_LONG_NUMBER = b"0" * 19


def json_writer(*, sort_keys: bool = False, allow_nan: bool = True) -> Callable[[object], str]:
    """`json.dumps` spends most of its time on making an encoder, so this makes one only once."""
    refuse, quote = json.JSONEncoder().default, encoder.encode_basestring_ascii
    parts = encoder.c_make_encoder(  # type: ignore[attr-defined]
        None, refuse, quote, None, ": ", ", ", sort_keys, False, allow_nan
    )
    return lambda value: "".join(parts(value, 0))


def read_json(text: bytes) -> Any:
    """orjson would round a number of over 64 bits, and refuse a lone surrogate."""
    if _LONG_NUMBER in text.translate(_DIGITS_AS_ZERO):
        return json.loads(text)
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return json.loads(text)
