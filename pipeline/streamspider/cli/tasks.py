"""`submit`, `retry` and `task`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout, suppress
from itertools import chain

from streamspider.cli.inputs import backend_of, client_of, has_seeds, seeds_of
from streamspider.cli.status import show_task
from streamspider.cli.terminal import say, show_json, show_table
from streamspider.cli.terminal import show as show_line
from streamspider.client import Client
from streamspider.config.settings import TaskOptions
from streamspider.control.choices import choices
from streamspider.control.left_out import left_out_lines
from streamspider.errors import InputError, UnknownNameError
from streamspider.model import Seed, TaskStatus, WorkerStatus
from streamspider.plugins import PLUGINS, RESERVED_NAMES
from streamspider.runner.summary import exit_status
from streamspider.submission import names_file

_CAUSES_SHOWN = 20


def submit(flags: Namespace) -> None:
    # A wrong flag, URL or file is refused before any folder is made.
    options, seeds = TaskOptions.from_flags(flags), _seeds(flags)
    with client_of(flags, create=True) as client:
        is_new = flags.id is None or not _is_known(client, flags.id)
        with redirect_stdout(sys.stderr):  # what a spider's file prints is not part of the id
            task_id = client.submit(
                seeds,
                id=flags.id,
                queue=flags.queue,
                direct=flags.direct,
                every=flags.every,
                **TaskOptions.given(flags),
            )
        show_line(task_id)
        if is_new:
            note_no_worker(client.workers(), _flag_of_job(options.spider))
        else:
            say("This id was submitted before, so nothing has changed.")


def _seeds(flags: Namespace) -> Iterable[Seed]:
    may_start_itself = flags.spider and flags.spider not in RESERVED_NAMES
    if may_start_itself and not has_seeds(flags):
        return ()
    seeds = seeds_of(flags)
    if (first := next(seeds, None)) is None:
        raise InputError(f"there is nothing to crawl: {flags.seeds} has no URL")
    return chain([first], seeds)


def _flag_of_job(spider: str) -> str:
    if spider in PLUGINS:
        return ""
    return " --accept-code" if names_file(spider) else " --spiders DIR"


def _is_known(client: Client, task_id: str) -> bool:
    with suppress(UnknownNameError):
        return bool(client.task(task_id))
    return False


def retry(flags: Namespace) -> None:
    with client_of(flags) as client:
        given = {name: getattr(flags, name) for name in ("headers", "arguments", "webhook")}
        show_line(client.retry(flags.task, id=flags.id, **given))
        note_no_worker(client.workers())


def note_no_worker(workers: Sequence[WorkerStatus], flag: str = "") -> None:
    if not workers:
        command = f"streamspider run{flag}"
        say(f"No job is running yet. Unless one is starting, start one with `{command}`.")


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
        task = client.wait(flags.id, timeout=flags.timeout)
        show_task(task)
        _say_leftovers(flags, task)
    return exit_status(task, flags.strict)


def _say_leftovers(flags: Namespace, task: TaskStatus) -> None:
    if task.failed:
        from streamspider.control.leftovers import leftovers  # imports SQLAlchemy

        with backend_of(flags) as backend:
            for remark in leftovers(backend, task):
                say(remark)


def show(flags: Namespace) -> None:
    with client_of(flags) as client:
        task = client.task(flags.id)
        if flags.json:
            show_json(task)
            return
        failures = client.failures(task.id, limit=_CAUSES_SHOWN)
        _say_leftovers(flags, task)
    show_task(task)
    if task.stages:
        show_line()
        rows = [(one.name, one.state, one.crawled, one.uncrawled) for one in task.stages]
        show_table(("STAGE", "STATE", "CRAWLED", "UNCRAWLED"), rows)
    if copies := task.counts.get("copies"):
        show_line()
        show_line(f"Copies: {copies:,}.")
    if lines := choices(task) + left_out_lines(task):
        show_line()
        for line in lines:
            show_line(line)
    if failures:
        show_line()
        rows_of_failures = [(one.count, one.error, one.example_url) for one in failures]
        show_table(("PAGES", "ERROR", "SUCH AS"), rows_of_failures)
        others = task.failed - sum(one.count for one in failures)
        if len(failures) == _CAUSES_SHOWN and others > 0:
            show_line(f"And {others:,} more, for other causes.")
