"""`export`."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from streamspider.cli.inputs import client_of
from streamspider.cli.terminal import say
from streamspider.errors import InputError

_NOT_WITH_FILES = ("items", "bodies", "output", "watch", "changes", "latest", "since", "key")


def export(flags: Namespace) -> None:
    if flags.files is not None:
        _export_files(flags)
        return
    out = sys.stdout.buffer if flags.output in (None, "-") else flags.output
    with client_of(flags) as client:
        count = client.export(
            out,
            task=flags.task,
            items=flags.items,
            format=flags.format,
            bodies=flags.bodies,
            unique=flags.unique,
            stage=flags.stage,
            watch=flags.watch,
            changes=flags.changes,
            latest=flags.latest,
            since=flags.since,
            key=flags.key,
        )
    if flags.output or not count:
        kind = "changes" if flags.changes else "items" if flags.items or flags.latest else "pages"
        say(f"Exported {count:,} {kind}.")


def _export_files(flags: Namespace) -> None:
    if other := next((name for name in _NOT_WITH_FILES if getattr(flags, name)), ""):
        raise InputError(f"--files does not go with --{other}: run one export for each")
    format = flags.format or "jsonl"
    with client_of(flags) as client:
        count = client.export_files(
            flags.files, task=flags.task, stage=flags.stage, unique=flags.unique, format=format
        )
    if count:
        say(f"Exported {count:,} files, listed in {Path(flags.files, f'index.{format}')}.")
    else:
        say("There are no files to export. To fetch them, crawl with --download 'image/*' or such.")
