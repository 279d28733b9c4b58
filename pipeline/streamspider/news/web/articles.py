"""One stored article, whole."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from streamspider.errors import UnknownNameError
from streamspider.news.store.articles import article_by_id
from streamspider.web.context import Crawl

router = APIRouter(prefix="/api", tags=["results"])


class StoredArticle(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    url: str
    title: str
    text: str
    published: datetime | None
    source: str | None
    author: str | None
    language: str | None
    site: str
    extra: dict[str, Any]
    markdown: str
    paywalled: bool | None
    duplicate_of: str | None


@router.get("/articles/{id}")
def article(crawl: Crawl, id: int) -> StoredArticle:
    if (found := article_by_id(crawl.backend.store, id)) is None:
        raise UnknownNameError(f"there is no article {id}: it may have been pruned")
    return StoredArticle.model_validate(found)
