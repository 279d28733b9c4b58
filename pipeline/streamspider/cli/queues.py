"""`queue`."""

from __future__ import annotations

from argparse import Namespace

from streamspider.cli.inputs import client_of
from streamspider.cli.status import show_tasks
from streamspider.cli.terminal import say, show, show_json, show_table


def add(flags: Namespace) -> None:
    with client_of(flags, create=True) as client:
        client.add_queue(flags.name)


def kill(flags: Namespace) -> None:
    with client_of(flags) as client:
        cancelled = client.kill_queue(flags.name)
    for task_id in cancelled:
        show(task_id)
    say(f"Cancelled {len(cancelled)} of queue {flags.name}.")


def listing(flags: Namespace) -> None:
    with client_of(flags) as client:
        queues = [client.queue(flags.name)] if flags.name else client.queues()
    if flags.json:
        show_json({"queues": queues})
        return
    for queue in queues:
        show(f"{queue.name}: {len(queue.tasks):,} tasks, {queue.pending:,} to go")
        if queue.tasks:
            show_tasks(queue.tasks)
            show()


def log(flags: Namespace) -> None:
    with client_of(flags) as client:
        tasks = client.tasks(queue=flags.name, finished=flags.finished)
    lines = [
        (at, what, task.id, task.queue)
        for task in tasks
        for at, what in (
            (task.submitted_at, "submitted"),
            (task.started_at, "started"),
            (task.finished_at, task.state),
        )
        if at
    ]
    # Within one millisecond, a task ends before the next one starts.
    lines.sort(key=lambda line: (line[0], line[1] == "started"))
    if flags.json:
        names = ("at", "event", "task", "queue")
        show_json([dict(zip(names, line, strict=True)) for line in lines])
    else:
        show_table(("TIME", "EVENT", "TASK", "QUEUE"), lines)
