"""The outcomes that a leased entry can have, each with the row that is stored for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

from streamspider.frontier import encode_seed, request_key
from streamspider.health import RAISED, failure_counts
from streamspider.model import Entry, Failure, HttpResponse, NewEntry, Outcome, Page, Parsed, Record
from streamspider.parse.urls import without_credentials
from streamspider.policy.decisions import Decision, with_error
from streamspider.policy.no_item import why_no_item
from streamspider.policy.redirects import begun_again, is_return
from streamspider.worker.context import TaskContext


class Outcomes:
    def __init__(self, task: TaskContext, number: int, entry: Entry) -> None:
        self._task, self.number, self._entry = task, number, entry
        self._stage = task.stage_of(entry.request)

    def fetched(self, response: HttpResponse | None, parsed: Parsed) -> Outcome:
        verdict = parsed.verdict and parsed.verdict.kind
        items, no_item = len(parsed.all_items), None
        if not items and self._task.options.spider != "pages":  # which keeps only pages
            no_item = why_no_item(parsed, response, self._stage)
        page = self._page(
            response, parsed.keeps_body, title=parsed.title, verdict=verdict, no_item=no_item
        )
        counts = self._task.evidence.counts_of(parsed)
        return self._stored("fetched", parsed.record(page), items=items, counts=counts)

    def unless_notice(
        self, fetched: Outcome, response: HttpResponse, decision: Decision
    ) -> Outcome:
        """Only the store can tell whether a short text is a notice, so both are prepared."""
        failed, record = self.failed(decision.reason, response, "notice"), fetched.record
        assert failed.record and record and record.likeness
        counted = {"stage": self._stage, "items": fetched.items, "counts": fetched.counts}
        likeness = record.likeness._replace(
            as_notice=failed.record.page, counted={**counted, "wait": decision.seconds}
        )
        instead = (
            self.later(decision.seconds, decision.reason) if decision.action == "retry" else failed
        )
        return fetched._replace(record=replace(record, likeness=likeness), as_notice=instead)

    def redirected(
        self, response: HttpResponse, target: str, follow_ups: Sequence[NewEntry]
    ) -> Outcome:
        page = self._page(response, redirect_to=without_credentials(target))
        return self._stored("redirected", Record(page), follow_ups=follow_ups)

    def failed(
        self, error: str, result: HttpResponse | Failure | None = None, verdict: str | None = None
    ) -> Outcome:
        entry = self._entry
        if entry.robots_for:  # no page of the task
            return self.replaced_by()
        again = Entry(
            begun_again(entry).request, entry.depth, seed=entry.seed, referrer=entry.referrer
        )
        page = self._page(result, error=error, entry=encode_seed(again), verdict=verdict)
        return self._stored("failed", Record(page), counts=failure_counts(verdict))

    def skipped(self, reason: str) -> Outcome:
        return self._stored("skipped", Record(self._page(None, error=reason)))

    def later(self, seconds: float, error: str | None = None) -> Outcome:
        """With an `error`, this has been an attempt."""
        entry = self._entry
        if error is not None:
            entry = with_error(replace(entry, attempts=entry.attempts + 1), error)
        return self.replaced_by(NewEntry(entry, self._stage, even_if_seen=True, wait=seconds))

    def begun_again(self, first: Entry, wait: float | None) -> Outcome:
        """Without a wait, it is its domain's next request."""
        # Other requests may be led to the same wrong page, and must not be taken for repeats.
        unstored = first.request != self._entry.request and not self._is_stored_as_redirect
        forgets = request_key(self._entry.request) if unstored else None
        return self.replaced_by(NewEntry(first, self._stage, True, wait=wait, forgets=forgets))

    def of(self, entry: Entry) -> Outcomes:
        """Those of another entry of the same chain."""
        return Outcomes(self._task, self.number, entry)

    def replaced_by(self, *follow_ups: NewEntry) -> Outcome:
        return Outcome(self.number, self._stage, follow_ups=follow_ups)

    @property
    def _is_stored_as_redirect(self) -> bool:
        return self._entry.was_redirect or is_return(self._entry)

    def _stored(
        self,
        result: Literal["fetched", "redirected", "failed", "skipped"],
        record: Record,
        **more: Any,
    ) -> Outcome:
        return Outcome(
            self.number,
            self._stage,
            result,
            record,
            record.page.key,
            replaces_redirect=self._is_stored_as_redirect,
            **more,
        )

    def _page(
        self, result: HttpResponse | Failure | None, keeps_body: bool | None = None, **fields: Any
    ) -> Page:
        entry, request = self._entry, self._entry.request
        if isinstance(result, HttpResponse):
            fields["status"] = result.status
            fields["content_type"] = result.header("content-type") or None
            if drawn := result.rendered:
                fields["subrequests"], fields["refused"] = drawn.subrequests, drawn.refused
                fields["warning"] = drawn.warning or None
            keeps_body = not self._task.options.no_body if keeps_body is None else keeps_body
            if keeps_body and not result.withheld:
                fields["headers"], fields["body"] = result.headers, result.raw
                fields["body_coding"] = result.content_encoding
        return Page(
            self._task.id,
            request_key(request),
            without_credentials(request.url),
            datetime.now(UTC),
            stage=self._stage,
            depth=entry.depth,
            attempts=entry.earlier_attempts + entry.attempts + (result is not None),
            seconds=result.seconds if result else 0.0,
            method=request.method,
            meta=request.meta,
            referrer_key=entry.referrer,
            **fields,
        )


def with_items(outcome: Outcome, parsed: Parsed) -> Outcome:
    """With what a spider has made of a failure, or of a redirect that it refuses."""
    record = outcome.record and replace(
        outcome.record, items=parsed.items, items_from=parsed.items_from
    )
    counts = {**outcome.counts, **parsed.counts}
    return outcome._replace(record=record, items=len(parsed.items), counts=counts)


def with_raise_counted(outcome: Outcome) -> Outcome:
    """For a page on which its stage has raised an exception."""
    if outcome.result != "failed":
        return outcome
    return outcome._replace(counts={**outcome.counts, RAISED + outcome.stage: 1})
