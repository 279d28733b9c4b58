"""`crawl`: one task on a local mini-cluster, until it is finished."""

from __future__ import annotations

import shlex
import threading
import time
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from streamspider.cli.inputs import backend_of, client_of, private_hosts, seeds_of
from streamspider.cli.job import job_config, with_code, worker_options
from streamspider.cli.progress import Progress
from streamspider.cli.resuming import choose_task, note_origin
from streamspider.cli.supervise import Watch, local_job, stop_signal
from streamspider.cli.terminal import say
from streamspider.client import Client
from streamspider.config.settings import JobConfig, Location, TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.machine import check_store, settle_store
from streamspider.errors import InputError, UnavailableError
from streamspider.flink.local.job import LocalJob
from streamspider.flink.local.lock import crawl_lock
from streamspider.local.programs import ensure_program
from streamspider.model import TaskStatus
from streamspider.submission import Submission, submit

_POLL_S = 0.2
_CALLBACK_WAIT_S = 10.0


def crawl(flags: Namespace) -> int:
    worker = worker_options(flags)
    options, sources = with_code(TaskOptions.from_flags(flags), worker)
    seeds = list(seeds_of(flags))
    if not seeds:
        raise InputError(f"there is nothing to crawl: {flags.seeds} has no URL")
    options = replace(options, private_hosts=private_hosts(seed.url for seed in seeds))
    progress = Progress()
    with (
        backend_of(flags, create=True) as backend,
        client_of(flags, create=True) as client,
        crawl_lock(backend.location.folder),
    ):
        settled = settle_store(backend, flags.accept_store)
        task_id, chosen = choose_task(backend, seeds, options)
        for remark in filter(None, (settled, chosen)):
            say(remark)
        task = Submission(task_id, seeds, options, direct=True, solo=True)
        config = replace(job_config(backend, worker, sources), only_task=task.id)
        ensure_program("java")  # while Ctrl-C can still cut a download short
        try:
            progress.text("starting Flink")  # first, since it takes longest
            with stop_signal() as stop, local_job(backend, config) as job:
                _start(backend, task, progress)
                note_origin(backend, task.id, seeds)
                watch = Watch(backend, config, progress.say)
                status = _follow(client, backend, job, task.id, progress, watch, stop)
                if status and status.finished_at and (options.webhook or worker.actions):
                    _wait_for_callbacks(backend, config, stop)
        finally:
            progress.clear()
        return _conclude(client, backend, task.id, interrupted=stop.is_set())


def _start(backend: Backend, task: Submission, progress: Progress) -> None:
    tasks = backend.frontier.tasks
    backend.store.check()
    if not backend.location.redis:  # then no other crawl is running, whatever Redis says
        for other in tasks.live():
            if other.id != task.id and other.state == "running" and tasks.is_solo(other.id):
                tasks.control("pause", other.id, note="repeat its `crawl` command to go on")
    is_new = submit(backend.frontier, backend.store, task)
    progress.clear()
    if is_new:
        say(f"Starting task {task.id}.")
    else:
        tasks.change_options(task.id, task.options, solo=True)
        tasks.control("resume", task.id)
        say(f"Resuming task {task.id}.")


def _follow(
    client: Client,
    backend: Backend,
    job: LocalJob,
    task_id: str,
    progress: Progress,
    watch: Watch,
    stop: threading.Event,
) -> TaskStatus | None:
    note, note_at = "", 0.0
    while not stop.is_set():
        watch.look()
        job.check()
        try:
            task = client.task(task_id)
            if task.finished_at or (task.state == "paused" and task.note):
                return task
            if time.monotonic() >= note_at:
                note, note_at = _trouble(backend, task, watch), time.monotonic() + 1
            if job.running:
                progress.counts(task, note)
            else:
                progress.text("starting Flink")
        except UnavailableError as error:
            progress.text(f"waiting: {error}")
        stop.wait(_POLL_S)
    progress.text("stopping")
    return None


def _trouble(backend: Backend, task: TaskStatus, watch: Watch) -> str:
    overview = backend.frontier.overview
    if task.state == "paused":
        return "the task is paused"
    if watch.warnings:
        return watch.warnings[0]
    first = overview.domains(overview.domain_names([], 1), [])
    unusual = first and (first[0].state in ("unreachable", "blocked") or first[0].delay > 5)
    return f"{first[0].name}: {first[0].reason}" if unusual else ""


def _wait_for_callbacks(backend: Backend, config: JobConfig, stop: threading.Event) -> None:
    """What is not delivered by then stays in Redis, for the next job."""
    from streamspider.director.callbacks import groups_of

    deadline = time.monotonic() + _CALLBACK_WAIT_S
    with suppress(UnavailableError):
        while time.monotonic() < deadline and not stop.wait(_POLL_S):
            if not any(map(backend.frontier.events.backlogs().get, groups_of(config))):
                return
        say("A webhook or action has not gone through yet; the next job here will try again.")


def _conclude(client: Client, backend: Backend, task_id: str, interrupted: bool) -> int:
    from streamspider.director.archive import archive_finished

    check_store(backend)
    task = client.task(task_id)
    while archive_finished(backend.frontier, backend.store):
        pass
    extra = {"skipped": task.skipped, "items": task.items, "to go": task.pending}
    counts = "".join(f", {count:,} {name}" for name, count in extra.items() if count)
    state = task.state.capitalize() if task.finished_at else "Stopped"
    say(f"{state}: {task.fetched:,} fetched, {task.failed:,} failed{counts}.")
    for group in client.failures(task.id, limit=10):
        say(f"  {group.count:,} x {group.error}, such as {group.example_url}")
    if incomplete := task.counts.get("incomplete_items"):
        say(f'  {incomplete:,} x an item lacks part of its page: see its field "warning"')
    if not task.finished_at:
        say(f"{task.note + '. ' if task.note else ''}Repeat the command to resume.")
    items = " --items" if task.items else ""
    where = _location_flags(backend.location)
    say(f"Export with: streamspider export --task {task.id}{items} --format csv{where}")
    if interrupted and not task.finished_at:
        return 130
    return 0 if task.state == "completed" and task.fetched else 1


def _location_flags(location: Location) -> str:
    if location.store:
        return " --store URL"  # it may hold a password
    return f" --data {shlex.quote(location.data)}" if "data" in location.changed() else ""
