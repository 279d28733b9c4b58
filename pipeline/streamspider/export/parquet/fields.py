"""Turns fields that no schema declares into columns with a name and a type each."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa

from streamspider.export.parquet.shapes import JSON, Shape, Typed
from streamspider.model import Json

MAX_COLUMNS = 1000
OTHERS = "other_fields"
INSTANT = Typed(pa.timestamp("us", "UTC"), datetime.fromisoformat)

# pyarrow cannot read a file that has a column of such a name.
_UNUSABLE = ("", "__filename", "__fragment_index", "__batch_index", "__last_in_fragment")
_TIME = re.compile(
    r"(?:1[7-9]|2[01])\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(Z|[+-]\d\d:\d\d)?", re.ASCII
)
_NAMES_SHOWN = 10

log = logging.getLogger(__name__)


class Column(NamedTuple):
    name: str
    typed: Typed
    source: str | Callable[[Json], Any]  # the field that it is made from, or how it is made

    def values(self, rows: Iterable[Json]) -> list[Any]:
        source = self.source
        found = [row.get(source) for row in rows] if isinstance(source, str) else map(source, rows)
        return list(map(self.typed.of, found) if self.typed.convert else found)


class Fields:
    """Shown all rows first, it then gives their columns."""

    def __init__(self, ours: Collection[str] = (), nested: bool = False) -> None:
        """`ours` are names that no field may take in another letter case."""
        self._ours, self._depth = ours, int(nested)
        self._shapes: dict[str, Shape] = {}
        self._zones: dict[str, set[str] | None] = {}  # None once a value is no time
        self._has_others = False

    def add(self, name: str, value: Any) -> None:
        if name not in self._shapes:
            if len(self._shapes) >= MAX_COLUMNS and name not in self._ours:
                self._has_others = True
                return
            self._shapes[name], self._zones[name] = Shape(self._depth), set()
        self._shapes[name].add(value)
        if value is not None and (zones := self._zones[name]) is not None:
            zone = _zone_of(value)
            self._zones[name] = None if zone is None else zones | {zone}

    def columns(self, declared: Collection[str] = ()) -> list[Column]:
        """Warns of each that is not what its user would expect. `declared` have their own."""
        names = _names(self._shapes, self._ours)
        taken = {name.lower() for name in (*names.values(), *self._ours)}
        columns = []
        for field, shape in self._shapes.items():
            name, zones = names[field], self._zones[field]
            if not zones:
                columns.append(Column(name, shape.typed(), field))
            elif zones == {"none"}:
                columns.append(Column(name, _CLOCK, field))
            else:
                columns.append(Column(name, _KNOWN_INSTANT, field))
                if zones != {"utc"}:
                    local = _claim(f"{name}_local", taken)
                    columns.append(Column(local, _CLOCK, field))
                    if "none" in zones:
                        log.warning("%r is null where a time has no zone: see %r", name, local)
        if self._has_others:
            known = {*self._shapes, *declared}
            name = _claim(OTHERS, taken)
            columns.append(
                Column(name, JSON, lambda row: {k: row[k] for k in row if k not in known} or None)
            )
            log.warning("past the first %d, fields are JSON in the column %s", MAX_COLUMNS, name)
        _warn(
            "fields whose values differ in type hold them as JSON, so text is in quotes",
            [repr(names[field]) for field, shape in self._shapes.items() if shape.is_mixed],
        )
        _warn(
            "fields are renamed, so that readers can tell them apart",
            [f"{field!r} to {name!r}" for field, name in names.items() if field != name],
        )
        return columns


def _zone_of(value: Any) -> str | None:
    """None unless it is a time in ISO 8601, as the store writes a datetime."""
    if not (isinstance(value, str) and (found := _TIME.fullmatch(value))):
        return None
    try:
        offset = datetime.fromisoformat(value).utcoffset()
    except ValueError:
        return None
    return "other" if offset else "utc" if found[1] else "none"


def _instant(text: str) -> datetime | None:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else None


_KNOWN_INSTANT = Typed(INSTANT.type, _instant)
_CLOCK = Typed(pa.timestamp("us"), lambda text: datetime.fromisoformat(text).replace(tzinfo=None))


def _names(fields: Collection[str], ours: Collection[str]) -> dict[str, str]:
    """DuckDB does not tell names apart by their case. Those that need no new one choose first."""
    reserved = {*ours, *_UNUSABLE}
    taken, names = set(reserved), {}
    for field in sorted(fields, key=lambda field: field != field.lower()):
        if field in ours or field.lower() not in taken:
            names[field] = field
            taken.add(field.lower())
    for field in fields:
        if field not in names:
            names[field] = _claim(f"item_{field}" if field.lower() in reserved else field, taken)
    return names


def _claim(wish: str, taken: set[str]) -> str:
    name, number = wish, 1
    while name.lower() in taken:
        number += 1
        name = f"{wish}_{number}"
    taken.add(name.lower())
    return name


def _warn(what: str, names: list[str]) -> None:
    if names:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        log.warning("%s: %s%s", what, ", ".join(name[:200] for name in names[:_NAMES_SHOWN]), more)
