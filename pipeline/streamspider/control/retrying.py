"""A task's failures as a new task, which goes on from them without fetching the rest again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.frontier.tasks import seed_codec as item_codec
from streamspider.frontier.tasks.seed_codec import Inheritance, Item
from streamspider.model import Entry, Page, TaskStatus
from streamspider.parse.urls import host_of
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
    return _items(results, earlier, chain([first], failures)), options


def _items(results: Results, tasks: tuple[str, ...], failures: Iterator[Item]) -> Iterator[Item]:
    # Where a seed's redirects left its host: target to source. Such a target is no seed of the
    # retry either, or it would widen the scope and be sent the task's credentials.
    led_away: dict[str, str] = {}
    for task in tasks:
        pages = results.pages(task)
        while some := list(islice(pages, _PAGES_PER_ITEM)):
            yield _inheritance(some, led_away)
    for item in failures:
        if isinstance(item, Entry) and item.seed and item.request.url in led_away:
            item = replace(item, chain=(led_away[item.request.url],))
        yield item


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
