"""Browsing, searching and downloading what is stored."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from streamspider.control.selection import check_not_lost
from streamspider.errors import InputError, RedisUnavailableError, UnknownNameError
from streamspider.export.export import export
from streamspider.export.formats import FORMATS
from streamspider.plugins import PLUGINS
from streamspider.store.results import MAX_SEARCH_LIMIT, Item, is_minor_field
from streamspider.web.context import Context, Crawl
from streamspider.web.download import Download

_EXCERPT = 400
_FIELDS_SHOWN = 30
_MEDIA_TYPES = {
    name: "application/gzip" if one.compresses else one.media_type for name, one in FORMATS.items()
}

router = APIRouter(prefix="/api", tags=["results"])

Task = Annotated[str, Query(description="Only this task, or `site:NAME`, with all its rounds")]
Text = Annotated[str, Query(description='All these words, in any order; or "a phrase"')]
Unique = Annotated[bool, Query(description="Leave out copies")]
Before = Annotated[int | None, Query(description="The `cursor` of the previous answer")]
Limit = Annotated[int, Query(ge=1, le=MAX_SEARCH_LIMIT)]
Cursor = Annotated[int | None, Field(description="Null at the end; else go on, even without rows")]
Doubt = Annotated[str | None, Field(description="Why there are no rows, if `task` is unknown")]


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
    referrer: str | None = Field(description="The page that first linked to it")


class Pages(BaseModel):
    rows: list[PageRow]
    cursor: Cursor
    warning: Doubt


class ItemRow(BaseModel):
    task: str
    url: str
    fetched_at: datetime
    article_id: int | None
    fields: dict[str, str] = Field(description="As text, and cut short; downloads are whole")
    more_fields: int = Field(description="How many fields are left out")


class Items(BaseModel):
    rows: list[ItemRow]
    cursor: Cursor
    warning: Doubt


@router.get("/pages")
def pages(
    crawl: Crawl,
    task: Task = "",
    text: Text = "",
    failed: bool = False,
    unique: Unique = False,
    before: Before = None,
    limit: Limit = 50,
) -> Pages:
    """Newest first, with the words of `text` in the URL, the title or the error."""
    found = crawl.results.search_pages(task or None, text, failed, before, limit, unique)
    rows = [PageRow.model_validate(page) for page in found.rows]
    return Pages(rows=rows, cursor=found.cursor, warning=None if rows else _doubt(crawl, task))


@router.get("/items")
def items(
    crawl: Crawl,
    task: Task = "",
    text: Text = "",
    unique: Unique = False,
    before: Before = None,
    limit: Limit = 50,
) -> Items:
    """Newest first, with the words of `text` in the URL or the fields."""
    found = crawl.results.search_items(task or None, text, before, limit, unique)
    rows = [_row(item) for item in found.rows]
    return Items(rows=rows, cursor=found.cursor, warning=None if rows else _doubt(crawl, task))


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
    unique: Unique = False,
    text: Text = "",
    failed: bool = False,
) -> Response:
    """What `streamspider export` writes, streamed. WARC is compressed.

    `text` and `failed` choose the rows that a search with them finds.
    """
    if items and failed:
        raise InputError("only pages fail: leave out `items` or `failed`")
    check_not_lost(crawl.backend, has_redis=True)
    _check_task(crawl, task)
    compress = FORMATS[format].compresses
    write = partial(
        export,
        crawl.backend.store,
        task=task or None,
        items=items,
        format=format,
        bodies=bodies,
        compress=compress,
        unique=unique,
        text=text,
        failed_only=failed,
    )
    kind = "items" if items else "failed-pages" if failed else "pages"
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", f"{task or 'all'}-{kind}{'-found' if text else ''}")
    name = f"{stem.strip('-')}.{FORMATS[format].endings[0]}{'.gz' if compress else ''}"
    return Download(write, name, _MEDIA_TYPES[format], crawl.downloads)


@router.get("/export/ready", status_code=204)
def check_download(crawl: Crawl) -> None:
    """Status 429 if a download would be refused now, since too many are under way."""
    with crawl.downloads.take(object()):
        pass


def _check_task(crawl: Context, task: str) -> None:
    """A task without results is fine; a mistyped id is not."""
    if not task or _is_known(crawl, task):
        return
    meant = (prefix + task for prefix in _id_prefixes() if _is_known(crawl, prefix + task))
    hint = next((f"did you mean {id!r}?" for id in meant), "see Tasks or Sites for the names")
    raise UnknownNameError(f"there is no task {task!r}: {hint}")


def _id_prefixes() -> list[str]:
    return [plugin.id_prefix for plugin in PLUGINS.values() if plugin.id_prefix]


def _is_known(crawl: Context, task: str) -> bool:
    with suppress(UnknownNameError):
        return bool(crawl.results.search_pages(task, limit=1).rows or crawl.client.task(task))
    return False


def _doubt(crawl: Context, task: str) -> str | None:
    """Why an empty answer may mislead. Results are still searched while Redis is down."""
    try:
        _check_task(crawl, task)
    except (UnknownNameError, InputError) as error:
        return str(error)
    except RedisUnavailableError:
        return f"nothing of {task!r} is stored, and Redis is down, so the name is not checked"
    return None


def _row(item: Item) -> ItemRow:
    names = [
        name
        for name, value in item.fields.items()
        if value is not None and not is_minor_field(item, name)
    ]
    return ItemRow(
        task=item.task,
        url=item.url,
        fetched_at=item.at,
        article_id=item.article_id,
        fields={name: _excerpt(item.fields[name]) for name in names[:_FIELDS_SHOWN]},
        more_fields=len(names[_FIELDS_SHOWN:]),
    )


def _excerpt(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _EXCERPT else text[:_EXCERPT] + "…"
