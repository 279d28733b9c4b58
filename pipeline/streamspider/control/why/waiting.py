"""Answers for the tasks that have yet to fetch a URL."""

from __future__ import annotations

import math
from collections.abc import Sequence

from streamspider.control.backend import Backend
from streamspider.control.status import domain_statuses
from streamspider.control.why.answer import MOST_OF_A_KIND, Answer, referrer_url
from streamspider.frontier import Holder, Waiting
from streamspider.model import DomainStatus, Page, Request
from streamspider.parse.urls import domain_of

PUSHED = "it was pushed, and no worker has taken it yet"
_BEFORE_THE_START = {"queued": "its task waits in its queue", "paused": "its task is paused"}


def waiting_answers(
    backend: Backend, url: str, holders: Sequence[Holder], pages: Sequence[Page]
) -> list[Answer]:
    live = [one for one in holders if not one.ending]
    places = [(one, one.waiting[0]) for one in live if one.waiting]
    # A page is stored before its lease ends.
    stored = {(page.task, page.method) for page in pages}
    places = [
        (one, waiting)
        for one, waiting in places
        if not (waiting.place == "lease" and (one.task, _method(waiting)) in stored)
    ]
    unsearched = [one for one in live if not (one.is_searched or one.waiting)][:MOST_OF_A_KIND]
    places += (
        (one, Waiting("list", None)) for one in unsearched if _is_due(backend, url, one, pages)
    )
    if not places:
        return []
    domain = domain_statuses(backend, 1, name=domain_of(url))[0]
    return [
        Answer(
            "queued",
            _explained(backend, holder, waiting, domain),
            holder.task,
            referrer_url(backend, holder.task, waiting.referrer),
        )
        for holder, waiting in places[-MOST_OF_A_KIND:]
    ]


def _method(waiting: Waiting) -> str:
    return waiting.entry.request.method if waiting.entry else "GET"


def _is_due(backend: Backend, url: str, holder: Holder, pages: Sequence[Page]) -> bool:
    """Whether the task has admitted a plain request for the URL, and has no result of it."""
    # A retry has seen all that the tasks before it fetched, without having queued it.
    earlier = holder.options.get("retry_of", ())
    if any(one.task == holder.task or (one.task in earlier and not one.error) for one in pages):
        return False
    task = backend.frontier.tasks.get(holder.task)
    stages = ["", *(stage.name for stage in task.stages[1:])] if task else []
    return any(backend.frontier.lists.is_seen(holder.task, Request(url, one)) for one in stages)


def _explained(backend: Backend, holder: Holder, waiting: Waiting, domain: DomainStatus) -> str:
    if waiting.place == "seeds":
        return _BEFORE_THE_START.get(holder.state, "no job has started its task yet")
    if waiting.place == "pushed":
        return PUSHED
    is_paused, entry = holder.state == "paused", waiting.entry
    method = "" if _method(waiting) == "GET" else f"as {_method(waiting)}; "
    if entry and entry.last_error:
        number = entry.earlier_attempts + entry.attempts + 1
        when = "waits, as its task is paused" if is_paused else _next(backend, waiting, domain)
        return f"{method}its last try failed: {entry.last_error}; try {number} {when}"
    reason = "its task is paused" if is_paused else domain.reason
    return f"{method}{domain.name} has {domain.high:,} high and {domain.low:,} low: {reason}"


def _next(backend: Backend, waiting: Waiting, domain: DomainStatus) -> str:
    if not backend.frontier.overview.workers():
        return "waits, as no worker is running"
    if waiting.place == "lease":
        return "is under way"
    now = backend.frontier.now()
    times = (one.timestamp() - now for one in (waiting.due, domain.next_request_at) if one)
    if waiting.due and (seconds := max(times)) > 0:
        wait = f"{seconds / 60:.0f} min" if seconds >= 120 else f"{math.ceil(seconds)} s"
        return f"is due in {wait}"
    return f"waits for its turn: {domain.reason}"
