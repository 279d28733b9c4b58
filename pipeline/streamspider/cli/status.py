"""`status` and `why`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from streamspider.cli.inputs import client_of
from streamspider.cli.terminal import show, show_json, show_table
from streamspider.control.status import Status
from streamspider.control.task_list import MOST_COUNTED
from streamspider.frontier import REJECTED_STREAM
from streamspider.health import described
from streamspider.model import SiteStatus, TaskStatus
from streamspider.runner.summary import warning_lines

_HEADS = ("TASK", "STATE", "QUEUE", "FETCHED", "FAILED", "SKIPPED", "PENDING", "ITEMS")


def status(flags: Namespace) -> None:
    finished = flags.finished if flags.finished is not None else 1000 if flags.json else 10
    unfinished = 50 if flags.unfinished is None and not flags.json else flags.unfinished
    with client_of(flags) as client:
        found = client.status(finished=finished, domains=flags.domains, unfinished=unfinished)
    if flags.json:
        show_json(found)
    else:
        _show_status(found)


def why(flags: Namespace) -> None:
    with client_of(flags) as client:
        answers = client.why(flags.url)
    if flags.json:
        show_json(answers)
        return
    for answer in answers:
        task = f" (task {answer.task})" if answer.task else ""
        show(f"{answer.verdict}: {answer.explanation}{task}")
        if answer.referrer:
            show(f"  Linked from {answer.referrer}")


def show_tasks(tasks: Sequence[TaskStatus]) -> None:
    show_table((*_HEADS, "HEALTH"), ((*_cells(task), _health(task)) for task in tasks))


def show_task(task: TaskStatus) -> None:
    show_table((*_HEADS, ""), [(*_cells(task), task.note or "")])
    if task.health:
        show(f"Health: {described(task.health)}")
    for line in warning_lines(task):
        show(line)


def _cells(task: TaskStatus) -> tuple[object, ...]:
    counts = task.fetched, task.failed, task.skipped, task.pending, task.items
    return task.id, task.state, task.queue, *counts


def _health(task: TaskStatus) -> str:
    line = described(task.health) if task.health else ""
    if task.health and task.health.warnings and not task.finished_at:
        line += f"; so far, {task.health.warnings[0].text}"
    return line if not task.note or task.note in line else f"{line}; {task.note}"


def show_sites(sites: Sequence[SiteStatus]) -> None:
    show_table(
        ("SITE", "VERSION", "EVERY", "NEXT ROUND", ""),
        (
            (s.name, s.version, s.every, "paused" if s.paused else s.next_round_at, s.warning or "")
            for s in sites
        ),
    )
    for site in sites:
        if archive := site.archive:
            show(
                f"{site.name}: its archive is {archive.state}, with {archive.items:,} items "
                f"stored and {archive.pending:,} pages to go ({archive.id})"
            )
        if site.note:
            show(f"{site.name}: {site.note}")


def _say_more(number: int, kind: str, flag: str) -> None:
    if number:
        more = "or more" if number == MOST_COUNTED else "more"
        show(f"And {number:,} {more} {kind}: raise {flag} to see them.")


def _show_status(found: Status) -> None:
    if found.tasks:
        show_tasks(found.tasks)
    elif not (found.more_unfinished or found.more_finished):
        show("No tasks.")
    _say_more(found.more_unfinished, "unfinished", "--unfinished")
    _say_more(found.more_finished, "finished", "--finished")
    if found.schedules:
        show()
        rows = ((s.id, s.every, "paused" if s.paused else s.next_round_at) for s in found.schedules)
        show_table(("REPEATING", "EVERY", "NEXT ROUND"), rows)
    if found.sites:
        show()
        show_sites(found.sites)
    if domains := [domain for domain in found.domains if domain.state != "idle"]:
        show()
        show_table(
            ("DOMAIN", "HIGH", "LOW", "TO RETRY", "DELAY", "STATE", ""),
            ((d.name, d.high, d.low, d.retrying, d.delay, d.state, d.reason) for d in domains),
        )
    _say_more(found.more_domains, "with work", "--domains")
    if found.rejected:
        show()
        show(f"Set aside in {REJECTED_STREAM}: {found.totals['rejected']:,}. The newest:")
        for one in found.rejected:
            show(f"  from {one.source}: {one.reason.splitlines()[0]}")
    show()
    show(f"Workers: {len(found.workers)}. Open leases: {found.totals['leases']:,}.")
    for warning in found.warnings:
        show(f"Warning: {warning}")
