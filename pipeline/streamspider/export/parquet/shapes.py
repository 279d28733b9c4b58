"""Finds the one type that holds all values of a field unchanged. Where none does, it is JSON."""

from __future__ import annotations

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

_MAX_DEPTH = 8
_MAX_LEAVES = 100  # each is a column in the file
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


class Shape:
    """What the values seen so far have in common. Its size does not grow with their number."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._kinds: set[type] = set()
        self._largest = 0  # integer, without its sign
        self._parts: dict[str, Shape] = {}  # a list has one, named ""
        self._is_irregular = False

    def add(self, value: Any) -> None:
        if value is None:
            return
        kind = type(value)
        self._kinds.add(kind)
        if kind is int:
            self._largest = max(self._largest, abs(value))
        elif kind in (list, dict) and not self._is_irregular:
            self._is_irregular = not self._add_parts(value)

    @property
    def is_mixed(self) -> bool:
        """Whether values that would each have a type are JSON, since they share none."""
        if self._kinds == {int, float}:
            return self._largest > _EXACT_IN_FLOAT
        return len(self._kinds) > 1 or any(part.is_mixed for part in self._parts.values())

    def typed(self) -> Typed:
        kinds = self._kinds
        if kinds <= {str}:
            return TEXT
        if kinds == {bool}:
            return Typed(pa.bool_())
        if kinds == {int}:
            # pandas turns nested integers into floats if one is null.
            if self._largest <= (_EXACT_IN_FLOAT if self._depth else 2**63 - 1):
                return Typed(pa.int64())
            return Typed(pa.decimal128(38), Decimal) if self._largest < 10**38 else JSON
        if kinds <= {int, float} and self._largest <= _EXACT_IN_FLOAT:
            return Typed(pa.float64(), float)
        if len(kinds) > 1 or self._is_irregular:
            return JSON
        parts = {name: part.typed() for name, part in self._parts.items()}
        nested = _list_of(parts[""]) if kinds == {list} else _struct_of(parts)
        return nested if nested.leaves <= _MAX_LEAVES else JSON

    def _add_parts(self, value: list[Any] | dict[str, Any]) -> bool:
        """False if it cannot be a list or a struct like those before it."""
        if len(self._kinds) > 1 or self._depth >= _MAX_DEPTH:
            return False
        if isinstance(value, list):
            self._parts = self._parts or {"": Shape(self._depth + 1)}
            for one in value:
                self._parts[""].add(one)
            return True
        if not self._parts:
            # DuckDB does not tell names apart by their case.
            names = {name.lower() for name in value if name}
            if not 0 < len(names) == len(value) <= _MAX_LEAVES:
                return False
            self._parts = {name: Shape(self._depth + 1) for name in value}
        if value.keys() != self._parts.keys():
            return False
        for name, one in value.items():
            self._parts[name].add(one)
        return True


def _list_of(part: Typed) -> Typed:
    def convert(values: list[Any]) -> list[Any]:
        return [part.of(value) for value in values]

    return Typed(pa.list_(part.type), convert if part.convert else None, part.leaves)


def _struct_of(parts: dict[str, Typed]) -> Typed:
    def convert(value: dict[str, Any]) -> dict[str, Any]:
        return {name: part.of(value[name]) for name, part in parts.items()}

    struct = pa.struct([(name, part.type) for name, part in parts.items()])
    return Typed(struct, convert, sum(part.leaves for part in parts.values()))
