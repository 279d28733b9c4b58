"""Runs a task on a thread, where the caller's exceptions and Ctrl-C cannot cut clean-up short."""

from __future__ import annotations

import atexit
import shutil
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace

from streamspider.cli.job import job_config
from streamspider.config.settings import Location, WorkerOptions
from streamspider.control.backend import Backend
from streamspider.control.leftovers import leftovers
from streamspider.errors import UnavailableError
from streamspider.inline.console import QuietConsole
from streamspider.local.programs import ensure_program
from streamspider.model import TaskStatus
from streamspider.policy.subrequests import RENDERED
from streamspider.runner.summary import shortfalls
from streamspider.runner.task import Plan, TaskRun
from streamspider.store.results import FailureGroup, Results
from streamspider.store.store import Store

_STOP_S = 60.0


class BackgroundRun:
    """The store stays open after the job has ended, until `stop`."""

    store: Store  # once `task_id` is set

    def __init__(
        self, plan: Plan, worker: WorkerOptions, sources: dict[str, str], place: Mapping[str, str]
    ) -> None:
        """`place` holds the fields of `Location` that the user has set."""
        self.plan, self._worker, self._sources, self._place = plan, worker, sources, place
        self.is_resumable = "data" in place or {"redis", "store"} <= place.keys()
        self._console, self._stop = QuietConsole(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="streamspider", daemon=True)
        self._must_clean_up = False
        self.ended = threading.Event()  # the job is gone, and what follows is final
        self.error: BaseException | None = None
        self.failures: list[FailureGroup] = []
        self.shortfalls: list[str] = []

    @property
    def task_id(self) -> str:
        """Empty until the task is submitted."""
        return self._console.task_id

    @property
    def task(self) -> TaskStatus | None:
        return self._console.task

    @property
    def is_started(self) -> bool:
        return self._thread.ident is not None

    @property
    def is_stopped(self) -> bool:
        return self._stop.is_set()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """The garbage collector may call this on any thread, even one that the run waits for."""
        self._stop.set()
        if self._must_clean_up and threading.current_thread() is not self._thread:
            self._thread.join(_STOP_S)

    def _run(self) -> None:
        with ExitStack() as stack:
            try:
                ensure_program("java")
                self._must_clean_up = True  # so nobody waits for a download
                if not self._stop.is_set():
                    self._crawl(stack)
            except BaseException as error:
                self.error = error
            self.ended.set()
            self._stop.wait()

    def _crawl(self, stack: ExitStack) -> None:
        place = dict(self._place)
        if "data" not in place:
            place["data"] = tempfile.mkdtemp(prefix="streamspider-crawl-")
            stack.callback(self._remove, place["data"])
        backend = stack.enter_context(Backend(Location.from_user(place)))
        config = job_config(backend, self._worker, self._sources)
        atexit.register(self.stop)  # after the backend's own, and so run before it
        stack.callback(atexit.unregister, self.stop)
        self.store = backend.store
        with TaskRun(backend, config, self.plan, self._console) as run:
            try:
                run.follow(self._stop)
                task = self._console.task = run.conclude()
                self.failures = Results(self.store).failures(task.id, limit=20)
                counts = {**task.counts, RENDERED: 0}  # which is no reason for a warning
                self.shortfalls = shortfalls(replace(task, counts=counts), self.failures)
                for remark in leftovers(backend, task) if self._place else ():
                    self._console.say(remark)
            finally:
                if self.task_id and not self.is_resumable:
                    self._give_up(backend, run)

    def _give_up(self, backend: Backend, run: TaskRun) -> None:
        """Leaves nothing open in a Redis or a store that outlives the other."""
        with suppress(UnavailableError):
            backend.frontier.tasks.control("cancel", run.id)
            run.conclude()
            if not backend.location.store:
                backend.frontier.notes.forget_store(self.store.database.address)

    def _remove(self, folder: str) -> None:
        if folder not in str(self.error):  # else the message points to a log there
            shutil.rmtree(folder, ignore_errors=True)
