"""One task on a local mini-cluster, until it ends or is stopped."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Protocol, Self

from streamspider.config.settings import JobConfig, TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.credentials import has_login, secrets_of
from streamspider.control.health import with_health
from streamspider.control.machine import check_store, settle_store
from streamspider.errors import StreamspiderError, UnavailableError
from streamspider.flink.local.job import LocalJob
from streamspider.flink.local.lock import crawl_lock
from streamspider.flink.local.output import Stream
from streamspider.health import described
from streamspider.model import Seed, TaskStatus
from streamspider.runner.comparing import note_usual
from streamspider.runner.crashes import Crashes
from streamspider.runner.job import Watch, local_job
from streamspider.runner.resuming import choose_task, fresh_id, note_origin
from streamspider.submission import Submission, submit

_POLL_S = 0.2
_CALLBACK_WAIT_S = 10.0
_CHANGES_WAIT_S = 35.0  # for each batch: a slow receiver may take 15 s, and need a second try


class Console(Protocol):
    """Where a run tells its user what happens."""

    def say(self, text: str) -> None:
        """A line that stays."""

    def text(self, text: str) -> None:
        """What the run is doing now."""

    def counts(self, task: TaskStatus, note: str = "") -> None:
        """How far the task is, and what holds it up."""

    def output(self, stream: Stream, lines: Sequence[str]) -> None:
        """What a spider has printed or logged. Any thread may call it."""

    def started(self, task_id: str, resumed: bool) -> None: ...


@dataclass(frozen=True)
class Plan:
    """What to crawl, checked by the front end."""

    seeds: Sequence[Seed]
    options: TaskOptions
    accept_store: bool = False
    resume: bool = True  # go on with an unfinished task of these seeds, if there is one


class TaskRun:
    """Entering it claims the data folder and chooses the task. `follow` then runs the job."""

    def __init__(self, backend: Backend, config: JobConfig, plan: Plan, console: Console) -> None:
        self._backend, self._config, self._plan, self._console = backend, config, plan, console
        self._had_workers = False

    def __enter__(self) -> Self:
        backend, plan = self._backend, self._plan
        with ExitStack() as stack:
            stack.enter_context(crawl_lock(backend.location.folder))
            settled = settle_store(backend, plan.accept_store)
            self.id, chosen = (
                choose_task(backend, plan.seeds, plan.options) if plan.resume else (fresh_id(), "")
            )
            for remark in filter(None, (settled, chosen)):
                self._console.say(remark)
            self._config = replace(self._config, only_task=self.id)
            self._claim = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._claim.close()

    def follow(self, stop: threading.Event) -> None:
        """Returns when the job is gone: its task has ended or was paused by it, or on `stop`."""
        self._console.text("starting Flink")  # first, since it takes longest
        with local_job(self._backend, self._config, self._console.output) as job:
            self._start()
            task = self._wait(job, stop)
            if task and task.finished_at and self._config.sources:
                self._wait_for_spider(stop)
            has_callbacks = self._plan.options.webhook or self._config.worker.actions
            if task and task.finished_at and has_callbacks:
                self._wait_for_callbacks(stop)

    def conclude(self) -> TaskStatus:
        """The task as the job left it. One that has ended is moved to the store."""
        from streamspider.director.archive import archive_finished

        check_store(self._backend)
        [task] = with_health(self._backend.frontier, [self._status()])
        while archive_finished(self._backend.frontier, self._backend.store):
            pass
        if task.finished_at and self._has_secrets():
            self._backend.erase_deleted()
        return task

    def _has_secrets(self) -> bool:
        plan = self._plan
        return bool(secrets_of(plan.options)) or any(has_login(seed.url) for seed in plan.seeds)

    def _status(self) -> TaskStatus:
        task = self._backend.frontier.tasks.get(self.id) or self._backend.store.task(self.id)
        if task is None:
            raise StreamspiderError(f"Redis has lost task {self.id}: start the crawl anew")
        return task

    def _start(self) -> None:
        backend, plan, tasks = self._backend, self._plan, self._backend.frontier.tasks
        backend.store.check()
        if not backend.location.redis:  # then no other crawl is running, whatever Redis says
            for other in tasks.live():
                if other.id != self.id and other.state == "running" and tasks.is_solo(other.id):
                    tasks.control("pause", other.id, note="repeat its `crawl` command to go on")
        task = Submission(self.id, plan.seeds, plan.options, direct=True, solo=True)
        if resumed := not submit(backend.frontier, backend.store, task):
            tasks.change_options(self.id, plan.options, solo=True)
            tasks.control("resume", self.id)
        elif plan.resume and not plan.options.watch:
            note_usual(backend, self.id, self._config.sources)
        note_origin(backend, self.id, plan.seeds)
        self._console.started(self.id, resumed)

    def _wait(self, job: LocalJob, stop: threading.Event) -> TaskStatus | None:
        console = self._console
        watch = Watch(self._backend, self._config, console.say)
        crashes = Crashes(self._backend, self.id)
        note, note_at = "", 0.0
        while not stop.is_set():
            watch.look()
            job.check()
            try:
                task = self._status()
                has_ended = bool(task.finished_at or (task.state == "paused" and task.note))
                if self._config.sources and (lines := crashes.first(task, at_once=has_ended)):
                    console.output("stderr", lines)
                if has_ended:
                    watch.tell_hold_ups()  # a short crawl may end between two looks
                    return task
                if time.monotonic() >= note_at:
                    note, note_at = self._trouble(task, watch), time.monotonic() + 1
                if job.running:
                    console.counts(task, note)
                else:
                    console.text("starting Flink")
            except UnavailableError as error:
                console.text(f"waiting: {error}")
            stop.wait(_POLL_S)
        console.text("stopping")
        return None

    def _trouble(self, task: TaskStatus, watch: Watch) -> str:
        if watch.warnings:
            return watch.warnings[0]
        frontier = self._backend.frontier
        self._had_workers = self._had_workers or bool(frontier.overview.workers())
        if not self._had_workers:  # they are still starting
            return ""
        health = with_health(frontier, [task])[0].health
        assert health
        # A short wait without a known end, as for a slow page, is not worth a line.
        if health.state == "stuck" or health.until or task.state == "paused":
            return described(health)
        return health.warnings[0].text if health.warnings else ""

    def _wait_for_spider(self, stop: threading.Event) -> None:
        """It may have work at its task's end, such as a file to finish."""
        frontier = self._backend.frontier
        deadline = time.monotonic() + self._config.worker.page_timeout
        with suppress(UnavailableError):
            workers = [one.id for one in frontier.overview.workers() if one.job == self._config.id]
            while any(map(frontier.notes.has_unclosed, workers)) and not stop.wait(0.05):
                if time.monotonic() > deadline:
                    self._console.say("The spider took longer than --page-timeout to close.")
                    return

    def _wait_for_callbacks(self, stop: threading.Event) -> None:
        """What is not delivered by then stays in Redis, for the next job."""
        from streamspider.director.callbacks import groups_of

        frontier, options = self._backend.frontier, self._plan.options
        patience = _CHANGES_WAIT_S if options.watch and options.webhook else _CALLBACK_WAIT_S
        deadline, posted = time.monotonic() + patience, dict[str, int]()
        with suppress(UnavailableError):
            while time.monotonic() < deadline and not stop.wait(_POLL_S):
                if not any(map(frontier.events.backlogs().get, groups_of(self._config))):
                    return
                if posted != (posted := frontier.notes.posted()):
                    self._console.text("posting changes")
                    deadline = time.monotonic() + patience
            self._console.say(
                "A webhook or action has not gone through yet; the next job here will try again."
            )
