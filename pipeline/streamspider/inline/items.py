"""An item whose fields can be read as those of a dict."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, Self

from streamspider.store import results


class Item(results.Item, Mapping[str, Any]):
    __slots__ = ()

    @classmethod
    def of(cls, item: results.Item) -> Self:
        return cls(*_values(item))

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, results.Item):
            return _values(self) == _values(other)
        return self.fields == other


def _values(item: results.Item) -> list[Any]:
    return [getattr(item, field.name) for field in fields(item)]
