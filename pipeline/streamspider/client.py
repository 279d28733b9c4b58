"""Drives a crawl from Python. It starts no JVM: a job runs elsewhere, or later."""

from __future__ import annotations

import argparse
import io
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, BinaryIO, Self, Unpack

from streamspider.config.declare import is_text
from streamspider.config.settings import Location, SubmitOptions, TaskOptions
from streamspider.control import status
from streamspider.control.backend import Backend
from streamspider.control.health import with_health
from streamspider.control.status import QueueStatus, Status
from streamspider.control.waiting import NoJobWarning, StuckWarning
from streamspider.errors import InputError, UnavailableError, UnknownNameError
from streamspider.export.files import replacing
from streamspider.export.formats import checked_format, format_of, is_compressed
from streamspider.health import before_round
from streamspider.model import (
    DEFAULT_TASK,
    RETRY_PREFIX,
    Change,
    Event,
    Page,
    Seed,
    TaskState,
    TaskStatus,
    WorkerStatus,
)
from streamspider.news import sites
from streamspider.submission import Submission, checked_name, names_file, new_task_id, submit

if TYPE_CHECKING:
    from streamspider.control.changes import WatchReader
    from streamspider.control.why import Answer
    from streamspider.export.since import Since
    from streamspider.frontier import Action
    from streamspider.store.results import FailureGroup, Item, Results
    from streamspider.store.watches.reading import Watch

EventHandler = Callable[[Event], object]
_FIRST_POLL_S, _POLL_S = 0.01, 0.1
_REFUSALS = {
    "started": "has already started",
    "endless": "never ends; pause it instead",
    "completed": "has completed",
    "cancelled": "is cancelled",
    "no round": "has no round waiting in a queue",
}

log = logging.getLogger(__name__)


class Client:
    """Arguments that are left out come from STREAMSPIDER_DATA, _REDIS and _STORE.

    Without `create`, a data folder that is needed and missing is an error.
    Threads may share a client. Close it, or use it in a `with` block.
    """

    def __init__(
        self,
        *,
        data: str | PathLike[str] | None = None,
        redis: str | None = None,
        store: str | None = None,
        create: bool = True,
    ) -> None:
        given = argparse.Namespace(data=data, redis=redis, store=store)
        self._backend = Backend(Location.from_flags(given), create)
        self._no_job = NoJobWarning()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    def submit(
        self,
        items: Iterable[str | Seed] = (),
        *,
        id: str | None = None,
        queue: str | None = None,
        direct: bool = False,
        every: str | None = None,
        **options: Unpack[SubmitOptions],
    ) -> str:
        """Adds a task, and returns its id once Redis has it on disk. A known id changes nothing.

        `items` are its seeds, each a URL or a `Seed`. `options` are as in `max_depth=2`.
        `spider` is a name, or a FILE.py for a job with `--accept-code`.
        """
        seeds = map(as_seed, [items] if isinstance(items, str | Seed) else items)
        task_id = new_task_id() if id is None else id
        task = Submission(task_id, seeds, TaskOptions.from_user(options), queue, direct, every)
        if self._is_file(task.options.spider):
            task = _with_file(task)
        return self._submit(task, own_id=id is not None)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Tasks and sites in this block do not each wait for Redis's disk. Its end waits, once."""
        with self._backend.batch():
            yield

    def retry(
        self,
        task: str,
        *,
        id: str | None = None,
        headers: str | Sequence[str] = (),
        arguments: str | Sequence[str] = (),
        webhook: str | None = None,
    ) -> str:
        """Queues a task's failed URLs again, as a new task, and returns its id.

        Ten minutes after a task's end its secrets are forgotten, and must be given here again.
        """
        from streamspider.control.retrying import retry_submission

        values = {"headers": headers, "arguments": arguments, "webhook": webhook}
        given = TaskOptions.from_user({name: one for name, one in values.items() if one})
        old = self.task(task)
        kind = RETRY_PREFIX + old.site if old.site else "retry"
        task_id = new_task_id(kind) if id is None else id
        return self._submit(retry_submission(self._backend, old, task_id, given, webhook == ""))

    def task(self, id: str) -> TaskStatus:
        """For a repeating task, its newest round."""
        task = self._task(id)
        return with_health(self._backend.frontier, [task])[0]

    def tasks(self, *, queue: str | None = None, finished: int = 100) -> list[TaskStatus]:
        """All unfinished tasks and the newest finished ones, in the order of their submission."""
        if queue is not None:
            self._backend.frontier.queues.task_ids(queue)
        return status.task_history(self._backend, finished, queue)

    def wait(self, id: str, *, timeout: float | None = None) -> TaskStatus:
        """Returns when the task has ended and its counts are final. Raises TimeoutError.

        It waits out an outage that begins meanwhile, and warns if the task is stuck or has no job.
        """
        if id == DEFAULT_TASK:
            raise InputError(f"task {id} never ends: see `streamspider status`")
        deadline = None if timeout is None else time.monotonic() + timeout
        task, pause, stuck = self._task(id), _FIRST_POLL_S, StuckWarning()
        while task.finished_at is None:
            is_late = deadline is not None and time.monotonic() >= deadline
            with suppress(UnavailableError):
                self._no_job.look(self._backend.frontier, task.id, last_chance=is_late)
                stuck.look(self._backend.frontier, task)
            if is_late:
                raise TimeoutError(f"task {id} is still {task.state} after {timeout:g} s")
            time.sleep(pause)
            pause = min(pause * 1.5, _POLL_S)
            with suppress(UnavailableError):
                task = self._task(task.id)  # keeps to one round
        return task

    def pause(self, id: str) -> None:
        self._control("pause", id)

    def resume(self, id: str) -> None:
        self._control("resume", id)

    def cancel(self, id: str) -> None:
        self._control("cancel", id)

    def move_up(self, id: str, *, top: bool = False) -> None:
        """Moves a waiting task up one place in its queue, or ahead of all waiting tasks."""
        self._control("move_up", id, top=top)

    def add_queue(self, name: str) -> None:
        self._backend.frontier.queues.add(checked_name(name, "queue name"))

    def queue(self, name: str) -> QueueStatus:
        return status.queue_status(self._backend, name)

    def queues(self) -> list[QueueStatus]:
        return [self.queue(name) for name in self._backend.frontier.queues.names()]

    def kill_queue(self, name: str) -> list[str]:
        """Cancels all its tasks, the repeating ones too, and returns their ids."""
        repeats = [
            one.id for one in self._backend.frontier.schedules.listing() if one.queue == name
        ]
        # From the back, so that none of them starts.
        ids = [*reversed(self._backend.frontier.queues.task_ids(name)), *repeats]
        return [id for id in ids if self._backend.frontier.tasks.control("cancel", id) == "done"][
            ::-1
        ]

    def pages(
        self, task: str | None = None, *, bodies: bool = False, stage: str | None = None
    ) -> Iterator[Page]:
        """A task's pages, of all its rounds, streamed."""
        self._check_stage(task, stage)
        self._warn_of_looks(task)
        return self._results.pages(task, bodies, stage=stage)

    def items(self, task: str | None = None, *, stage: str | None = None) -> Iterator[Item]:
        """What its spider kept, streamed. Each has `fields`, `meta`, `url`, `stage` and `at`."""
        self._check_stage(task, stage)
        self._warn_of_looks(task)
        return self._results.items(task, stage=stage)

    def failures(self, task: str, *, limit: int = 20) -> list[FailureGroup]:
        """Its most common errors; for a repeating task, those of its newest round."""
        return self._results.failures(self.task(task).id, limit)

    def changes(
        self,
        watch: str | None = None,
        *,
        since: Since | None = None,
        task: str | None = None,
        stage: str | None = None,
    ) -> Iterator[Change]:
        """A watch's changes, oldest first, streamed. The only watch needs no name.

        `since` is a time, an age such as "2d", or the `cursor` of the last change that you have.
        """
        return self._watch(watch, task, stage).changes(since=since, task=task, stage=stage)

    def latest(self, watch: str | None = None, *, stage: str | None = None) -> Iterator[Item]:
        """The items that a watch has now, streamed. `at` is when each last changed."""
        return self._watch(watch, None, stage).latest(stage)

    def history(self, watch: str | None, key: str | int) -> Iterator[Change]:
        """The changes of one item, oldest first."""
        return self._watch(watch, None, None).changes(key=str(key))

    def watches(self) -> list[Watch]:
        from streamspider.control import watches

        return watches.listing(self._backend)

    def accept_watch(self, name: str) -> None:
        """Its next look records as gone what has been held back, if that is still not there."""
        from streamspider.control import watches

        watches.accept(self._backend, name)

    def remove_watch(self, name: str) -> None:
        """Deletes it with its changes. Another look of that name starts afresh."""
        from streamspider.control import watches

        watches.remove(self._backend, name)

    def export(
        self,
        out: str | PathLike[str] | BinaryIO,
        *,
        task: str | None = None,
        items: bool = False,
        format: str | None = None,
        bodies: bool = False,
        compress: bool | None = None,
        unique: bool = False,
        stage: str | None = None,
        watch: str | None = None,
        changes: bool = False,
        latest: bool = False,
        since: Since | None = None,
        key: str | int | None = None,
    ) -> int:
        """Writes pages or items to a path, `s3://BUCKET/KEY` or a binary file. Returns how many.

        `format` and `compress` default to what a path's ending says, such as `.warc.gz`.
        `unique` leaves out copies. `changes` and `latest` write what those methods give.
        """
        from streamspider.export.choices import kind_of
        from streamspider.export.export import Export, export, write

        if isinstance(out, io.TextIOBase):
            raise InputError('an export is bytes: give a path, or open the file with "wb"')
        kind = kind_of(
            items=bool(items),
            bodies=bool(bodies),
            unique=bool(unique),
            key=key,
            watch=watch,
            changes=bool(changes),
            latest=bool(latest),
            since=since,
        )
        name = os.fspath(out) if isinstance(out, str | PathLike) else ""
        format = format_of(name, format)
        compress = is_compressed(name) if compress is None else compress
        checked_format(format, kind, compress)
        target = replacing(name) if isinstance(out, str | PathLike) else nullcontext(out)
        if changes or latest:
            reader, key = self._watch(watch, task, stage), None if key is None else str(key)
            found = (
                reader.changes(since=since, stage=stage, key=key, task=task)
                if changes
                else reader.latest(stage, task)
            )
            with target as file:
                return write(file, Export(kind, found, examples=reader.examples(stage)), format)
        self._check_export(task, stage)
        with target as file:
            return export(
                self._backend.store,
                file,
                task=task,
                items=items,
                unique=unique,
                stage=stage,
                format=format,
                bodies=bodies,
                compress=compress,
            )

    def export_files(
        self,
        folder: str | PathLike[str],
        *,
        task: str | None = None,
        stage: str | None = None,
        unique: bool = False,
        format: str = "jsonl",
    ) -> int:
        """Writes the downloaded files into a folder, and returns how many its index lists.

        The index is `index.jsonl`, or `index.csv`. Files that are missing are logged as a warning.
        """
        from streamspider.export.downloads import export_files

        self._check_export(task, stage)
        store = self._backend.store
        return export_files(store, folder, task=task, stage=stage, unique=unique, format=format)

    def why(self, url: str) -> list[Answer]:
        """What became of a URL in each task that has dealt with it, or why none has."""
        from streamspider.control.why import why

        return why(self._backend, url)

    def status(
        self, *, finished: int = 50, domains: int = 50, unfinished: int | None = None
    ) -> Status:
        """With up to so many tasks and domains. Of unfinished tasks, the stuck ones come first."""
        return status.read_status(self._backend, finished, domains, unfinished)

    def workers(self) -> list[WorkerStatus]:
        """Those that are alive. With none, no task makes progress."""
        return self._backend.frontier.overview.workers()

    def add_site(self, rules: str) -> str:
        """Puts a site's rules, given as YAML text, in force, and returns its name."""
        return sites.add_site_and_warn(self._backend, rules)

    def remove_site(self, name: str) -> None:
        sites.remove_site(self._backend, name)

    def listen(
        self,
        group: str,
        *,
        on_completed: EventHandler | None = None,
        on_cancelled: EventHandler | None = None,
        on_event: EventHandler | None = None,
        consumer: str = "main",
        stop: threading.Event | None = None,
    ) -> None:
        """Calls the handlers for each event until `stop` is set, and waits out outages.

        Redis remembers where `group` is, so a program that was down misses nothing. An event whose
        handler raises is offered again later, and does not hold up the others.
        """
        from streamspider.control.listening import listen
        from streamspider.frontier import OWN_GROUPS

        def handle(event: Event) -> None:
            special = {"completed": on_completed, "cancelled": on_cancelled}.get(event.kind)
            for handler in filter(None, (on_event, special)):
                handler(event)

        if checked_name(group, "group name").startswith(OWN_GROUPS):
            raise InputError(f"the group name {group!r} is reserved: choose another")
        checked_name(consumer, "consumer name")
        reader = self._backend.frontier.events.reader(group, consumer)
        listen(reader, handle, stop or threading.Event())

    def webhook_secret(self) -> str:
        """The key that signs webhooks, unless the job was given `--webhook-secret`."""
        return self._backend.frontier.events.webhook_secret()

    @property
    def _results(self) -> Results:
        from streamspider.store.results import Results

        return Results(self._backend.store)

    def _task(self, id: str) -> TaskStatus:
        found = self._backend.frontier.tasks.get(_task_id(id))
        if found is None and (repeat := self._backend.frontier.schedules.get(id)):
            if repeat.round:
                with suppress(UnknownNameError):  # pruned
                    return self._task(repeat.round)
            state: TaskState = "paused" if repeat.paused else "queued"
            health = before_round(repeat.paused, repeat.next_at)
            known = repeat.submitted_at, repeat.queue, repeat.spider
            return TaskStatus(id, state, *known, health=health)
        found = found or self._backend.store.task(id)
        if found is None:
            raise UnknownNameError(f"there is no task {id!r}: see `streamspider status`")
        return found

    def _is_file(self, spider: str) -> bool:
        """A Scrapy spider may be named after a domain that ends in .py."""
        return names_file(spider) and (
            os.path.exists(spider) or spider not in self._backend.frontier.job.status().spiders
        )

    def _check_export(self, task: str | None, stage: str | None) -> None:
        from streamspider.control.selection import check_not_lost

        check_not_lost(self._backend, self._has_redis)
        store, results = self._backend.store, self._results
        if (
            task is not None
            and self._has_redis
            and not (any(results.pages(task)) or store.task(task))
        ):
            self.task(task)  # a task without results is fine; a mistyped id is not
        self._check_stage(task, stage)
        self._warn_of_looks(task)

    def _watch(self, name: str | None, task: str | None, stage: str | None) -> WatchReader:
        from streamspider.control.changes import WatchReader, watch_of
        from streamspider.control.selection import check_not_lost

        check_not_lost(self._backend, self._has_redis)
        if task is not None:
            its = watch_of(self._backend, task, self._has_redis)
            if its is None and self._has_redis:
                self.task(task)
            if not its or (name or its).strip() != its:
                raise InputError(f"task {task} is no look at {name or 'a watch'}: leave out --task")
            name = its
        reader = WatchReader(self._backend.store, name)
        if stage is not None:
            reader.check_stage(stage)
        if task is None:  # whoever ran a look has been told
            reader.repeat_warnings()
        return reader

    def _warn_of_looks(self, task: str | None) -> None:
        from streamspider.control.changes import warn_of_looks

        warn_of_looks(self._backend, task, self._has_redis)

    def _check_stage(self, task: str | None, stage: str | None) -> None:
        from streamspider.control.selection import check_stage

        def tasks() -> list[TaskStatus]:
            if self._has_redis:
                return self.tasks() if task is None else [self.task(task)]
            return [one for one in self._backend.store.tasks(1000) if task in (None, one.id)]

        if stage is not None:
            check_stage(self._results, task, stage, tasks)

    @property
    def _has_redis(self) -> bool:
        return bool(self._backend.location.redis or not self._backend.location.store)

    def _submit(self, task: Submission, own_id: bool = True) -> str:
        submit(self._backend.frontier, self._backend.store if own_id else None, task)
        self._backend.wait_until_saved()
        return task.id

    def _control(self, action: Action, id: str, **arguments: Any) -> None:
        result = self._backend.frontier.tasks.control(action, _task_id(id), **arguments)
        if result == "unknown":
            result = self.task(id).state
        if result != "done" and (action, result) != ("cancel", "cancelled"):
            raise InputError(f"task {id} {_REFUSALS[result]}")


def _with_file(task: Submission) -> Submission:
    from streamspider.spiders.checking import checked_file

    name, code, starts_itself, warnings = checked_file(task.options)
    for warning in warnings:
        log.warning('spider "%s": %s', name, warning)
    options = replace(task.options, spider=name)
    return replace(task, options=options, code=code, needs_seeds=not starts_itself)


def _task_id(id: object) -> str:
    if not is_text(id):
        raise UnknownNameError(f"there is no task {id!r}: an id is text")
    return str(id)


def as_seed(given: object) -> Seed:
    if isinstance(given, str):
        return Seed(given)
    if not isinstance(given, Seed):
        raise InputError(f"an item is a URL or a Seed, not a {type(given).__name__}")
    return given
