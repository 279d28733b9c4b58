"""Dates, times and decimals, which the store holds as text."""

from __future__ import annotations

import re
from datetime import datetime

import pyarrow as pa

_TIME = re.compile(
    r"(?:1[7-9]|2[01])\d\d-\d\d-\d\d([T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?",
    re.ASCII,
)
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(?:\.(\d+))?", re.ASCII)
_MOST_DIGITS = 38


class Texts:
    """What the texts seen so far spell: date, utc, offset, clock (it has no zone) or number."""

    def __init__(self) -> None:
        self.kinds: set[str] = set()  # with "text" once one spells none of these
        self._whole = self._scale = 0  # the most digits before the point, and after it

    def add(self, text: str) -> None:
        if "text" not in self.kinds:
            self.kinds.add(self._kind_of(text))

    @property
    def are_times(self) -> bool:
        return bool(self.kinds) and self.kinds <= {"utc", "offset", "clock"}

    def decimal_type(self) -> object | None:
        """None unless all are numbers, and some have a point: digits alone are often an id."""
        fits = self.kinds == {"number"} and 0 < self._scale <= _MOST_DIGITS - self._whole
        return pa.decimal128(_MOST_DIGITS, self._scale) if fits else None

    def _kind_of(self, text: str) -> str:
        if found := _NUMBER.fullmatch(text):
            self._whole = max(self._whole, len(found[1]))
            self._scale = max(self._scale, len(found[2] or ""))
            return "number"
        if not (found := _TIME.fullmatch(text)):
            return "text"
        try:
            offset = datetime.fromisoformat(text).utcoffset()
        except ValueError:
            return "text"
        return "offset" if offset else "utc" if found[2] else "clock" if found[1] else "date"
