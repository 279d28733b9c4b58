"""Finds the one type that holds all values of a field. Where none does, it is JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa

from streamspider.export.parquet.texts import Texts

_MAX_DEPTH = 8
_MAX_LEAVES = 100  # each is a column in the file
_MAX_KEYS = 1000  # at all depths together, since keys may be data
_EXACT_IN_FLOAT = 2**53

as_json = json.JSONEncoder(ensure_ascii=False).encode


class Typed(NamedTuple):
    type: Any
    convert: Callable[[Any], Any] | None = None  # never given None
    leaves: int = 1

    def of(self, value: Any) -> Any:
        return value if value is None or self.convert is None else self.convert(value)


TEXT = Typed(pa.string())
JSON = Typed(pa.string(), as_json)
INSTANT = Typed(pa.timestamp("us", "UTC"), datetime.fromisoformat)
CLOCK = Typed(pa.timestamp("us"), lambda text: datetime.fromisoformat(text).replace(tzinfo=None))
_SPELLED = {"date": Typed(pa.date32(), date.fromisoformat), "utc": INSTANT, "clock": CLOCK}


class Shape:
    """What the values seen so far have in common. Its size does not grow with their number."""

    def __init__(self, depth: int = 0, keys: Iterator[int] | None = None) -> None:
        self._depth, self._keys = depth, keys or count(1)
        self._kinds: set[type] = set()
        self._texts = Texts()
        self._largest = 0  # integer, without its sign
        self._parts: dict[str, Shape] = {}  # a list has one, named ""
        self._is_irregular = False
        self._fewest_keys = _MAX_LEAVES

    def add(self, value: Any) -> None:
        if value is None:
            return
        kind = type(value)
        self._kinds.add(kind)
        if kind is str:
            self._texts.add(value)
        elif kind is int:
            self._largest = max(self._largest, abs(value))
        elif kind in (list, dict) and not self._is_irregular:
            self._is_irregular = not self._add_parts(value)

    @property
    def texts(self) -> Texts:
        """Empty unless all values are text."""
        return self._texts if self._kinds == {str} else Texts()

    @property
    def is_mixed(self) -> bool:
        """Whether values that would each have a type are JSON, since they share none."""
        if self._kinds == {int, float}:
            return self._largest > _EXACT_IN_FLOAT
        return len(self._kinds) > 1 or (self._has_mixed_parts and not self._keys_vary)

    def typed(self) -> Typed:
        kinds = self._kinds
        if kinds <= {str}:
            return _SPELLED.get(" ".join(self._texts.kinds), TEXT)
        if kinds == {bool}:
            return Typed(pa.bool_())
        if kinds == {int}:
            # pandas turns nested integers into floats if one is null.
            if self._largest <= (_EXACT_IN_FLOAT if self._depth else 2**63 - 1):
                return Typed(pa.int64())
            return Typed(pa.decimal128(38), Decimal) if self._largest < 10**38 else JSON
        if kinds <= {int, float} and self._largest <= _EXACT_IN_FLOAT:
            return Typed(pa.float64(), float)
        if len(kinds) > 1 or self._is_irregular or not self._parts:
            return JSON
        if self._keys_vary and self._has_mixed_parts:  # no record, but free-form, as JSON-LD is
            return JSON
        parts = {name: part.typed() for name, part in self._parts.items()}
        nested = _list_of(parts[""]) if kinds == {list} else _struct_of(parts)
        return nested if nested.leaves <= _MAX_LEAVES else JSON

    @property
    def _has_mixed_parts(self) -> bool:
        return any(part.is_mixed for part in self._parts.values())

    @property
    def _keys_vary(self) -> bool:
        return self._fewest_keys < len(self._parts)

    def _add_parts(self, value: list[Any] | dict[str, Any]) -> bool:
        """False if it cannot be a list or a struct like those before it."""
        if len(self._kinds) > 1 or self._depth >= _MAX_DEPTH:
            return False
        if isinstance(value, list):
            self._parts = self._parts or {"": Shape(self._depth + 1, self._keys)}
            for one in value:
                self._parts[""].add(one)
            return True
        self._fewest_keys = min(self._fewest_keys, len(value))
        for name, one in value.items():
            if name not in self._parts:
                if not self._has_room_for(name):
                    return False
                self._parts[name] = Shape(self._depth + 1, self._keys)
            self._parts[name].add(one)
        return True

    def _has_room_for(self, name: str) -> bool:
        # DuckDB does not tell names apart by their case.
        is_distinct = name.lower() not in ("", *map(str.lower, self._parts))
        return is_distinct and len(self._parts) < _MAX_LEAVES and next(self._keys) <= _MAX_KEYS


def _list_of(part: Typed) -> Typed:
    def convert(values: list[Any]) -> list[Any]:
        return [part.of(value) for value in values]

    return Typed(pa.list_(part.type), convert if part.convert else None, part.leaves)


def _struct_of(parts: dict[str, Typed]) -> Typed:
    def convert(value: dict[str, Any]) -> dict[str, Any]:
        return {name: part.of(value.get(name)) for name, part in parts.items()}

    struct = pa.struct([(name, part.type) for name, part in parts.items()])
    return Typed(struct, convert, sum(part.leaves for part in parts.values()))
