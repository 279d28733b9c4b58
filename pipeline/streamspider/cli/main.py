"""Runs a command, and turns what goes wrong into one sentence and an exit status."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from streamspider.cli.parser import build_parser
from streamspider.cli.terminal import say
from streamspider.errors import InputError, PageError, StreamspiderError


def main(arguments: Sequence[str] | None = None) -> int:
    flags = build_parser().parse_args(arguments)
    # Each command's module is imported only when it runs, so that quick commands stay quick.
    module, _, function = flags.handler.partition(".")
    return guarded(lambda: getattr(import_module(f"streamspider.cli.{module}"), function)(flags))


def guarded(command: Callable[[], int | None]) -> int:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("streamspider: %(message)s"))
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
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
