"""Reads a user's Python file, and the files that must travel with it."""

from __future__ import annotations

import ast
import os
import re
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from streamspider.errors import InputError
from streamspider.spiders.modules import PLACE

MAX_SOURCE_BYTES = 2**20
_is_dotted_name = re.compile(r"[^\W\d]\w{0,99}(?:\.\w+)*").fullmatch


class Mentions(NamedTuple):
    """The top-level modules that a file may need."""

    imported: set[str]  # with "" for a relative import
    quoted: set[str]  # in strings, as Scrapy's settings name them


def add_file(path: Path, sources: dict[str, str], for_scrapy: bool = False) -> None:
    text = read_file(path)
    if path.name in sources:
        if sources[path.name] != text:
            raise InputError(f"two different files are named {path.name}; rename one")
        return
    if path.suffix != ".py":
        sources[path.name] = text
        return
    if path.with_suffix(".toml").is_file():
        add_file(path.with_suffix(".toml"), sources)
    sources[path.name] = text
    imported, quoted = mentions(text)
    for_scrapy = for_scrapy or "scrapy" in imported
    if for_scrapy and "__file__" in text:
        sources[path.name + PLACE] = os.path.abspath(path)
    for name in sorted(imported | quoted if "scrapy" in imported else imported):
        if name and (sibling := path.with_name(f"{name}.py")).is_file():
            add_file(sibling, sources, for_scrapy)


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_SOURCE_BYTES + 1)
        if len(data) <= MAX_SOURCE_BYTES:
            return decode_source(data)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except (SyntaxError, UnicodeError):
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    raise InputError(f"{path} is larger than {MAX_SOURCE_BYTES:,} bytes; submit data as seeds")


def mentions(text: str) -> Mentions:
    """Only for submitting: in Python 3.11, `ast.parse` can fail when two threads call it."""
    found = Mentions(set(), set())
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return found  # reported when the file is run
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                found.imported.update(alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(module=module, level=level):
                found.imported.add("" if level or not module else module.partition(".")[0])
            case ast.Constant(value=str(value)) if "." in value and _is_dotted_name(value):
                found.quoted.add(value.partition(".")[0])
    return found
