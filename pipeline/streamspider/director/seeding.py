"""Starts tasks: hands their submitted items to their spider, and queues what it asks for."""

from __future__ import annotations

import json
import time
from datetime import UTC, datetime

from streamspider.config.settings import JobConfig
from streamspider.errors import PageError, UnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.domains import entries
from streamspider.frontier.tasks import seed_codec as item_codec
from streamspider.frontier.tasks.seed_codec import Inheritance
from streamspider.frontier.tasks.seeds import Admission, Intake
from streamspider.frontier.tasks.tasks import Tasks
from streamspider.model import Entry, Page, Record, Request, Seed
from streamspider.parse.urls import without_credentials
from streamspider.policy import scope
from streamspider.spiders.handler import Handler
from streamspider.store.store import Store
from streamspider.worker import admission
from streamspider.worker.context import TaskContext, TaskContexts
from streamspider.worker.outcome import describe

_TIME_S = 0.1  # per tick
_MOST_PUSHES = 500


def _stages(handler: Handler) -> str:
    return json.dumps(list(handler.stages.items()))


class Seeder:
    def __init__(self, config: JobConfig, connection: Connection, store: Store) -> None:
        self._config, self._connection, self._store = config, connection, store
        self._intake, self._tasks = Intake(connection), Tasks(connection)
        self._contexts = TaskContexts(config, connection, store)
        self._announced_at: int | None = None
        self._turn = 0

    @property
    def announced(self) -> bool:
        return self._announced_at is not None

    def announce(self) -> None:
        """Publishes the job's spiders and the task `default`, again after a reconnect."""
        if self._announced_at != self._connection.epoch or not self._tasks.published_spiders():
            catalog, defaults = self._contexts.catalog, self._config.defaults
            self._tasks.announce(catalog.names(), defaults, _stages(catalog.handler(defaults)))
            self._announced_at = self._connection.epoch

    def admit_items(self) -> bool:
        """Takes a slice of each starting task in turn. True if any made progress."""
        starting = sorted(self._intake.seeding())
        deadline, progress = time.monotonic() + _TIME_S, False
        for _ in starting:
            self._turn += 1
            task = starting[self._turn % len(starting)]
            progress |= self._is_ours(task) and self._admit_slice(task)
            if time.monotonic() > deadline:
                break
        return progress

    def _is_ours(self, task: str) -> bool:
        only = self._config.only_task
        return task == only if only else not self._tasks.is_solo(task)

    def _admit_slice(self, task_id: str) -> bool:
        status = self._tasks.get(task_id)
        if status is None or status.state != "running":
            return False
        task = self._contexts.get(task_id, round(status.submitted_at.timestamp() * 1000))
        if task is None:
            return False
        offset, items = self._intake.next_items(task_id)
        result, failures, taken = Admission(), [], 0
        for item in items:
            taken += 1
            if isinstance(item, Inheritance):
                result.seen += map(str, item.seen)
                for url in item.scope_urls:
                    result.marks += admission.marks_of_seed(url, task)
                for url in item.redirect_urls:
                    result.marks += scope.redirect_marks(url, task.options.scope)
            elif isinstance(item, Entry):
                result.pushes.append(admission.entry_push(item, task, force=True))
            elif failure := self._start(item, task, result):
                failures.append(failure)
            if len(result.pushes) + len(result.seen) + len(result.marks) >= _MOST_PUSHES:
                break
        self._store.write(failures)
        self._intake.admit(task_id, offset, taken, result, _stages(task.handler))
        return True

    def _start(self, seed: Seed, task: TaskContext, result: Admission) -> Record | None:
        """Adds the item's requests to `result`, or returns the failure to store for it."""
        try:
            result.pushes += admission.seed_pushes(seed, task)
        except UnavailableError:
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, PageError) else describe(error)
            key = entries.request_key(Request(seed.url, key=admission.item_digest(seed)))
            result.failed.append(str(key))
            page = Page(
                task.id,
                key,
                without_credentials(seed.url) or f"keyword:{seed.keyword}",
                datetime.now(UTC),
                error=reason,
                stage=task.first_stage,
                attempts=0,
                meta=seed.meta,
                entry=item_codec.encode(seed),
            )
            return Record(page)
        return None
