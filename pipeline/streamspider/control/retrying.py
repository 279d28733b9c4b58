"""A task's failures as a new task, which goes on from them without fetching the rest again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from streamspider.errors import InputError
from streamspider.frontier import items as item_codec
from streamspider.frontier.items import Inheritance, Item
from streamspider.model import TaskStatus
from streamspider.settings import TaskOptions
from streamspider.store.results import Results

_PAGES_PER_ITEM = 400


def retry_of(
    results: Results, task: TaskStatus, options: TaskOptions
) -> tuple[Iterator[Item], TaskOptions]:
    failures = (item_codec.decode(text.encode()) for text in results.failed_entries(task.id))
    first = next(failures, None)
    if first is None:
        raise InputError(f"task {task.id} has no failed URL to retry")
    earlier = (*options.retry_of, task.id)
    options = replace(options, retry_of=earlier)
    if options.max_pages:
        options = replace(options, max_pages=max(options.max_pages - task.fetched, task.failed, 1))
    return chain(_inheritance(results, earlier), [first], failures), options


def _inheritance(results: Results, tasks: tuple[str, ...]) -> Iterator[Inheritance]:
    for task in tasks:
        pages = results.pages(task)
        while some := list(islice(pages, _PAGES_PER_ITEM)):
            yield Inheritance(
                seen=tuple(page.key for page in some if not page.error),
                scope_urls=tuple(
                    page.url for page in some if not page.depth and page.url.startswith("http")
                ),
            )
