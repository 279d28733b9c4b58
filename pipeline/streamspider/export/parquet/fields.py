"""Turns fields that no schema declares into columns with a name and a type each."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from streamspider.export.parquet.shapes import CLOCK, INSTANT, JSON, Shape, Typed
from streamspider.model import Json

MAX_COLUMNS = 1000
OTHERS = "other_fields"

# pyarrow cannot read a file that has a column of such a name.
_UNUSABLE = ("", "__filename", "__fragment_index", "__batch_index", "__last_in_fragment")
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
        self._has_others = False

    def add(self, name: str, value: Any) -> None:
        if name not in self._shapes:
            if len(self._shapes) >= MAX_COLUMNS and name not in self._ours:
                self._has_others = True
                return
            self._shapes[name] = Shape(self._depth)
        self._shapes[name].add(value)

    def columns(self, declared: Collection[str] = ()) -> list[Column]:
        """Warns of each that is not what its user would expect. `declared` have their own."""
        names = _names(self._shapes, self._ours)
        taken = {name.lower() for name in (*names.values(), *self._ours)}
        columns: list[Column] = []
        decimals = []
        for field, shape in self._shapes.items():
            name, texts = names[field], shape.texts
            if texts.are_times and texts.kinds not in ({"utc"}, {"clock"}):
                local = _claim(f"{name}_local", taken)
                columns += Column(name, _KNOWN_INSTANT, field), Column(local, CLOCK, field)
                if "clock" in texts.kinds:
                    log.warning("%r is null where a time has no zone: see %r", name, local)
                continue
            columns.append(Column(name, shape.typed(), field))
            if (
                decimal := texts.decimal_type()
            ) is not None:  # the text stays, since 3.10 may be a version
                columns.append(
                    Column(_claim(f"{name}_decimal", taken), Typed(decimal, Decimal), field)
                )
                decimals.append(f"{name!r} in {columns[-1].name!r}")
        _warn("numbers that are text sort as text, so they are also given as decimals", decimals)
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


def _instant(text: str) -> datetime | None:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else None


_KNOWN_INSTANT = Typed(INSTANT.type, _instant)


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
