"""The YAML of a rule file, as people save it, read into nodes that know their lines."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import yaml

from streamspider.errors import InputError

MAX_RULES_BYTES = 256 * 1024
MAX_NESTING = 8

_INDENT = re.compile(r"^[^\S\n]+", re.MULTILINE)
_SPACES = re.compile(r"^ +(?=[^\s#])", re.MULTILINE)
_BARE_CRON = re.compile(r"^(every *: +)(\*[\w*/,? -]*)", re.MULTILINE | re.IGNORECASE)
_KEY_WITHOUT_SPACE = re.compile(r"^ *[A-Za-z_]+(?:：|:[^\s:/]|:/[^/]| *=)")


def read_rules_file(path: str | Path) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_RULES_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    _check_size(len(data), str(path))
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path} line {line}: not UTF-8 text; save the file as UTF-8") from None


def compose(text: str, filename: str) -> yaml.Node | None:
    """Every scalar stays text: `no` is not false, and `08:00` is not a number."""
    _check_size(len(text), filename)
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))
    # A tab is one level, however many spaces the other lines use for that.
    level = min((len(spaces) for spaces in _SPACES.findall(text)), default=4)
    text = _INDENT.sub(lambda indent: " " * len(indent[0].expandtabs(min(level, 8))), text)
    text = text.replace("\t", " ").replace("\xa0", " ")
    text = _BARE_CRON.sub(r"\1'\2' ", text)  # to YAML, a leading * is an alias
    try:
        node = _BoundedLoader(text, filename).get_single_node()
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{filename} {_explain(error, text)}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{filename} line {line}: remove the control character") from None
    if isinstance(node, yaml.ScalarNode) and (fault := _misspelt_key(text)):
        raise InputError(f"{filename} {fault}")
    return node


def _check_size(size: int, filename: str) -> None:
    if size > MAX_RULES_BYTES:
        raise InputError(f"{filename} is over {MAX_RULES_BYTES // 1024} kB; is it a rule file?")


class _BoundedLoader(yaml.BaseLoader):
    """Refuses aliases and deep nesting as it meets them."""

    def __init__(self, text: str, filename: str) -> None:
        super().__init__(text)
        self._filename, self._depth = filename, 0

    def get_event(self) -> Any:
        event = super().get_event()  # type: ignore[no-untyped-call]
        self._depth += isinstance(event, yaml.CollectionStartEvent)
        self._depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            fault = "aliases are not supported; put a value that starts with * in single quotes"
        elif self._depth > MAX_NESTING:
            fault = f"nested more than {MAX_NESTING} deep; check the brackets"
        else:
            return event
        line = event.start_mark.line + 1 if event.start_mark else 1
        raise InputError(f"{self._filename} line {line}: {fault}")


def _misspelt_key(text: str) -> str | None:
    for number, line in enumerate(text.split("\n"), 1):
        if _KEY_WITHOUT_SPACE.match(line):
            return f'line {number}: write "key: value", with a plain colon and a space after it'
    return None


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    problem, context = error.problem or "", error.context or ""
    unclosed = "flow" in context or "quoted" in context or "simple key" in context
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    line = mark.line + 1 if mark else 1
    if "escape" in problem or "hexadecimal" in problem:
        advice = "put a pattern in single quotes, where a backslash is itself"
    elif "`" in problem:
        return f"line {line}: remove the ``` lines around the rules"
    elif "single document" in context:
        return f"line {line}: a second document starts here; keep one site in each file"
    elif fault := _misspelt_key(text):
        return fault
    elif unclosed:
        advice = "close each bracket and quote, and put values with [ ] ? # in single quotes"
    else:
        advice = "check the indentation, and put values with : [ ] @ * # in single quotes"
    return f"line {line}: {problem}; {advice}"
