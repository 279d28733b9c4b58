"""The columns of pages, items and changes. A layout is shown every row before it gives them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

import pyarrow as pa

from streamspider.export.export import Export
from streamspider.export.parquet.fields import Column, Fields
from streamspider.export.parquet.shapes import INSTANT, JSON, TEXT, Shape, Typed
from streamspider.export.rows import (
    ADDED_PAGE_COLUMNS,
    CHANGE_COLUMNS,
    ITEM_COLUMNS,
    PAGE_COLUMNS,
    page_fields,
)
from streamspider.model import Change, Json, Page

# Of our own columns. The others are text.
_TYPES = {
    **dict.fromkeys(("status", "depth", "attempts", "subrequests", "cursor"), Typed(pa.int64())),
    **dict.fromkeys(("fetched_at", "at"), INSTANT),
    "seconds": Typed(pa.float64()),
    "body": Typed(pa.binary()),
    "refused": Typed(pa.list_(pa.struct([("url", pa.string()), ("reason", pa.string())]))),
}


class Layout(Protocol):
    def add(self, row: Json) -> None: ...

    def columns(self) -> list[Column]: ...


def layout_of(export: Export) -> tuple[Layout, Iterable[Json]]:
    """With the rows that it is for."""
    if export.kind != "pages":
        return _Items() if export.kind == "items" else _Changes(export.examples), export.rows()
    rows = (
        {**page_fields(page), "body": page.body, "body_coding": page.body_coding or None}
        for page in export.records
        if isinstance(page, Page)
    )
    return _Pages(export.bodies), rows


def _ours(names: Iterable[str], **found: Typed) -> list[Column]:
    return [Column(name, (_TYPES | found).get(name, TEXT), name) for name in names]


class _Pages:
    def __init__(self, bodies: bool) -> None:
        self._names = [*PAGE_COLUMNS, *["body", "body_coding"] * bodies, *ADDED_PAGE_COLUMNS]
        self._meta = Shape()

    def add(self, row: Json) -> None:
        self._meta.add(row["meta"])

    def columns(self) -> list[Column]:
        return _ours(self._names, meta=self._meta.typed())


class _Items:
    def __init__(self) -> None:
        self._fields, self._meta = Fields(("url", *ITEM_COLUMNS)), Shape()
        self._fields.add("url", None)
        self._last: set[str] = set()  # those that follow ours in a row

    def add(self, row: Json) -> None:
        self._meta.add(row["meta"])
        is_last = False
        for name, value in row.items():
            if name in ITEM_COLUMNS:
                is_last = True
                continue
            self._fields.add(name, value)
            if is_last:
                self._last.add(name)

    def columns(self) -> list[Column]:
        own = self._fields.columns(declared=ITEM_COLUMNS)
        return [
            *(column for column in own if column.source not in self._last),
            *_ours(ITEM_COLUMNS, meta=self._meta.typed()),
            *(column for column in own if column.source in self._last),
        ]


class _Changes:
    """`before` and `after` are structs of one type, so that they can be compared."""

    def __init__(self, examples: Iterable[Change]) -> None:
        self._fields, self._meta = Fields(nested=True), Shape()
        self._examples = examples

    def add(self, row: Json) -> None:
        self._examples = ()
        self._meta.add(row["meta"])
        for item in row["before"], row["after"]:
            for name, value in (item or {}).items():
                self._fields.add(name, value)

    def columns(self) -> list[Column]:
        for one in self._examples:  # a query of `after.price` must also work on a quiet day
            self.add({"before": one.before, "after": one.after, "meta": one.meta})
        parts = self._fields.columns()

        def convert(item: Json) -> dict[str, Any]:
            return {part.name: part.values([item])[0] for part in parts}

        struct = pa.struct([(part.name, part.typed.type) for part in parts])
        item = Typed(struct, convert, sum(part.typed.leaves for part in parts)) if parts else JSON
        return _ours(CHANGE_COLUMNS, before=item, after=item, meta=self._meta.typed())
