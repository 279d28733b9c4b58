"""`submit`, `retry` and `task`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from itertools import chain

from streamspider import submission
from streamspider.cli.inputs import backend_of, seeds_of
from streamspider.cli.status import show_tasks
from streamspider.cli.terminal import say, show_json, show_table
from streamspider.cli.terminal import show as show_line
from streamspider.client import Client
from streamspider.config.settings import TaskOptions
from streamspider.control.backend import Backend
from streamspider.errors import InputError
from streamspider.submission import Submission, new_task_id


def submit(flags: Namespace) -> None:
    options, seeds = TaskOptions.from_flags(flags), seeds_of(flags)
    first = next(seeds, None)  # a wrong flag, URL or file is refused before any folder is made
    if first is None:
        raise InputError(f"there is nothing to crawl: {flags.seeds} has no URL")
    task_id = new_task_id() if flags.id is None else flags.id
    task = Submission(
        task_id, chain([first], seeds), options, flags.queue, flags.direct, flags.every
    )
    with backend_of(flags, create=True) as backend:
        store = None if flags.id is None else backend.store
        is_new = submission.submit(backend.frontier, store, task)
        backend.wait_until_saved()
        show_line(task_id)
        if is_new:
            note_no_worker(backend)
        else:
            say("This id was submitted before, so nothing has changed.")


def retry(flags: Namespace) -> None:
    with backend_of(flags) as backend:
        show_line(Client._over(backend).retry(flags.task, id=flags.id))
        note_no_worker(backend)


def note_no_worker(backend: Backend) -> None:
    if not backend.frontier.overview.workers():
        say("No job is running yet. Unless one is starting, start one with `streamspider run`.")


def _steer(flags: Namespace, action: Callable[[Client], None]) -> None:
    with backend_of(flags) as backend:
        action(Client._over(backend))


def pause(flags: Namespace) -> None:
    _steer(flags, lambda client: client.pause(flags.id))


def resume(flags: Namespace) -> None:
    _steer(flags, lambda client: client.resume(flags.id))


def cancel(flags: Namespace) -> None:
    _steer(flags, lambda client: client.cancel(flags.id))


def move_up(flags: Namespace) -> None:
    _steer(flags, lambda client: client.move_up(flags.id, top=flags.top))


def wait(flags: Namespace) -> int:
    with backend_of(flags) as backend:
        client = Client._over(backend)
        if not client.task(flags.id).finished_at:
            note_no_worker(backend)
        task = client.wait(flags.id, timeout=flags.timeout)
    show_tasks([task])
    return 0 if task.state == "completed" else 1


def show(flags: Namespace) -> None:
    with backend_of(flags) as backend:
        client = Client._over(backend)
        task = client.task(flags.id)
        if flags.json:
            show_json(task)
            return
        failures = client._results.failures(task.id, 20)
    show_tasks([task])
    if task.stages:
        show_line()
        rows = [(one.name, one.state, one.crawled, one.uncrawled) for one in task.stages]
        show_table(("STAGE", "STATE", "CRAWLED", "UNCRAWLED"), rows)
    if failures:
        show_line()
        rows_of_failures = [(one.count, one.error, one.example_url) for one in failures]
        show_table(("PAGES", "ERROR", "SUCH AS"), rows_of_failures)
