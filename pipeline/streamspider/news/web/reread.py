"""Reads a site's articles again in the background, and tells how far that has come."""

from __future__ import annotations

import logging
import threading
from dataclasses import asdict
from typing import Literal
from weakref import WeakKeyDictionary

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from streamspider.control.backend import Backend
from streamspider.errors import StreamspiderError
from streamspider.news import sites
from streamspider.news.reread import Progress, reread
from streamspider.web.context import Context, Crawl

MOST_AT_ONCE = 2

router = APIRouter(prefix="/api", tags=["sites"])
_log = logging.getLogger(__name__)


class Rereading(BaseModel):
    state: Literal["running", "done", "failed"]
    version: int = Field(description="Of the rules by which it reads")
    total: int
    read: int
    changed: int
    no_body: int = Field(description="Left as they were, since their bodies were not kept")
    no_article: int = Field(description="Left as they were, since the rules find no article")
    split: int = Field(description="New articles, which had been taken for copies of others")
    summary: str


class _Run(threading.Thread):
    def __init__(self, backend: Backend, site: str, earlier: _Run | None) -> None:
        super().__init__(name="reread", daemon=True)
        self.version = sites.version_in_force(backend, site)
        self._rules = sites.rules_in_force(backend, site)
        self._backend, self._earlier = backend, earlier
        self._progress: Progress | None = None
        self._error = ""
        self._is_replaced = False

    def run(self) -> None:
        if self._earlier:  # or its older reading could be the last to be saved
            self._earlier._is_replaced = True
            self._earlier.join()
            self._earlier = None
        try:
            for progress in reread(self._backend.store, self._rules):
                self._progress = progress
                if self._is_replaced:
                    return
        except StreamspiderError as error:
            self._error = str(error)
        except Exception:
            _log.exception("reading %s again has failed", self._rules.name)
            self._error = "the server's log has the cause"

    def status(self) -> Rereading:
        is_running = self.is_alive()  # first: once it has ended, the rest is final
        summary = self._progress.summary if self._progress else ""
        if self._error:
            summary = f"Stopped: {self._error}. {summary}".strip()
        return Rereading(
            state="running" if is_running else "failed" if self._error else "done",
            version=self.version,
            summary=summary or "Counting the articles.",
            **asdict(self._progress or Progress()),
        )


_runs: WeakKeyDictionary[Context, dict[str, _Run]] = WeakKeyDictionary()
_starting = threading.Lock()


@router.post("/sites/{name}/reread", status_code=202)
def start_reread(crawl: Crawl, name: str) -> Rereading:
    """Reads its stored articles again by the rules in force. Nothing is fetched."""
    with _starting:
        runs = _runs.setdefault(crawl, {})
        running = {site: run for site, run in runs.items() if run.is_alive()}
        earlier = running.pop(name, None)
        run = _Run(crawl.backend, name, earlier)
        if earlier and earlier.version == run.version:
            return earlier.status()
        if len(running) >= MOST_AT_ONCE:
            busy = " and ".join(running)
            raise HTTPException(429, f"{busy} are being read again: try when one is done")
        run.start()
        runs[name] = run
    return run.status()


@router.get("/sites/{name}/reread")
def reread_progress(crawl: Crawl, name: str) -> Rereading | None:
    """Of the last reading that this server has started, if any."""
    run = _runs.get(crawl, {}).get(name)
    return run.status() if run else None
