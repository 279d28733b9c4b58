"""`export` and `prune`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO

from streamspider.cli.inputs import backend_of
from streamspider.cli.terminal import say
from streamspider.config.schedule import parse_duration
from streamspider.control.backend import Backend
from streamspider.errors import InputError, StreamspiderError
from streamspider.export.export import export as write_rows
from streamspider.store.results import Results

_ENDINGS = {"csv": "csv", "warc": "warc", "pb": "protobuf", "binpb": "protobuf"}


def export(flags: Namespace) -> None:
    name = (flags.output or "").lower()
    compress = name.endswith(".gz")
    ending = Path(name.removesuffix(".gz")).suffix[1:]
    format = flags.format or _ENDINGS.get(ending, "jsonl")
    if compress and format != "warc":
        raise InputError("only WARC is compressed on export: pipe other formats through gzip")
    with backend_of(flags) as backend:
        results, task = Results(backend.store), flags.task
        if task is not None and not next(results.pages(task), None):
            _check_known(backend, task)
        with _output(flags.output) as out:
            if format == "protobuf":
                count = _write_protobuf(out, results, flags)
            else:
                count = write_rows(
                    backend.store,
                    out,
                    task=task,
                    items=flags.items,
                    format=format,
                    bodies=flags.bodies,
                    compress=compress,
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


def _check_known(backend: Backend, task: str) -> None:
    """A task without results is fine; a mistyped id is not."""
    has_redis = backend.location.redis or not backend.location.store
    if has_redis and not backend.store.task(task):
        from streamspider.client import Client

        Client._over(backend).task(task)


def _write_protobuf(out: BinaryIO, results: Results, flags: Namespace) -> int:
    from streamspider.protocol.results import write_messages

    if out.isatty():
        raise InputError("protobuf is binary: give --output FILE, or redirect the output")
    rows = results.items(flags.task) if flags.items else results.pages(flags.task, flags.bodies)
    return write_messages(out, rows)


@contextmanager
def _output(name: str | None) -> Iterator[BinaryIO]:
    """A file takes its name only when it is whole, so a failed export spoils no earlier one."""
    if name in (None, "-"):
        yield sys.stdout.buffer
        return
    target = Path(os.path.expanduser(str(name)))
    direct = target.is_symlink() or (target.exists() and not target.is_file())
    partial = target if direct else target.with_name(f".{target.name}.partial")
    try:
        with partial.open("wb") as out:
            yield out
        if not direct:
            partial.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StreamspiderError(f"cannot write {name}: {error.strerror}") from None
    finally:
        if not direct and partial.exists():
            partial.unlink()
