"""`crawl`: one task on a local mini-cluster, until it is finished."""

from __future__ import annotations

import shlex
from argparse import Namespace
from dataclasses import replace

from streamspider.cli.inputs import backend_of, has_seeds, private_hosts, seeds_of
from streamspider.cli.job import job_config, need_browser, with_handler, worker_options
from streamspider.cli.output import Output
from streamspider.cli.progress import Progress
from streamspider.cli.signals import stop_signal
from streamspider.cli.terminal import say
from streamspider.config.settings import Location, TaskOptions
from streamspider.control.backend import Backend
from streamspider.control.left_out import left_out_lines
from streamspider.errors import InputError
from streamspider.local.programs import ensure_program
from streamspider.model import Seed, TaskStatus
from streamspider.runner.summary import (
    SHOWN_FAILURES,
    exit_status,
    has_worked,
    headline,
    shortfalls,
)
from streamspider.runner.task import Plan, TaskRun


def crawl(flags: Namespace) -> int:
    worker = worker_options(flags)
    options, sources, handler = with_handler(TaskOptions.from_flags(flags), worker)
    need_browser(options.with_declared(handler.options if handler else {}).render, worker)
    starts_itself = handler and handler.starts_itself
    seeds = [Seed()] if starts_itself and not has_seeds(flags) else list(seeds_of(flags))
    if not seeds:
        raise InputError(f"there is nothing to crawl: {flags.seeds} has no URL")
    hosts = private_hosts((seed.url for seed in seeds), handler.hosts if handler else ())
    options = replace(options, private_hosts=hosts)
    plan, progress = Plan(seeds, options, flags.accept_store), Progress()
    output = Output(flags, options, handler)
    with (
        backend_of(flags, create=True) as backend,
        TaskRun(backend, job_config(backend, worker, sources), plan, progress) as run,
        output,
    ):
        ensure_program("java")  # while Ctrl-C can still cut a download short
        try:
            with stop_signal() as stop:
                run.follow(stop)
        finally:
            progress.clear()
        task = run.conclude()
        _report(backend, task)
        # A look that could fetch nothing may still have found pages gone.
        if output.is_wanted and (has_worked(task) or (task.state == "completed" and options.watch)):
            output.write(task.id)
        else:
            if output.is_wanted:
                say("Nothing was exported, so that no file looks like a whole crawl.")
            say(f"Export with: streamspider export {_export_flags(backend, task, options)}")
    if stop.is_set() and not task.finished_at:
        return 130
    return exit_status(task, flags.strict) if has_worked(task) else 1


def _report(backend: Backend, task: TaskStatus) -> None:
    from streamspider.control.leftovers import leftovers  # SQLAlchemy is slow to import
    from streamspider.store.results import Results

    say(headline(task))
    for line in shortfalls(task, Results(backend.store).failures(task.id, SHOWN_FAILURES)):
        say(f"  {line}")
    for line in left_out_lines(task):
        say(f"  {line}")
    for remark in leftovers(backend, task):
        say(remark)
    if not task.finished_at:
        say(f"{task.note + '. ' if task.note else ''}Repeat the command to resume.")


def _export_flags(backend: Backend, task: TaskStatus, options: TaskOptions) -> str:
    where = _location_flags(backend.location)
    if options.watch:
        return f"--watch {options.watch} --latest --format csv{where}"
    return f"--task {task.id}{' --items' if task.items else ''} --format csv{where}"


def _location_flags(location: Location) -> str:
    if location.store:
        return " --store URL"  # it may hold a password
    return f" --data {shlex.quote(location.data)}" if "data" in location.changed() else ""
