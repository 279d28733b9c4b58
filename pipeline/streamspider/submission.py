"""Checks a task and hands it to the frontier. Every way of submitting comes through here."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from streamspider.config.declare import is_text, text
from streamspider.config.schedule import parse_schedule
from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.frontier.connection import Connection
from streamspider.frontier.tasks.schedules import SITE_PREFIX
from streamspider.frontier.tasks.seed_codec import Item
from streamspider.frontier.tasks.tasks import Tasks, task_fields
from streamspider.model import BUILT_IN_SPIDERS, DEFAULT_QUEUE, DEFAULT_TASK, Seed
from streamspider.parse.urls import seed_url

if TYPE_CHECKING:
    from streamspider.store.store import Store

_NAME = re.compile(r"\w[\w.:=+-]{0,99}")


@dataclass(frozen=True)
class Submission:
    id: str
    items: Iterable[Item]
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


def submit(connection: Connection, store: Store | None, task: Submission) -> bool:
    """False, and nothing changes, if the id is taken. An id just made up needs no store."""
    tasks = Tasks(connection)
    if checked_name(task.id, "task id") == DEFAULT_TASK or task.id.startswith(SITE_PREFIX):
        raise InputError(f"the task id {task.id!r} is reserved: choose another")
    if task.direct and task.queue:
        raise InputError("a direct task joins no queue: give --direct or --queue, not both")
    # Redis first: a finished task leaves Redis only well after it is in SQL.
    if tasks.exists(task.id) or (store and store.task(task.id)):
        return False
    if not task.solo and task.options.spider not in BUILT_IN_SPIDERS:
        _check_spider(task.options.spider, tasks.published_spiders())
    schedule = None
    if task.every is not None:
        try:
            first = parse_schedule(text(task.every)).first(connection.now())
        except ValueError as error:
            raise InputError(f"--every: {error}") from None
        schedule = {"every": task.every, "first": round(first * 1000)}
    queue = None if task.direct else task.queue or DEFAULT_QUEUE
    fields = task_fields(task.options, queue, task.solo)
    return tasks.submit(task.id, _checked_items(task), fields, schedule)


def _check_spider(spider: str, published: list[str]) -> None:
    if spider not in published:
        has = ", ".join(published or BUILT_IN_SPIDERS)
        raise InputError(
            f"the job has no spider {spider!r} (it has: {has}): "
            "start it with --spiders DIR, and give the spider's name"
        )


def _checked_items(task: Submission) -> Iterator[Item]:
    for number, item in enumerate(task.items, 1):
        if isinstance(item, Seed):
            try:
                item = _checked_seed(item, task.options.spider)
            except InputError as error:
                raise InputError(f"item {number}: {error}") from None
        yield item


def _checked_seed(seed: Seed, spider: str) -> Seed:
    if not isinstance(seed.url, str) or not is_text(seed.keyword):
        raise InputError("its URL and keyword must be text, in UTF-8 and without NUL")
    if not isinstance(seed.meta, dict):
        raise InputError("its metadata must be a JSON object")
    if seed.url:
        return Seed(seed_url(seed.url), seed.keyword, seed.meta)
    if not seed.keyword.strip():
        raise InputError("it has neither a URL nor a keyword")
    if spider in BUILT_IN_SPIDERS:
        raise InputError(
            f"the spider {spider!r} takes URLs, not keywords: choose one with --spider"
        )
    return seed
