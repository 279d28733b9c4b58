"""A task's failures as a new task, which goes on from them without fetching the rest again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.credentials import as_typed, restored, without_webhook
from streamspider.errors import InputError
from streamspider.frontier import Inheritance, Submitted, decode_seed
from streamspider.model import Entry, Page, TaskStatus
from streamspider.parse.urls import host_of
from streamspider.spiders.code import SpiderCode
from streamspider.store.results import Results
from streamspider.store.watches.known import KnownPages
from streamspider.submission import Submission

_PAGES_PER_SEED = 400


def retry_submission(
    backend: Backend, task: TaskStatus, new_id: str, given: TaskOptions, no_webhook: bool
) -> Submission:
    """`given` has headers, arguments or a webhook that take the place of the task's."""
    frontier = backend.frontier
    seeds, options = retry_of(Results(backend.store), task, backend.task_options(task.id))
    if options.watch:  # its unchanged pages are in no task's results
        known = KnownPages(backend.store.database)
        unchanged = (known.to_inherit(options.watch, look) for look in options.retry_of)
        seeds = chain(*(_inheritances(pages, {}) for pages in unchanged), seeds)
    # What is left of the budget of pages holds, also if the spider has set that budget.
    options = replace(options.without_declared(), max_pages=options.max_pages)
    options = restored(options, TaskOptions(**frontier.kept_options.get(task.id) or {}), given)
    if no_webhook:
        options = without_webhook(options)
    if options.withheld:
        raise InputError(
            f"task {task.id} had secrets that are no longer kept: give `retry` "
            f"{' '.join(map(as_typed, options.withheld))} again, or an empty value to go without"
        )
    code = _code_of(backend, task.id, options.code) if options.code else None
    options = replace(options, kept_code="")
    return Submission(new_id, seeds, options, task.queue, direct=task.queue is None, code=code)


def _code_of(backend: Backend, task: str, digest: str) -> SpiderCode:
    """Redis first: the code leaves it only after it is in SQL."""
    text = backend.frontier.code.get(digest)
    text = text or (backend.store.task_options(task) or {}).get("kept_code")
    if not text:
        raise InputError(f"the spider's file of task {task} is no longer kept: submit it again")
    return SpiderCode.from_text(text)


def retry_of(
    results: Results, task: TaskStatus, options: TaskOptions
) -> tuple[Iterator[Submitted], TaskOptions]:
    failures = (decode_seed(text.encode()) for text in results.failed_entries(task.id))
    first = next(failures, None)
    if first is None:
        raise InputError(f"task {task.id} has no failed URL to retry")
    earlier = (*options.retry_of, task.id)
    options = replace(options, retry_of=earlier)
    if options.max_pages:
        options = replace(options, max_pages=max(options.max_pages - task.fetched, task.failed, 1))
    return _seeds(results, earlier, chain([first], failures)), options


def _seeds(
    results: Results, tasks: tuple[str, ...], failures: Iterator[Submitted]
) -> Iterator[Submitted]:
    # Where a seed's redirects left its host: target to source. Such a target is no seed of the
    # retry either, or it would widen the scope and be sent the task's credentials.
    led_away: dict[str, str] = {}
    for task in tasks:
        yield from _inheritances(results.pages(task), led_away)
    for failure in failures:
        if isinstance(failure, Entry) and failure.seed and failure.request.url in led_away:
            failure = replace(failure, chain=(led_away[failure.request.url],))
        yield failure


def _inheritances(pages: Iterator[Page], led_away: dict[str, str]) -> Iterator[Inheritance]:
    while some := list(islice(pages, _PAGES_PER_SEED)):
        yield _inheritance(some, led_away)


def _inheritance(pages: list[Page], led_away: dict[str, str]) -> Inheritance:
    seeds: list[str] = []
    targets: list[str] = []
    for page in pages:
        if page.depth or not page.url.startswith("http"):
            continue
        away = page.url in led_away
        (targets if away else seeds).append(page.url)
        if page.redirect_to and (away or host_of(page.redirect_to) != host_of(page.url)):
            led_away[page.redirect_to] = page.url
    seen = tuple(page.key for page in pages if not page.error)
    return Inheritance(seen, tuple(seeds), tuple(targets))
