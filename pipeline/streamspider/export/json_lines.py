"""One JSON object on each line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import BinaryIO

from streamspider.export.export import Export
from streamspider.model import Json

# JSON lets these through, but terminals obey them or line readers split at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def write(out: BinaryIO, export: Export) -> int:
    return write_rows(out, export.rows())


def write_rows(out: BinaryIO, rows: Iterable[Json]) -> int:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    count = 0
    for row in rows:
        line = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(row))
        out.write(f"{line}\n".encode())
        count += 1
    return count
