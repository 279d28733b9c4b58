"""How the crawl is doing: the whole, its rates, its domains, and one URL."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel

from streamspider.control.status import Status as CrawlStatus
from streamspider.control.status import domain_statuses, domains_after
from streamspider.control.why import Answer
from streamspider.model import DomainStatus
from streamspider.parse.urls import domain_of, seed_url
from streamspider.web.context import Crawl
from streamspider.web.rates import Rate

router = APIRouter(prefix="/api", tags=["status"])


@dataclass(frozen=True, kw_only=True)
class Status(CrawlStatus):
    has_token: bool


class Domains(BaseModel):
    domains: Sequence[DomainStatus]
    more: bool
    more_with_work: int  # past a few thousand, a close guess


@router.get("/status")
def status(
    crawl: Crawl,
    request: Request,
    finished: Annotated[int, Query(ge=0, le=1000)] = 50,
    domains: Annotated[int, Query(ge=0, le=1000)] = 50,
    unfinished: Annotated[int | None, Query(ge=0, description="By default, all")] = None,
) -> Status:
    """The first `unfinished` tasks, the last `finished` ones, and the first `domains`."""
    found = crawl.client.status(finished=finished, domains=domains, unfinished=unfinished)
    return Status(**vars(found), has_token=request.app.state.login.required)


@router.get("/rates")
def rates(crawl: Crawl) -> list[Rate]:
    """Pages and errors per second over the last ten minutes, each a mean of five seconds."""
    return crawl.rates.recent()


@router.get("/domains")
def domains(
    crawl: Crawl,
    name: Annotated[str, Query(description="Only the top domain of this host or URL")] = "",
    offset: Annotated[int, Query(ge=0, le=10**7)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Domains:
    """Domains in trouble first, then those being fetched, those due next, and paused ones."""
    name = name.strip() and domain_of(seed_url(name))
    found = domain_statuses(crawl.backend, limit + 1, offset, name)
    more = len(found) > limit
    others = domains_after(crawl.backend, offset + limit) if more else 0
    return Domains(domains=found[:limit], more=more, more_with_work=others)


@router.get("/why")
def why(crawl: Crawl, url: str) -> list[Answer]:
    """What became of one URL, in each task that has dealt with it."""
    return crawl.client.why(url)
