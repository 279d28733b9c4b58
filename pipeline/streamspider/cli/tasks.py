"""`submit`, `retry` and `task`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain

from streamspider.cli.inputs import client_of, seeds_of
from streamspider.cli.status import show_tasks
from streamspider.cli.terminal import say, show_json, show_table
from streamspider.cli.terminal import show as show_line
from streamspider.client import Client
from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, UnknownNameError
from streamspider.model import WorkerStatus


def submit(flags: Namespace) -> None:
    options, seeds = TaskOptions.from_flags(flags), seeds_of(flags)
    first = next(seeds, None)  # a wrong flag, URL or file is refused before any folder is made
    if first is None:
        raise InputError(f"there is nothing to crawl: {flags.seeds} has no URL")
    with client_of(flags, create=True) as client:
        is_new = flags.id is None or not _is_known(client, flags.id)
        task_id = client.submit(
            chain([first], seeds),
            id=flags.id,
            queue=flags.queue,
            direct=flags.direct,
            every=flags.every,
            **options.changed(),
        )
        show_line(task_id)
        if is_new:
            note_no_worker(client.workers())
        else:
            say("This id was submitted before, so nothing has changed.")


def _is_known(client: Client, task_id: str) -> bool:
    with suppress(UnknownNameError):
        return bool(client.task(task_id))
    return False


def retry(flags: Namespace) -> None:
    with client_of(flags) as client:
        show_line(client.retry(flags.task, id=flags.id))
        note_no_worker(client.workers())


def note_no_worker(workers: Sequence[WorkerStatus]) -> None:
    if not workers:
        say("No job is running yet. Unless one is starting, start one with `streamspider run`.")


def _steer(flags: Namespace, action: Callable[[Client], None]) -> None:
    with client_of(flags) as client:
        action(client)


def pause(flags: Namespace) -> None:
    _steer(flags, lambda client: client.pause(flags.id))


def resume(flags: Namespace) -> None:
    _steer(flags, lambda client: client.resume(flags.id))


def cancel(flags: Namespace) -> None:
    _steer(flags, lambda client: client.cancel(flags.id))


def move_up(flags: Namespace) -> None:
    _steer(flags, lambda client: client.move_up(flags.id, top=flags.top))


def wait(flags: Namespace) -> int:
    with client_of(flags) as client:
        if not client.task(flags.id).finished_at:
            note_no_worker(client.workers())
        task = client.wait(flags.id, timeout=flags.timeout)
    show_tasks([task])
    return 0 if task.state == "completed" else 1


def show(flags: Namespace) -> None:
    with client_of(flags) as client:
        task = client.task(flags.id)
        if flags.json:
            show_json(task)
            return
        failures = client.failures(task.id)
    show_tasks([task])
    if task.stages:
        show_line()
        rows = [(one.name, one.state, one.crawled, one.uncrawled) for one in task.stages]
        show_table(("STAGE", "STATE", "CRAWLED", "UNCRAWLED"), rows)
    copies, left_out = task.counts.get("copies", 0), task.counts.get("links_to_copies", 0)
    if copies or left_out:
        show_line()
        show_line(
            f"Copies: {copies:,}. Links left out because they lead to more copies: {left_out:,}."
        )
    if failures:
        show_line()
        rows_of_failures = [(one.count, one.error, one.example_url) for one in failures]
        show_table(("PAGES", "ERROR", "SUCH AS"), rows_of_failures)
