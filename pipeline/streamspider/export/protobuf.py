"""Pages, items and changes as length-prefixed messages of `streamspider.proto`."""

from __future__ import annotations

from typing import Any, BinaryIO

from google.protobuf.proto import serialize_length_prefixed

from streamspider.export.export import Export
from streamspider.export.rows import change_fields
from streamspider.model import Change, Page
from streamspider.protocol.messages import message
from streamspider.store.results import Item

_PAGE_FIELDS = (
    *("task", "url", "status", "title", "error", "stage", "depth", "redirect_to", "body"),
    *("verdict", "duplicate_of", "subrequests", "warning", "referrer"),
)


def write(out: BinaryIO, export: Export) -> int:
    count = 0
    for row in export.records:
        made = _change(row) if isinstance(row, Change) else _message(row)
        serialize_length_prefixed(made, out)  # type: ignore[arg-type]
        count += 1
    return count


def _message(row: Page | Item) -> Any:
    names: tuple[str, ...]
    if isinstance(row, Page):
        made, names, at = message("Page"), _PAGE_FIELDS, row.fetched_at
        for refused in row.refused:
            made.refused.add(**refused._asdict())
    else:
        made, names, at = message("Result"), _PAGE_FIELDS[:2], row.at
        made.stage = row.stage
        made.fields.update(_exact(row.fields))
    for name in names:
        if (value := getattr(row, name)) is not None:
            setattr(made, name, value)
    made.fetched_at.FromDatetime(at)
    made.meta.update(_exact(row.meta))
    return made


def _change(change: Change) -> Any:
    made = message("Change")
    for name, value in change_fields(change).items():
        if name == "at":
            made.at.FromDatetime(change.at)
        elif isinstance(value, dict):
            getattr(made, name).SetInParent()  # even if it is empty
            getattr(made, name).update(_exact(value))
        elif value is not None:
            setattr(made, name, value)
    return made


def _exact(value: Any) -> Any:
    """A Struct has only doubles, so an integer that one would round becomes text."""
    if isinstance(value, dict):
        return {key: _exact(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_exact(one) for one in value]
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value
