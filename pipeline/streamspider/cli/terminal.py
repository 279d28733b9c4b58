"""Printing. Text from pages and users never reaches a terminal as control codes."""

from __future__ import annotations

import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def show(text: object = "") -> None:
    """A line of data."""
    print(plain(text))


def say(text: object = "") -> None:
    """A line of progress, or an error."""
    print(plain(text), file=sys.stderr, flush=True)


def show_json(value: object, indent: int | None = 2) -> None:
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=_jsonable)
    print(_CONTROL.sub(lambda m: m[0] if m[0] == "\n" else f"\\u{ord(m[0]):04x}", text))


def show_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers are set to the right, all else to the left."""
    table = list(rows)
    cells = [list(heads), *([_cell(value) for value in row] for row in table)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(heads))]
    right = [isinstance(value, int | float) for value in (table[0] if table else heads)]
    for row in cells:
        padded = zip(row, widths, right, strict=True)
        print("  ".join(c.rjust(w) if r else c.ljust(w) for c, w, r in padded).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return f"{value:g}"
    return f"{value:,}" if isinstance(value, int) else "-" if value is None else plain(value)


def _jsonable(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
