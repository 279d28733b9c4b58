"""Reads a spider's file for a task, and runs it once, so that its mistakes are reported now."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError, PageError
from streamspider.spiders.catalog import Catalog
from streamspider.spiders.code import MAX_CODE_BYTES, SpiderCode
from streamspider.spiders.handler import Services
from streamspider.spiders.loading import read_sources, spider_name


class CheckedFile(NamedTuple):
    name: str  # of its spider
    code: SpiderCode
    starts_itself: bool
    warnings: Sequence[str]


def checked_file(options: TaskOptions) -> CheckedFile:
    """The task's `spider` is the path."""
    path = options.spider
    if not path.endswith(".py"):
        raise InputError(f"--spider: {path} is neither a spider's name nor a file that ends in .py")
    code = SpiderCode(Path(path).name, read_sources(path))
    if (size := sum(len(text.encode()) for text in code.sources.values())) > MAX_CODE_BYTES:
        raise InputError(
            f"{path} and the files that go with it are {size:,} bytes, over the limit of "
            f"{MAX_CODE_BYTES:,}: submit data as seeds, or start the job with --spiders DIR"
        )
    name, catalog = spider_name(path), Catalog(code.sources, Services())
    if catalog.problems:
        raise InputError(catalog.problems[0])
    try:
        handler = catalog.handler(replace(options, spider=code.file))
    except PageError as error:
        raise InputError(str(error)) from None
    return CheckedFile(name, code, handler.starts_itself, handler.warnings)
