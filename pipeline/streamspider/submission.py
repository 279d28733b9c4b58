"""Checks a task and hands it to the frontier. Every way of submitting comes through here."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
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
    from streamspider.spiders.code import SpiderCode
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
    # The spider, if it comes with the task. Nothing here reads a file, whatever `options` name.
    code: SpiderCode | None = None
    needs_seeds: bool = False  # that spider does not start itself
    new_queue: bool = False  # its queue is made, if the task is accepted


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
    if task.options.watch.startswith(_RESERVED) and not task.options.site:
        raise InputError(f"the watch name {task.options.watch!r} is a site's: choose another")
    if task.direct and task.queue:
        raise InputError("a direct task joins no queue: give --direct or --queue, not both")
    if task.new_queue:
        checked_name(task.queue or "", "queue name")
    # Redis first: a finished task leaves Redis only well after it is in SQL.
    if tasks.exists(task.id) or (store and store.task(task.id)):
        return False
    task = _with_spider(frontier, task)
    if task.options.arguments and task.needs_seeds:
        raise InputError(f'-a is for Scrapy spiders, and "{task.options.spider}" is none: drop it')
    first = 0.0
    if task.every is not None:
        try:
            first = parse_schedule(text(task.every)).first(frontier.now())
        except ValueError as error:
            raise InputError(f"--every: {error}") from None
    queue = None if task.direct else task.queue or DEFAULT_QUEUE
    seeds, code, repeats = checked_seeds(task), task.code, task.every is not None
    with frontier.code.keeping(code.digest, code.text, task.id, repeats) if code else nullcontext():
        return tasks.submit(
            task.id,
            seeds,
            task.options,
            queue=queue,
            solo=task.solo,
            every=task.every,
            first_round=first,
            new_queue=task.new_queue,
        )


def names_file(spider: str) -> bool:
    return spider.lower().endswith(".py") or "/" in spider


def _with_spider(frontier: Frontier, task: Submission) -> Submission:
    """Only a running job can refuse a spider. With none, the task waits for one that has it."""
    options, spider = task.options, task.options.spider
    if task.solo or spider in RESERVED_NAMES:
        return replace(task, needs_seeds=is_built_in(options))
    job = frontier.job.status()
    if task.code:
        if job.state == "running" and not job.accepts_code:
            raise InputError(
                "the job runs no spider that comes as a file: restart it with --accept-code, "
                "or with --spiders DIR and give the spider's name"
            )
        return replace(task, options=replace(options, code=task.code.digest))
    published = job.spiders or frontier.tasks.published_spiders()
    if not options.retry_of:  # a retry keeps the spider of the task before it
        options = with_settled_spider(options, published)
    if not is_built_in(options) and spider not in published:
        if names_file(spider):
            raise InputError(
                f"the job has no spider {spider!r}: give a spider's name. "
                "Only `streamspider submit` and `Client.submit` can send a FILE.py"
            )
        if job.state == "running" or not spider.strip():
            has = ", ".join(one for one in dict.fromkeys([*PLUGINS, *published]) if one != spider)
            raise InputError(
                f"the job has no spider {spider!r} (it has: {has}): "
                "start it with --spiders DIR, and give the spider's name"
            )
    needs_seeds = is_built_in(options) or spider in job.need_seeds
    return replace(task, options=options, needs_seeds=needs_seeds)


def checked_seeds(task: Submission) -> Iterator[Submitted]:
    number = 0
    routes = task.options.render != "never" or not is_built_in(task.options)  # a spider may render
    for number, seed in enumerate(task.seeds, 1):
        if isinstance(seed, Seed):
            try:
                seed = _checked_seed(seed, task, routes)
            except InputError as error:
                raise InputError(f"item {number}: {error}") from None
        yield seed
    if not number and not task.needs_seeds:
        yield Seed()


def _checked_seed(seed: Seed, task: Submission, routes: bool) -> Seed:
    options = task.options
    if not isinstance(seed.url, str) or not (seed.keyword == "" or is_text(seed.keyword)):
        raise InputError("its URL and keyword must be text, in UTF-8 and without NUL")
    if not isinstance(seed.meta, dict):
        raise InputError("its metadata must be a JSON object")
    if seed.url:
        url = seed_url(seed.url, routes=routes)
        return seed if url == seed.url else Seed(url, seed.keyword, seed.meta)
    if not seed.keyword.strip() and (seed.keyword or task.needs_seeds):
        raise InputError("it has neither a URL nor a keyword")
    if is_built_in(options):
        raise InputError(
            f"the spider {options.spider!r} takes URLs, not keywords: choose one with --spider"
        )
    return seed
