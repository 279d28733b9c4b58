"""Checks a task and hands it to the frontier. Every way of submitting comes through here."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from streamspider.config.declare import is_text, text
from streamspider.config.schedule import parse_schedule
from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.model import DEFAULT_QUEUE, DEFAULT_TASK, Seed
from streamspider.parse.urls import seed_url
from streamspider.plugins import PLUGINS, RESERVED_NAMES, is_built_in, with_settled_spider

if TYPE_CHECKING:
    from streamspider.frontier import Frontier, Submitted
    from streamspider.store.store import Store

_RESERVED = tuple(plugin.id_prefix for plugin in PLUGINS.values() if plugin.id_prefix)
_NAME = re.compile(r"\w[\w.:=+-]{0,99}")


@dataclass(frozen=True)
class Submission:
    id: str
    seeds: Iterable[Submitted]
    options: TaskOptions = field(default_factory=TaskOptions)
    queue: str | None = None
    direct: bool = False
    every: str | None = None
    solo: bool = False  # served only by the job of the `crawl` command that submits it


def new_task_id(kind: str = "task") -> str:
    return f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def checked_name(name: object, what: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"a {what} must be text, not {type(name).__name__}")
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name[:120]!r} cannot be a {what}: use up to 100 letters, digits and _ . : = + -"
        )
    return name


def submit(frontier: Frontier, store: Store | None, task: Submission) -> bool:
    """False, and nothing changes, if the id is taken. An id just made up needs no store."""
    tasks = frontier.tasks
    if checked_name(task.id, "task id") == DEFAULT_TASK or task.id.startswith(_RESERVED):
        raise InputError(f"the task id {task.id!r} is reserved: choose another")
    if task.direct and task.queue:
        raise InputError("a direct task joins no queue: give --direct or --queue, not both")
    # Redis first: a finished task leaves Redis only well after it is in SQL.
    if tasks.exists(task.id) or (store and store.task(task.id)):
        return False
    if not task.solo and task.options.spider not in RESERVED_NAMES:
        published = tasks.published_spiders()
        if not task.options.retry_of:  # a retry keeps the spider of the task before it
            task = replace(task, options=with_settled_spider(task.options, published))
        if not is_built_in(task.options):
            _check_spider(task.options.spider, published)
    first = 0.0
    if task.every is not None:
        try:
            first = parse_schedule(text(task.every)).first(frontier.now())
        except ValueError as error:
            raise InputError(f"--every: {error}") from None
    queue = None if task.direct else task.queue or DEFAULT_QUEUE
    seeds = _checked_seeds(task)
    return tasks.submit(
        task.id,
        seeds,
        task.options,
        queue=queue,
        solo=task.solo,
        every=task.every,
        first_round=first,
    )


def _check_spider(spider: str, published: list[str]) -> None:
    if spider not in published:
        has = ", ".join(name for name in dict.fromkeys([*PLUGINS, *published]) if name != spider)
        raise InputError(
            f"the job has no spider {spider!r} (it has: {has}): "
            "start it with --spiders DIR, and give the spider's name"
        )


def _checked_seeds(task: Submission) -> Iterator[Submitted]:
    for number, seed in enumerate(task.seeds, 1):
        if isinstance(seed, Seed):
            try:
                seed = _checked_seed(seed, task.options)
            except InputError as error:
                raise InputError(f"item {number}: {error}") from None
        yield seed


def _checked_seed(seed: Seed, options: TaskOptions) -> Seed:
    if not isinstance(seed.url, str) or not is_text(seed.keyword):
        raise InputError("its URL and keyword must be text, in UTF-8 and without NUL")
    if not isinstance(seed.meta, dict):
        raise InputError("its metadata must be a JSON object")
    if seed.url:
        return Seed(seed_url(seed.url), seed.keyword, seed.meta)
    if not seed.keyword.strip():
        raise InputError("it has neither a URL nor a keyword")
    if is_built_in(options):
        raise InputError(
            f"the spider {options.spider!r} takes URLs, not keywords: choose one with --spider"
        )
    return seed
