"""Browsing, searching and downloading what is stored."""

from __future__ import annotations

import json
import re
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from streamspider.export.formats import FORMATS
from streamspider.store.results import MAX_SEARCH_LIMIT, Item, is_minor_field
from streamspider.web.context import Crawl
from streamspider.web.download import Download

_EXCERPT = 400
_FIELDS_SHOWN = 30
_MEDIA_TYPES = {
    name: "application/gzip" if one.compresses else one.media_type for name, one in FORMATS.items()
}

router = APIRouter(prefix="/api", tags=["results"])

Task = Annotated[str, Query(description="Only this task, or `site:NAME`, with all its rounds")]
Before = Annotated[int | None, Query(description="The `cursor` of the previous answer")]
Limit = Annotated[int, Query(ge=1, le=MAX_SEARCH_LIMIT)]
Cursor = Annotated[int | None, Field(description="Null at the end; else go on, even without rows")]


class RefusedRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    url: str
    reason: str


class PageRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    task: str
    url: str
    fetched_at: datetime
    status: int | None
    title: str | None
    error: str | None
    redirect_to: str | None
    verdict: str | None
    duplicate_of: str | None
    subrequests: int | None = Field(description="Null unless it was rendered")
    refused: list[RefusedRow] = Field(description="Subrequests that were not sent, or not answered")
    warning: str | None = Field(description="Why it may not be whole")


class Pages(BaseModel):
    rows: list[PageRow]
    cursor: Cursor


class ItemRow(BaseModel):
    task: str
    url: str
    fetched_at: datetime
    article_id: int | None
    fields: dict[str, str] = Field(description="As text, and cut short; downloads are whole")


class Items(BaseModel):
    rows: list[ItemRow]
    cursor: Cursor


@router.get("/pages")
def pages(
    crawl: Crawl,
    task: Task = "",
    text: str = "",
    failed: bool = False,
    before: Before = None,
    limit: Limit = 50,
) -> Pages:
    """Newest first, with `text` in the URL, the title or the error."""
    found = crawl.results.search_pages(task or None, text, failed, before, limit)
    return Pages(rows=[PageRow.model_validate(page) for page in found.rows], cursor=found.cursor)


@router.get("/items")
def items(
    crawl: Crawl, task: Task = "", text: str = "", before: Before = None, limit: Limit = 50
) -> Items:
    """Newest first, with `text` in the URL or a field."""
    found = crawl.results.search_items(task or None, text, before, limit)
    return Items(rows=[_row(item) for item in found.rows], cursor=found.cursor)


@router.get(
    "/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def download(
    crawl: Crawl,
    task: Task = "",
    items: bool = False,
    format: Literal[*FORMATS] = "jsonl",  # type: ignore[valid-type]
    bodies: bool = False,
    unique: Annotated[bool, Query(description="Leave out copies")] = False,
) -> Response:
    """What `streamspider export` writes, streamed. WARC is compressed."""
    if task and not crawl.results.search_pages(task, limit=1).rows:
        crawl.client.task(task)  # a task without results is fine; a mistyped id is not
    compress = FORMATS[format].compresses
    write = partial(
        crawl.client.export,
        task=task or None,
        items=items,
        format=format,
        bodies=bodies,
        compress=compress,
        unique=unique,
    )
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", f"{task or 'all'}-{'items' if items else 'pages'}")
    name = f"{stem.strip('-')}.{FORMATS[format].endings[0]}{'.gz' if compress else ''}"
    return Download(write, name, _MEDIA_TYPES[format], crawl.downloads)


def _row(item: Item) -> ItemRow:
    fields = {
        name: _excerpt(value)
        for name, value in islice(item.fields.items(), _FIELDS_SHOWN)
        if value is not None and not is_minor_field(item, name)
    }
    return ItemRow(
        task=item.task, url=item.url, fetched_at=item.at, article_id=item.article_id, fields=fields
    )


def _excerpt(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _EXCERPT else text[:_EXCERPT] + "…"
