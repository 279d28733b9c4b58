"""`crawl --output`: the file is opened before the crawl, and kept only if that has completed."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import ExitStack, redirect_stdout, suppress
from typing import TYPE_CHECKING, BinaryIO, Self

from streamspider.cli.inputs import client_of
from streamspider.cli.job import catalog_of, worker_options
from streamspider.cli.terminal import say
from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, UnknownNameError
from streamspider.export.files import replacing
from streamspider.export.formats import (
    FORMATS,
    Kind,
    check_terminal,
    checked_format,
    format_of,
    is_compressed,
)

if TYPE_CHECKING:
    from streamspider.client import Client
    from streamspider.spiders.handler import Handler


class _UnfinishedError(Exception):
    """Tells the open file that it is not whole."""


class Output:
    """All that can be checked is checked when it is made and entered."""

    def __init__(self, flags: Namespace, options: TaskOptions, handler: Handler | None) -> None:
        self._flags, self._watch = flags, options.watch
        self._name = "" if flags.output in (None, "-") else flags.output
        self.is_wanted = bool(flags.output or flags.format or flags.changes)
        if flags.output == "":
            raise InputError("--output is empty: give a file, or - for stdout")
        if flags.changes and not options.watch:
            raise InputError("--changes needs --watch NAME, to have something to compare with")
        if flags.stage is not None:
            self._check_stage(flags.stage, options, handler)
        self._format = format_of(self._name, flags.format, strict=True)
        has_pages = options.spider == "pages" or FORMATS[self._format].only_pages
        self._kind: Kind = (
            "changes" if flags.changes else "pages" if has_pages and not options.watch else "items"
        )
        self._compress = is_compressed(self._name)
        self._chosen = checked_format(self._format, self._kind, self._compress)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._out: BinaryIO
        self._cursor = self._last_cursor() if self._kind == "changes" else None
        if self._name:
            self._out = self._stack.enter_context(replacing(self._name))
        elif self.is_wanted:
            self._out = sys.stdout.buffer
            check_terminal(self._chosen, self._out)
            self._stack.enter_context(redirect_stdout(sys.stderr))  # what a spider prints
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        error = error or _UnfinishedError()
        with suppress(_UnfinishedError):  # after `write`, nothing is left to close
            self._stack.__exit__(type(error), error, error.__traceback__)

    def write(self, task_id: str) -> None:
        with client_of(self._flags) as client:
            since = self._since(client, task_id)
            count = client.export(
                self._out,
                task=task_id if since is None else None,
                watch=None if since is None else self._watch,
                since=since,
                items=self._kind == "items",
                changes=self._kind == "changes",
                latest=self._kind == "items" and bool(self._watch),
                format=self._format,
                compress=self._compress,
                stage=self._flags.stage,
            )
        self._stack.close()
        say(f"Exported {count:,} {self._kind}{self._name and f' to {self._name}'}.")

    def _last_cursor(self) -> int:
        with client_of(self._flags, create=True) as client:
            return next((one.cursor for one in client.watches() if one.name == self._watch), 0)

    def _since(self, client: Client, task_id: str) -> int | None:
        """Before this task's changes, and those of an interrupted look that it has cancelled."""
        if self._cursor is None:
            return None
        # A resumed look may have recorded some already.
        first = next(client.changes(self._watch, task=task_id), None)
        return min(self._cursor, first.cursor - 1) if first else self._cursor

    def _check_stage(self, stage: str, options: TaskOptions, handler: Handler | None) -> None:
        if not self.is_wanted:
            raise InputError("--stage chooses what is exported: add --output FILE")
        handler = handler or catalog_of({}, worker_options(self._flags)).handler(options)
        if stage not in handler.stages:
            names = ", ".join(handler.stages)
            raise UnknownNameError(f"there is no stage {stage!r}: choose from {names}")
