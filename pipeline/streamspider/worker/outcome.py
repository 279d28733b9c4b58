"""What becomes of one leased entry: a stored page, a stored failure, a redirect or a later try."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from streamspider.frontier.domains import entries
from streamspider.frontier.messages import Lease, Push, Settled
from streamspider.model import (
    DEFAULT_TASK,
    Entry,
    Failure,
    HttpResponse,
    Page,
    Parsed,
    Record,
    Request,
)
from streamspider.parse.robots import Robots
from streamspider.parse.urls import without_credentials
from streamspider.policy import scope
from streamspider.policy.redirects import MAX_REDIRECTS, redirected
from streamspider.policy.retries import DISALLOWED
from streamspider.worker import admission
from streamspider.worker.context import TaskContext
from streamspider.worker.report import Found, Hop, Report

_SLICE = 500
_MAX_ERROR = 20_000


def describe(error: BaseException) -> str:
    """The cause on the first line, by which failures are grouped, and then the traceback."""
    cause = traceback.format_exception_only(error)[-1].strip().partition("\n")[0][:300]
    return f"{cause}\n{''.join(traceback.format_exception(error))[-_MAX_ERROR:]}"


def _chain_name(request: Request) -> str:
    return request.url if request.method == "GET" else f"{request.method} {request.url}"


class Outcome:
    """Each public method settles the entry, and writes that into the report."""

    def __init__(
        self, report: Report, lease: Lease, task: TaskContext, index: int, entry: Entry
    ) -> None:
        self._report, self._lease, self._task = report, lease, task
        self._index, self._entry = index, entry
        self._stage = task.stage_of(entry.request)

    def fetched(self, reply: HttpResponse, harvest: Parsed, robots: Robots | None) -> None:
        items = len(harvest.items) + (harvest.article is not None)
        counts = {f"count:{name}": amount for name, amount in harvest.counts.items()}
        counts["fetched"] = 1
        if items:
            counts["items"] = items
        page = self._page(reply, title=harvest.title)
        self._store(Record(page, harvest.items, harvest.article, harvest.memo), counts)
        limit = self._task.options.max_depth
        if limit is None or self._entry.depth < limit:
            self._note_links(harvest, robots)

    def failed(self, error: str, result: HttpResponse | Failure | None = None) -> None:
        if self._entry.robots_for:
            return self.done()
        again = entries.encode(Entry(self._entry.request, self._entry.depth, seed=self._entry.seed))
        self._store(Record(self._page(result, error=error, entry=again)), {"failed": 1})
        return None

    def disallowed(self) -> None:
        """A seed fails. A link is only skipped: crawls meet such links all the time."""
        if self._entry.seed:
            self.failed(DISALLOWED)
        else:
            self._store(Record(self._page(None, error=DISALLOWED)), {"skipped": 1})

    def redirected(self, reply: HttpResponse, target: str, status: int) -> None:
        entry, task = self._entry, self._task
        request = redirected(entry.request, status, target)
        chain = (*entry.chain, _chain_name(entry.request))
        if chain.count(_chain_name(request)) > 2:
            return self.failed("redirect loop", reply)
        if len(chain) > MAX_REDIRECTS:
            return self.failed(f"more than {MAX_REDIRECTS} redirects", reply)
        page = self._page(reply, redirect_to=without_credentials(target))
        settled = self._store(Record(page), {"fetched": 1, "redirects": 1})
        # A bounce, as for a cookie, and a push by hand go on even to a URL that is seen.
        force = _chain_name(request) in chain or (entry.seed and task.id == DEFAULT_TASK)
        hop = Entry(request, entry.depth, seed=entry.seed, chain=chain)
        push = admission.push_once(hop, task, force)
        if entry.seed:
            push["marks"] = scope.redirect_marks(target, task.options.scope)
            settled["pushes"] = [push]
        else:
            self._report.hops.append(Hop(self._lease, task, target, push, settled))
        return None

    def later(self, seconds: float, attempt: bool = False) -> None:
        entry = replace(self._entry, attempts=self._entry.attempts + attempt)
        push = admission.push(entry, self._task)
        push["wait"] = round(seconds * 1000)
        self.done([push])

    def done(self, pushes: list[Push] | None = None) -> None:
        """Nothing is stored or counted."""
        self._settle({})["pushes"] = pushes or []

    def _settle(self, counts: Mapping[str, int]) -> Settled:
        settled: Settled = {"index": self._index, "stage": self._stage, "counts": counts}
        self._report.settled.append(settled)
        return settled

    def _store(self, record: Record, counts: dict[str, int]) -> Settled:
        entry = self._entry
        if entry.chain and _chain_name(entry.request) in entry.chain:
            # This row replaces the redirect that was stored for the same request.
            for name in ("fetched", "redirects"):
                counts[name] = counts.get(name, 0) - 1
        else:
            counts[f"crawled:{self._stage}"] = 1
        settled = self._settle(counts)
        if record.page.redirect_to is None:
            settled["log"] = str(record.page.key)
        self._report.records.append((record, settled))
        return settled

    def _page(self, result: HttpResponse | Failure | None, **fields: Any) -> Page:
        entry, request = self._entry, self._entry.request
        if isinstance(result, HttpResponse):
            fields["status"] = result.status
            fields["content_type"] = result.header("content-type") or None
            if not self._task.options.no_body and not result.withheld:
                fields["headers"], fields["body"] = result.headers, result.raw
                fields["body_coding"] = result.content_encoding
        return Page(
            self._task.id,
            entries.request_key(request),
            without_credentials(request.url),
            datetime.now(UTC),
            stage=self._stage,
            depth=entry.depth,
            attempts=entry.attempts + (result is not None),
            seconds=result.seconds if result else 0.0,
            method=request.method,
            meta=request.meta,
            **fields,
        )

    def _note_links(self, harvest: Parsed, robots: Robots | None) -> None:
        found, source = self._report.found, (self._lease, self._task, self._entry, robots)
        for start in range(0, len(harvest.requests), _SLICE):
            found.append(Found(*source, requests=harvest.requests[start : start + _SLICE]))
        memory = self._task.links.for_lease(self._lease)
        for links, high in (harvest.high_links, True), (harvest.low_links, False):
            urls = memory.fresh(links)
            for start in range(0, len(urls), _SLICE):
                found.append(Found(*source, urls[start : start + _SLICE], high))
