"""Runs an export, and gives pages and items the fields that they have in one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, BinaryIO

from streamspider.errors import InputError
from streamspider.export.formats import FORMATS, Format
from streamspider.model import Json, Page
from streamspider.store.results import Item, Results
from streamspider.store.store import Store

PAGE_COLUMNS = (
    *("url", "status", "title", "error", "task", "fetched_at", "stage", "depth", "attempts"),
    *("seconds", "method", "content_type", "redirect_to", "meta"),
)
# After the body, so that no column moves.
ADDED_PAGE_COLUMNS = ("verdict", "duplicate_of", "subrequests", "refused", "warning")
ITEM_COLUMNS = ("task", "stage", "fetched_at", "page_url", "meta")
_TEXT_TYPE = re.compile(r"^\s*(;|$|text/)|html|json|javascript|[/+]xml", re.IGNORECASE)


@dataclass(frozen=True)
class Export:
    """What a format's writer is to write."""

    results: Results
    task: str | None
    items: bool
    bodies: bool
    compress: bool
    unique: bool = False
    stage: str | None = None

    def records(self) -> Iterable[Page] | Iterable[Item]:
        if self.items:
            return self.results.items(self.task, self.unique, self.stage)
        return self.results.pages(self.task, self.bodies, self.unique, self.stage)

    def rows(self) -> Iterable[Json]:
        return (
            page_fields(one, self.bodies) if isinstance(one, Page) else item_fields(one)
            for one in self.records()
        )


def checked_format(format: str, items: bool, compress: bool) -> Format:
    if (chosen := FORMATS.get(format)) is None:
        raise InputError(f"{format!r} is not an export format: choose {', '.join(FORMATS)}")
    if items and not chosen.holds_items:
        raise InputError(f"{chosen.title} holds pages, not items: export items as jsonl or csv")
    if compress and not chosen.compresses:
        raise InputError("only WARC is compressed on export: pipe other formats through gzip")
    return chosen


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
) -> int:
    """Returns how many pages or items it wrote."""
    chosen = checked_format(format, items, compress)
    if chosen.binary and out.isatty():
        raise InputError(f"{chosen.title} is binary: give --output FILE, or redirect the output")
    store.check()
    write = resolve_name(chosen.writer)
    return int(write(out, Export(Results(store), task, items, bodies, compress, unique, stage)))


def page_fields(page: Page, with_body: bool = False) -> Json:
    fields = {name: getattr(page, name) for name in PAGE_COLUMNS}
    fields["fetched_at"] = page.fetched_at.isoformat()
    if with_body:
        fields["body"] = _body_text(page)
    fields |= {name: getattr(page, name) for name in ADDED_PAGE_COLUMNS}
    was_rendered = page.subrequests is not None
    return fields | {"refused": [one._asdict() for one in page.refused] if was_rendered else None}


def item_fields(item: Item) -> Json:
    """`url` is the item's own, if it has one. Other fields of a taken name get `item_` in front."""
    fields: dict[str, Any] = {"url": item.url}
    for name, value in item.fields.items():
        if name in ITEM_COLUMNS:
            name = f"item_{name}"
            while name in item.fields:
                name = f"item_{name}"
        fields[name] = value
    origin = (item.task, item.stage, item.at.isoformat(), item.url, item.meta)
    added = {name: fields.pop(name) for name in item._added}
    return fields | dict(zip(ITEM_COLUMNS, origin, strict=True)) | added


def _body_text(page: Page) -> str | None:
    from streamspider.parse.html import decode_text  # the HTML parser is slow to import

    content_type = page.content_type or ""
    if page.body is None or page.body_coding or not _TEXT_TYPE.search(content_type):
        return None
    return decode_text(page.body, content_type)
