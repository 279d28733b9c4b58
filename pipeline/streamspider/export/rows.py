"""The fields that pages, items and changes have in an export."""

from __future__ import annotations

import re
from typing import Any

from streamspider.model import Change, Json, Page
from streamspider.store.results import Item

PAGE_COLUMNS = (
    *("url", "status", "title", "error", "task", "fetched_at", "stage", "depth", "attempts"),
    *("seconds", "method", "content_type", "redirect_to", "meta"),
)
# After the body, so that no column moves.
ADDED_PAGE_COLUMNS = ("verdict", "duplicate_of", "subrequests", "refused", "warning", "referrer")
ITEM_COLUMNS = ("task", "stage", "fetched_at", "page_url", "meta")
CHANGE_COLUMNS = (
    *("change", "url", "key", "at", "before", "after", "diff", "cursor"),
    *("watch", "stage", "task", "reason", "meta"),
)
_TEXT_TYPE = re.compile(r"^\s*(;|$|text/)|html|json|javascript|[/+]xml", re.IGNORECASE)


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


def change_fields(change: Change) -> Json:
    from streamspider.watch.diff import diff_text

    diff = diff_text(change.before, change.after) if change.change == "changed" else None
    made = {"at": change.at.isoformat(), "diff": diff, "reason": change.reason or None}
    return {name: made[name] if name in made else getattr(change, name) for name in CHANGE_COLUMNS}


def _body_text(page: Page) -> str | None:
    from streamspider.parse.html import decode_text  # the HTML parser is slow to import

    content_type = page.content_type or ""
    if page.body is None or page.body_coding or not _TEXT_TYPE.search(content_type):
        return None
    return decode_text(page.body, content_type)
