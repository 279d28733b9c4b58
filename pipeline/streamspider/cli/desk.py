"""What `try` and `shell` share: the page that is meant, and the user's spider."""

from __future__ import annotations

import logging
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import orjson

from streamspider.cli.inputs import private_hosts
from streamspider.cli.job import catalog_of, with_handler
from streamspider.cli.main import PlainFormatter
from streamspider.cli.terminal import say
from streamspider.config.settings import TaskOptions, WorkerOptions
from streamspider.errors import InputError
from streamspider.model import Json
from streamspider.parse.urls import seed_url
from streamspider.spiders.handler import Handler
from streamspider.spiders.saved import NO_URL

_LIKE_A_FILE = re.compile(r"\.{1,2}/|/(?!/)|~/|[^:.]*\.(?:x?html?|xml|json|pdf|txt|gz)\Z", re.I)


class Source(NamedTuple):
    url: str  # empty if the spider is to say where it starts
    file: Path | None = None


def source_of(flags: Namespace) -> Source:
    given = flags.url or ""
    if os.path.isfile(path := os.path.expanduser(given)) or _LIKE_A_FILE.match(given):
        if not os.path.exists(path):
            raise InputError(f"there is no file {given}; give a saved page, or a URL")
        if not flags.saved_from:
            say(f"Links are resolved against {NO_URL}; give the page's own address with --url.")
        return Source(seed_url(flags.saved_from or NO_URL, routes=True), Path(path))
    if flags.saved_from:
        raise InputError("--url says where a saved page came from; give that file too")
    return Source(given and seed_url(given, routes=True))


def json_object(text: str | None, flag: str) -> Json:
    try:
        value = orjson.loads("{}" if text is None else text)
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict):
        raise InputError(f"""{flag} takes a JSON object, such as '{{"category": "tea"}}'""")
    return value


def spider_of(flags: Namespace, worker: WorkerOptions, url: str) -> tuple[Handler, TaskOptions]:
    """The handler, and the task's options with those that it declares."""
    task, sources, handler = with_handler(TaskOptions.from_flags(flags), worker)
    task = task.with_declared(handler.options) if handler else task
    handler = handler or catalog_of(sources, worker).handler(task)
    return handler, replace(task, private_hosts=private_hosts([url], handler.hosts))


@contextmanager
def spider_output_on_stderr() -> Iterator[None]:
    """Its prints and logs are seen, and leave stdout to the result."""
    root, handler = logging.getLogger(), logging.StreamHandler()
    handler.setFormatter(PlainFormatter("%(levelname)s %(name)s: %(message)s"))
    handler.addFilter(lambda record: record.name.partition(".")[0] != "streamspider")
    own = logging.getLogger("streamspider")
    levels = root.level, own.level
    own.setLevel(own.getEffectiveLevel())
    root.setLevel(logging.INFO)
    root.addHandler(handler)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        root.removeHandler(handler)
        root.setLevel(levels[0])
        own.setLevel(levels[1])
