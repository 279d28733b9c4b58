"""Starts tasks: hands their seeds to their spider, and queues what it asks for."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from streamspider.config.settings import JobConfig
from streamspider.director.announcing import job_status
from streamspider.errors import PageError, UnavailableError, describe
from streamspider.frontier import (
    Admitted,
    Frontier,
    Inheritance,
    JobStatus,
    Submitted,
    encode_seed,
    request_key,
)
from streamspider.model import Entry, Page, Record, Request, Seed
from streamspider.parse.urls import domain_of, host_of, without_credentials
from streamspider.policy import scope
from streamspider.spiders.handler import Handler
from streamspider.store.store import Store
from streamspider.worker import admission
from streamspider.worker.context import TaskContext, TaskContexts
from streamspider.worker.hold_ups import HoldUps
from streamspider.worker.open_tasks import OpenTasks
from streamspider.worker.spider_thread import Call

_TIME_S = 0.1  # per step
_MOST_PER_CALL = 500
_LONGEST_CALL_S = 1.0
_SHORT_LINE = 32  # of starting tasks: it holds up nobody


class _Starting(NamedTuple):
    """Some of a task's seeds, from `offset` on, in the hands of its spider."""

    task: TaskContext
    offset: int
    call: Call[tuple[Admitted, list[Page]]]


class Seeder:
    def __init__(self, config: JobConfig, frontier: Frontier, store: Store) -> None:
        self._config, self._frontier, self._store = config, frontier, store
        self._contexts = TaskContexts(config, frontier, store)
        self._announced_on: int | None = None  # which connection to Redis
        self._status: JobStatus | None = None
        self._turn = 0
        self._line: deque[str] = deque()  # starting tasks, until each has had a turn
        self._just_started: list[str] = []
        self._newest: dict[str, str] = {}  # by domain, the last of its tasks to start
        self._starting: dict[str, _Starting] = {}
        self._waits: dict[str, str] = {}  # why a look cannot begin, by task
        self._hold_ups = HoldUps(frontier)
        self._open_tasks = OpenTasks(frontier)

    @property
    def announced(self) -> bool:
        return self._announced_on is not None

    def announce(self) -> None:
        """Publishes the job's spiders and the task `default`, again after a reconnect."""
        frontier, spiders, defaults = self._frontier, self._contexts.spiders, self._config.defaults
        catalog = spiders.catalog
        self._status = self._status or job_status(self._config, spiders)
        frontier.job.publish(self._status)
        self._contexts.tidy(self._open_tasks.tasks)
        reconnected = self._announced_on != frontier.connections_made
        if reconnected or not frontier.tasks.published_spiders():
            frontier.tasks.announce(catalog.names(), defaults, catalog.handler(defaults).stages)
            self._announced_on = frontier.connections_made

    def note_started(self, tasks: Sequence[str]) -> None:
        self._just_started += tasks

    def admit_seeds(self) -> bool:
        """Takes some seeds of each starting task in turn. True if any made progress."""
        if not self._line:
            self._line_up()
        if len(self._line) > _SHORT_LINE:
            self._note_newest()
        deadline, progress = time.monotonic() + _TIME_S, False
        while self._line and time.monotonic() < deadline:
            task, is_alone = self._next_in_turn(), not self._line
            while self._admit_some(task):
                progress = True
                if not is_alone or time.monotonic() >= deadline:
                    break
        if self._open_tasks.is_due:
            self._open_tasks.close_ended()
        busy = (
            one.task.thread.hold_up(one.task.options.spider)
            for one in self._starting.values()
            if one.task.thread
        )
        self._hold_ups.report([*busy, *self._waits.values()])
        return progress

    def close(self) -> None:
        self._open_tasks.close()
        self._contexts.close()

    def is_ours(self, task: str) -> bool:
        only = self._config.only_task
        return task == only if only else not self._frontier.tasks.is_solo(task)

    def _line_up(self) -> None:
        starting = set(self._frontier.seeds.waiting_tasks())
        self._line += sorted(starting)
        if len(starting) <= _SHORT_LINE:
            self._just_started.clear()
            self._newest.clear()
        for ended in self._starting.keys() - starting:
            del self._starting[ended]
        self._waits = {task: why for task, why in self._waits.items() if task in starting}

    def _note_newest(self) -> None:
        for task, url in self._frontier.seeds.first_urls(self._just_started).items():
            self._newest[url and domain_of(url)] = task
        self._just_started.clear()

    def _next_in_turn(self) -> str:
        """Every other turn goes to a domain's newest task, so no flood on another holds it up."""
        self._turn += 1
        if self._newest and self._turn % 2:
            return self._newest.popitem()[1]
        return self._line.popleft()

    def _admit_some(self, task_id: str) -> bool:
        only = self._config.only_task
        waiting = self._frontier.seeds.waiting(task_id) if only in ("", task_id) else None
        if waiting is None or (waiting.solo and not only):
            return False
        task = self._contexts.get(task_id, waiting.submitted)
        if task is None or (task.look and not self._may_look(task)):
            return False
        starting = self._starting.get(task_id)
        if starting is None or starting.task.version != task.version:
            starting = self._starting[task_id] = self._hand_seeds_to_spider(task)
        if not starting.call.done:
            return False
        del self._starting[task_id]
        admitted, failures = starting.call.result()
        self._store.write(list(map(Record, failures)))
        self._frontier.seeds.admit(task_id, starting.offset, admitted, task.handler.stages)
        return True

    def _may_look(self, task: TaskContext) -> bool:
        from streamspider.director.looks import begin

        self._waits[task.id] = begin(self._frontier, self._store, task)
        return not self._waits[task.id]

    def _hand_seeds_to_spider(self, task: TaskContext) -> _Starting:
        offset, seeds = self._frontier.seeds.next(task.id)
        self._open_tasks.add(task)
        if not offset and task.handler.options:  # Redis keeps the delay, so it must know of it
            self._frontier.tasks.change_options(task.id, task.options)
        call = Call(lambda: _admit(seeds, task), "@spider.start")
        if thread := task.thread:
            thread.collect()
            thread.add(call)
            thread.hand_over(wait=_TIME_S)
        else:
            call.run()
        return _Starting(task, offset, call)


def _admit(seeds: Sequence[Submitted], task: TaskContext) -> tuple[Admitted, list[Page]]:
    """What the first of these seeds come to, and the pages of those that fail."""
    if _has_simple_start(task) and (simple := _admit_simple(seeds, task)):
        return simple, []
    admitted, failures = Admitted(), []
    deadline = time.monotonic() + _LONGEST_CALL_S
    for seed in seeds:
        admitted.seeds += 1
        if isinstance(seed, Inheritance):
            admitted.seen += seed.seen
            for url in seed.scope_urls:
                admitted.marks += admission.marks_of_seed(url, task)
            for url in seed.redirect_urls:
                admitted.marks += scope.redirect_marks(url, task.options.scope)
        elif isinstance(seed, Entry):  # a failure that is retried
            admitted.entries.append(admission.new_entry(seed, task, even_if_seen=True))
        else:
            try:
                admitted.entries += admission.seed_entries(seed, task)
            except UnavailableError:
                raise
            except Exception as error:
                failures.append(page := _failure(seed, task, error))
                admitted.failed.append(page.key)
        if len(admitted.entries) + len(admitted.seen) + len(admitted.marks) >= _MOST_PER_CALL:
            break
        if time.monotonic() > deadline:
            break
    return admitted, failures


def _has_simple_start(task: TaskContext) -> bool:
    return type(task.handler).start is Handler.start and not task.handler.chooses_requests


def _admit_simple(seeds: Sequence[Submitted], task: TaskContext) -> Admitted | None:
    """The short way, for a long list. None unless each seed comes to one GET of its URL."""
    simple = [
        (one.url, host_of(one.url), one.meta, admission.seed_digest(one))
        for one in seeds
        if isinstance(one, Seed) and one.url and not one.keyword and "#" not in one.url
    ]
    if len(simple) < len(seeds):
        return None
    # Under any other scope, the URLs of one host have the same marks.
    by_path = task.options.scope == "prefix"
    urls = {url if by_path else host: url for url, host, _, _ in simple}.values()
    marks = {mark for url in urls for mark in admission.marks_of_seed(url, task)}
    return Admitted(len(seeds), marks=list(marks), simple=simple)


def _failure(seed: Seed, task: TaskContext, error: Exception) -> Page:
    return Page(
        task.id,
        request_key(Request(seed.url, key=admission.seed_digest(seed))),
        without_credentials(seed.url) or (f"keyword:{seed.keyword}" if seed.keyword else "start:"),
        datetime.now(UTC),
        error=str(error) if isinstance(error, PageError) else describe(error),
        stage=task.first_stage,
        attempts=0,
        meta=seed.meta,
        entry=encode_seed(seed),
    )
