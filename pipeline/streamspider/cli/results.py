"""`export` and `prune`."""

from __future__ import annotations

import sys
from argparse import Namespace
from datetime import UTC, datetime, timedelta

from streamspider.cli.inputs import backend_of, client_of
from streamspider.cli.terminal import say
from streamspider.config.schedule import parse_duration
from streamspider.errors import InputError


def export(flags: Namespace) -> None:
    out = sys.stdout.buffer if flags.output in (None, "-") else flags.output
    with client_of(flags) as client:
        count = client.export(
            out,
            task=flags.task,
            items=flags.items,
            format=flags.format,
            bodies=flags.bodies,
            unique=flags.unique,
        )
    if flags.output or not count:
        say(f"Exported {count:,} {'items' if flags.items else 'pages'}.")


def prune(flags: Namespace) -> None:
    try:
        age = timedelta(seconds=parse_duration(flags.older_than))
    except ValueError as error:
        raise InputError(f"--older-than: {error}") from None
    with backend_of(flags) as backend:
        deleted = backend.store.prune(datetime.now(UTC) - age)
    say("Deleted " + ", ".join(f"{count:,} {name}" for name, count in deleted.items()) + ".")
