"""Watches, their changes with diffs, and the history of one item."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from streamspider.control.changes import WatchReader, watch_of
from streamspider.control.selection import check_not_lost
from streamspider.errors import InputError
from streamspider.export import export
from streamspider.export.formats import FORMATS
from streamspider.model import Change, ChangeKind
from streamspider.store.results import MAX_SEARCH_LIMIT
from streamspider.store.watches.reading import Changes
from streamspider.watch.diff import Kind, diff_parts
from streamspider.watch.series import series_of
from streamspider.web.api.results import Before, Cursor, Limit
from streamspider.web.context import Crawl
from streamspider.web.download import Download

_FORMATS = {name: one for name, one in FORMATS.items() if not one.only_pages}

router = APIRouter(prefix="/api/watches", tags=["watches"])

Look = Annotated[str | None, Query(description="Only the changes that this task found")]


class WatchRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    cursor: int = Field(description="Of its last change")
    looks: int
    last_look: str | None
    looked_at: datetime | None
    warning: str | None


class WatchDetails(WatchRow):
    present: int = Field(description="The number of its items now")


class DiffPart(BaseModel):
    kind: Kind
    text: str


class FieldDiff(BaseModel):
    field: str
    parts: list[DiffPart]
    whole: bool = Field(description="The parts are whole values, and no passages of a text")


class ChangeRow(BaseModel):
    cursor: int
    change: ChangeKind
    url: str
    key: str
    stage: str
    task: str
    at: datetime
    reason: str
    diff: list[FieldDiff] = Field(description="Cut short; downloads have the items whole")


class ChangeRows(BaseModel):
    rows: list[ChangeRow]
    cursor: Cursor


class Point(BaseModel):
    at: datetime
    value: float | None = Field(description="It holds until the next point. Null: there was none")


class NumberHistory(BaseModel):
    field: str
    currency: str
    points: list[Point]


@router.get("")
def watches(
    crawl: Crawl, task: Annotated[str, Query(description="Only the watch of this task")] = ""
) -> list[WatchRow]:
    changes = Changes(crawl.backend.store)
    if not task:
        return [WatchRow.model_validate(one) for one in changes.watches()]
    found = changes.find(watch_of(crawl.backend, task, has_redis=True) or "")
    return [WatchRow.model_validate(found)] if found else []


@router.get("/{name}")
def watch(crawl: Crawl, name: str) -> WatchDetails:
    changes = Changes(crawl.backend.store)
    row = WatchRow.model_validate(changes.watch(name))
    return WatchDetails(**row.model_dump(), present=changes.count_present(name))


@router.post("/{name}/accept", status_code=204)
def accept_watch(crawl: Crawl, name: str) -> None:
    """Its next look records as gone what has been held back, if that is still not there."""
    crawl.client.accept_watch(name)


@router.delete("/{name}", status_code=204)
def remove_watch(crawl: Crawl, name: str) -> None:
    """With its changes."""
    crawl.client.remove_watch(name)


@router.get("/{name}/changes")
def changes(
    crawl: Crawl,
    name: str,
    kind: ChangeKind | None = None,
    look: Look = None,
    key: str | None = None,
    before: Before = None,
    limit: Limit = 50,
) -> ChangeRows:
    """Newest first."""
    found = Changes(crawl.backend.store).newest_first(
        name, before=before, limit=limit, kind=kind, look=look, key=key
    )
    return ChangeRows(rows=[_row(change) for change in found.rows], cursor=found.cursor)


@router.get("/{name}/numbers")
def numbers(crawl: Crawl, name: str, key: str) -> list[NumberHistory]:
    """The numbers and prices that differ within one item's last changes."""
    changes = Changes(crawl.backend.store)
    history = changes.newest_first(name, limit=MAX_SEARCH_LIMIT, key=key).rows
    return [
        NumberHistory(
            field=field, currency=currency, points=[Point(at=at, value=n) for at, n in points]
        )
        for field, currency, points in series_of(history[::-1])
    ]


@router.get(
    "/{name}/export",
    response_class=Response,
    responses={200: {"content": {one.media_type: {} for one in _FORMATS.values()}}},
)
def download_changes(
    crawl: Crawl,
    name: str,
    latest: Annotated[bool, Query(description="The present items, not the changes")] = False,
    since: Annotated[str | None, Query(description="A cursor, a time or an age")] = None,
    key: str | None = None,
    format: Literal[*_FORMATS] = "jsonl",  # type: ignore[valid-type]
    kind: ChangeKind | None = None,
    look: Look = None,
) -> Response:
    """What `streamspider export --changes` or `--latest` writes, streamed."""
    if latest and (kind or look):
        raise InputError("`kind` and `look` choose among changes: leave them out, or `latest`")

    def write(out: BinaryIO) -> int:
        if latest:
            return crawl.client.export(
                out, watch=name, latest=True, since=since, key=key, format=format
            )
        check_not_lost(crawl.backend, has_redis=True)
        reader = WatchReader(crawl.backend.store, name)
        found = reader.changes(since=since, key=key, task=look)
        chosen = (change for change in found if kind in (None, change.change))
        return export.write(
            out, export.Export("changes", chosen, examples=reader.examples()), format
        )

    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", f"{name}-{'latest' if latest else 'changes'}").strip("-")
    form = _FORMATS[format]
    return Download(write, f"{stem}.{form.endings[0]}", form.media_type, crawl.downloads)


def _row(change: Change) -> ChangeRow:
    diff = [
        FieldDiff(field=field, parts=[DiffPart(**part._asdict()) for part in parts], whole=whole)
        for field, parts, whole in diff_parts(change.before, change.after)
    ]
    names = ChangeRow.model_fields.keys() - {"diff"}
    return ChangeRow(**{name: getattr(change, name) for name in names}, diff=diff)
