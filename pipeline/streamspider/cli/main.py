"""Runs a command, and turns what goes wrong into one sentence and an exit status."""

from __future__ import annotations

import gc
import io
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from streamspider.cli.parser import build_parser
from streamspider.cli.terminal import plain, say
from streamspider.config.declare import is_text
from streamspider.errors import InputError, PageError, StreamspiderError

_FILE_FLAGS = ("seeds", "file", "files", "output")  # a file's name may be any bytes


def main(arguments: Sequence[str] | None = None) -> int:
    flags = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is not None:
        return guarded(lambda: _run(flags))
    # In a process of its own, a fifth of a quick command is the collector walking through modules.
    gc.set_threshold(100_000)
    try:
        return guarded(lambda: _run(flags))
    finally:
        gc.freeze()


def _run(flags: Namespace) -> int | None:
    for name, given in vars(flags).items():
        values = given if isinstance(given, list) else [given]
        if name not in _FILE_FLAGS and any(isinstance(v, str) and not is_text(v) for v in values):
            raise InputError("an argument is not UTF-8 text: check the terminal's encoding")
    # Each command's module is imported only when it runs, so that quick commands stay quick.
    status: int | None = resolve_name(flags.handler)(flags)
    return status


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(plain, super().format(record).split("\n")))


def guarded(command: Callable[[], int | None]) -> int:
    handler = logging.StreamHandler()
    handler.setFormatter(PlainFormatter("streamspider: %(message)s"))
    logging.getLogger("streamspider").handlers = [handler]
    try:
        status = command() or 0
        sys.stdout.flush()
    except (StreamspiderError, PageError, TimeoutError) as error:
        for line in str(error).splitlines():
            say(f"streamspider: {line}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `export | head`
        _drop_output()
        return 0
    except OSError as error:  # such as a full disk
        place = f"{error.filename}: " if error.filename else ""
        say(f"streamspider: {place}{error.strerror or error}")
        _drop_output()
        return 1
    return status


def _drop_output() -> None:
    """Python would try again, at its exit, to write what could not be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
