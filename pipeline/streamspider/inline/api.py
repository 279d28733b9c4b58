"""`streamspider.crawl`. All that can be checked without a job is checked at the call."""

from __future__ import annotations

import inspect
import os
from argparse import Namespace
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from streamspider.cli.inputs import private_hosts
from streamspider.cli.job import need_browser, with_handler, worker_options
from streamspider.client import as_seed
from streamspider.config.declare import check_names
from streamspider.config.settings import Location, TaskOptions, WorkerOptions
from streamspider.control.backend import Backend
from streamspider.errors import InputError
from streamspider.frontier import encode_seed
from streamspider.inline.background import BackgroundRun
from streamspider.inline.results import CrawlResults
from streamspider.model import Seed
from streamspider.runner.task import Plan
from streamspider.spiders.api import Spider, config_of_running_file
from streamspider.spiders.handler import Handler
from streamspider.submission import Submission, checked_seeds

_SEPARATORS = {"headers": ": ", "arguments": "="}


def crawl(
    urls: str | Seed | Iterable[str | Seed] | None = None,
    spider: Spider | type | str | PathLike[str] = "pages",
    *,
    data: str | PathLike[str] | None = None,
    redis: str | None = None,
    store: str | None = None,
    resume: bool = False,
    **options: Any,
) -> CrawlResults:
    """Crawls on a local Flink job while you loop over the results. Leaving the loop stops it.

    `spider` is a `Spider`, a `scrapy.Spider` class, a built-in spider's name or a file. The loop
    gets each `Item` that it keeps, or each `Page` if it is "pages". `options` are those of a task
    and of workers, as in `max_depth=2, workers=4`.

    Nothing is kept after the loop unless `data` or `store` says where. With `resume`, an
    unfinished crawl of the same URLs there goes on.
    """
    if config_of_running_file.get(None) is not None:
        raise InputError(
            "a spider's file cannot start a crawl while it is loaded: "
            'put the call under `if __name__ == "__main__":`'
        )
    task_values, worker_values = _sorted_out(options)
    worker = worker_options(Namespace(**worker_values))
    task, sources, handler = _with_spider(spider, task_values, worker)
    need_browser(task.with_declared(handler.options if handler else {}).render, worker)
    seeds = _seeds(urls, task, starts_itself=bool(handler and handler.starts_itself))
    hosts = private_hosts((seed.url for seed in seeds), handler.hosts if handler else ())
    task = replace(task, private_hosts=hosts)
    place = _place(Namespace(data=data, redis=redis, store=store))
    run = BackgroundRun(Plan(seeds, task, resume=resume), worker, sources, place)
    if resume and not run.is_resumable:
        raise InputError("there is nothing to resume from: give data=, or redis= and store=")
    return CrawlResults(run, inspect.stack(0)[1])


def _sorted_out(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the task, and those of the workers."""
    of_task, of_workers = TaskOptions.public_names(), WorkerOptions.public_names()
    check_names(options, [*of_task, *of_workers, *Location.public_names(), "resume"])
    values = {name: value for name, value in options.items() if value is not None}
    for name, separator in _SEPARATORS.items():
        if isinstance(pairs := values.get(name), Mapping):
            values[name] = [f"{key}{separator}{_as_text(name, key, pairs[key])}" for key in pairs]
    return (
        {name: values[name] for name in of_task if name in values},
        {name: values[name] for name in of_workers if name in values},
    )


def _as_text(option: str, key: object, value: object) -> str:
    """None, as from a variable that is not set, must not be sent as "None"."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | PathLike):
        raise InputError(f"{option}[{key!r}] must be text or a number, not {type(value).__name__}")
    return str(value)


def _with_spider(
    spider: object, values: Mapping[str, Any], worker: WorkerOptions
) -> tuple[TaskOptions, dict[str, str], Handler | None]:
    if isinstance(spider, str | PathLike):
        return with_handler(TaskOptions.from_user({**values, "spider": spider}), worker)
    from streamspider.inline import packing

    if not (isinstance(spider, Spider) or packing.is_scrapy_class(spider)):
        raise InputError(
            "spider= takes a Spider, a subclass of scrapy.Spider, a built-in spider's name or a"
            f" file, not {spider!r:.100}"
        )
    with packing.stand_in(spider) as file:
        given = TaskOptions.from_user({**values, "spider": file})
        task, sources, handler = with_handler(given, worker)
    return task, sources | {file.name: packing.source_of(spider)}, handler


def _seeds(urls: object, task: TaskOptions, starts_itself: bool) -> list[Seed]:
    urls = () if urls is None else urls
    given = urls if isinstance(urls, Iterable) and not isinstance(urls, str | bytes) else [urls]
    checked = checked_seeds(
        Submission("", map(as_seed, given), task, needs_seeds=not starts_itself)
    )
    seeds = [seed for seed in checked if isinstance(seed, Seed) and encode_seed(seed)]
    if not seeds:
        raise InputError("there is nothing to crawl: give at least one URL")
    return seeds


def _place(given: Namespace) -> dict[str, str]:
    """What is set of the `Location`. Paths are made absolute, as the loop may change folders."""
    from streamspider.store.engines import anchored

    location = Location.from_flags(given)
    with Backend(location) as backend:  # a wrong URL is refused now; nothing is connected to
        _ = location.redis and backend.frontier, location.store and backend.store
    place = {
        "data": os.fspath(location.folder) if "data" in Location.given(given) else "",
        "redis": location.redis,
        "store": location.store and anchored(location.store),
    }
    return {name: value for name, value in place.items() if value}
