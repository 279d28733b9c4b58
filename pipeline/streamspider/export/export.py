"""Runs an export: hands what was chosen to a format's writer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import BinaryIO

from streamspider.export.formats import Kind, check_terminal, checked_format
from streamspider.export.rows import change_fields, item_fields, page_fields
from streamspider.model import Change, Json, Page
from streamspider.store.results import Item, Results
from streamspider.store.store import Store


@dataclass(frozen=True)
class Export:
    """What a format's writer is to write. Its records can be read once."""

    kind: Kind
    records: Iterable[Page | Item | Change]
    bodies: bool = False
    compress: bool = False
    examples: Iterable[Change] = ()  # give the columns their types if there is no record

    def rows(self) -> Iterable[Json]:
        for one in self.records:
            if isinstance(one, Page):
                yield page_fields(one, self.bodies)
            else:
                yield change_fields(one) if isinstance(one, Change) else item_fields(one)


def write(out: BinaryIO, export: Export, format: str) -> int:
    """Returns how many records it wrote."""
    chosen = checked_format(format, export.kind, export.compress)
    check_terminal(chosen, out)
    return int(resolve_name(chosen.writer)(out, export))


def export(
    store: Store,
    out: BinaryIO,
    *,
    task: str | None = None,
    items: bool = False,
    format: str = "jsonl",
    bodies: bool = False,
    compress: bool = False,
    unique: bool = False,
    stage: str | None = None,
    text: str = "",
    failed_only: bool = False,
) -> int:
    """Writes stored pages or items. `text` chooses among them as a search does."""
    store.check()
    results, bodies = Results(store), bodies or format == "warc"
    found = (
        results.items(task, unique, stage, text)
        if items
        else results.pages(task, bodies, unique, stage, text, failed_only)
    )
    return write(out, Export("items" if items else "pages", found, bodies, compress), format)
