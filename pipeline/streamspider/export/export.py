"""Writes pages or items as JSON Lines, CSV or WARC."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from streamspider.errors import InputError
from streamspider.export.spreadsheet import write_csv
from streamspider.model import Json, Page
from streamspider.store.results import Item, Results
from streamspider.store.store import Store

FORMATS = ("jsonl", "csv", "warc")

_PAGE_COLUMNS = (
    *("url", "status", "title", "error", "task", "fetched_at", "stage", "depth", "attempts"),
    *("seconds", "method", "content_type", "redirect_to", "meta"),
)
_ITEM_COLUMNS = ("task", "stage", "fetched_at", "page_url", "meta")
# JSON lets these through, but terminals obey them or line readers split at them.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_TEXT_TYPE = re.compile(r"^\s*(;|$|text/)|html|json|javascript|[/+]xml", re.IGNORECASE)


def export(
    store: Store,
    out: BinaryIO,
    *,
    task: str | None = None,
    items: bool = False,
    format: str = "jsonl",
    bodies: bool = False,
    compress: bool = False,
) -> int:
    """Returns how many pages or items it wrote. `compress` gzips each record of a WARC file."""
    if format not in FORMATS:
        raise InputError(f"{format!r} is not an export format: choose {', '.join(FORMATS)}")
    if items and format == "warc":
        raise InputError("a WARC file holds pages, not items: export items as jsonl or csv")
    if compress and format != "warc":
        raise InputError("only WARC is compressed on export: pipe other formats through gzip")
    if format == "warc" and out.isatty():
        raise InputError("a WARC file is binary: give --output FILE, or redirect the output")
    store.check()
    results = Results(store)
    if format == "warc":
        from streamspider.export.warc import write_warc  # warcio is slow to import

        return write_warc(out, results.pages(task, bodies=True), compress=compress)
    rows: Iterable[Json]
    if items:
        rows = map(item_fields, results.items(task))
    else:
        rows = (page_fields(page, bodies) for page in results.pages(task, bodies))
    if format == "jsonl":
        return _write_json_lines(out, rows)
    if items:
        return write_csv(out, rows, first=("url",), last=_ITEM_COLUMNS, discover=True)
    return write_csv(out, rows, first=_PAGE_COLUMNS, last=("body",) if bodies else ())


def page_fields(page: Page, with_body: bool = False) -> Json:
    fields = {name: getattr(page, name) for name in _PAGE_COLUMNS}
    fields["fetched_at"] = page.fetched_at.isoformat()
    if with_body:
        fields["body"] = _body_text(page)
    return fields


def item_fields(item: Item) -> Json:
    """`url` is the item's own, if it has one. Other fields of a taken name get `item_` in front."""
    fields: dict[str, Any] = {"url": item.url}
    for name, value in item.fields.items():
        if name in _ITEM_COLUMNS:
            name = f"item_{name}"
            while name in item.fields:
                name = f"item_{name}"
        fields[name] = value
    origin = (item.task, item.stage, item.at.isoformat(), item.url, item.meta)
    return fields | dict(zip(_ITEM_COLUMNS, origin, strict=True))


def _body_text(page: Page) -> str | None:
    from streamspider.parse.html import decode_text  # the HTML parser is slow to import

    content_type = page.content_type or ""
    if page.body is None or page.body_coding or not _TEXT_TYPE.search(content_type):
        return None
    return decode_text(page.body, content_type)


def _write_json_lines(out: BinaryIO, rows: Iterable[Json]) -> int:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    count = 0
    for row in rows:
        line = _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", encode(row))
        out.write(f"{line}\n".encode())
        count += 1
    return count
