"""Change the values of a rule file, and leave its other lines and all its comments as they are."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import yaml

from streamspider.errors import InputError
from streamspider.news.rules.file import compose

_QUOTED_OR_COMMENT = re.compile(
    r"""(?<![^\s\[{,])(?:'(?:[^']|'')*+'|"(?:\\.|[^"\\])*+")|(?P<comment>(?:^|(?<!\s)\s++)#.*)"""
)


def values_of(text: str, filename: str) -> dict[str, Any]:
    """As written: each value is text, and none is checked."""
    values: dict[str, Any] = _data(_root(text, filename), filename)
    if not isinstance(values.get("fields", {}), dict):
        raise InputError('fields: below it, indent lines such as "title: h1"')
    return values


def rewritten(text: str, values: dict[str, Any], filename: str) -> str:
    """The text, changed so that it has these values."""
    before = values_of(text, filename)
    if values == before:
        return text
    lines = re.split(r"\r+\n?|\n", text.lstrip("\ufeff").rstrip()) if text.strip() else []
    root = _root(text, filename)
    if not root.flow_style:
        edited = list(lines)
        _edit_mapping(edited, root, len(lines), before, values)
        with suppress(InputError):
            if values_of(_joined(edited), filename) == values:
                return _joined(edited)
    # Its keys are not each on their own lines.
    return _joined(_comments(lines, "") + _written(values, ""))


def _root(text: str, filename: str) -> yaml.MappingNode:
    root = compose(text, filename) or yaml.MappingNode("", [])
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f'{filename} line 1: begin with "start: https://news.example.com/"')
    return root


def _key(node: yaml.Node) -> str:
    return re.sub(r"[ -]", "_", str(node.value).strip().lower())


def _data(node: yaml.Node, filename: str) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_data(one, filename) for one in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    mapping = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or _key(key) in mapping:
            line = key.start_mark.line + 1
            raise InputError(f"{filename} line {line}: give each key once, plainly")
        mapping[_key(key)] = _data(value, filename)
    return mapping


def _edit_mapping(
    lines: list[str], mapping: yaml.Node, end: int, before: dict[str, Any], after: dict[str, Any]
) -> None:
    """Works from the last line up, so that the lines of the nodes stay right."""
    indent = ""
    if mapping.value:
        indent = _indent(lines[mapping.value[0][0].start_mark.line])
        end = _end_of_values(lines, end)
    lines[end:end] = _written({key: after[key] for key in after if key not in before}, indent)
    for key_node, node in reversed(mapping.value):
        key, start = _key(key_node), key_node.start_mark.line
        old, new, end = before[key], after.get(key), _end_of_values(lines, end)
        if new != old:
            is_block = isinstance(node, yaml.CollectionNode) and not node.flow_style
            if is_block and isinstance(old, dict) and isinstance(new, dict):
                _edit_mapping(lines, node, end, old, new)
            elif is_block and isinstance(old, list) and isinstance(new, list):
                _edit_list(lines, node, end, new)
            else:
                written = [] if new is None else _written({key: new}, indent)
                lines[start:end] = _with_comments(written, lines[start:end], indent)
        end = start


def _edit_list(lines: list[str], sequence: yaml.Node, end: int, values: list[Any]) -> None:
    """A value that stays keeps its line and the comments above it."""
    first = top = sequence.start_mark.line
    indent = _indent(lines[first])
    stops = [_end_of_values(lines, one.start_mark.line) for one in sequence.value[1:]]
    entries = []
    for node, stop in zip(sequence.value, [*stops, end], strict=True):
        entries.append((node.value, lines[top:stop]))
        top = stop
    written = []
    for value in values:
        if kept := next((entry for entry in entries if entry[0] == value), None):
            entries.remove(kept)
        written += kept[1] if kept else _written([value], indent)
    dropped = [line for _, own in entries for line in own]
    lines[first:end] = written + _comments(dropped, indent)


def _end_of_values(lines: list[str], end: int) -> int:
    while end and (lines[end - 1].lstrip()[:1] in ("", "#") or lines[end - 1] == "..."):
        end -= 1
    return end


def _with_comments(new: list[str], old: list[str], indent: str) -> list[str]:
    if not new or not old:
        return new + _comments(old, indent)
    return [new[0] + _comment(old[0]), *new[1:], *_comments(old[1:], indent)]


def _comment(line: str) -> str:
    """With the spaces before it."""
    comments = (found["comment"] for found in _QUOTED_OR_COMMENT.finditer(line))
    return next(filter(None, comments), "")


def _comments(lines: list[str], indent: str) -> list[str]:
    return [indent + comment.lstrip() for comment in map(_comment, lines) if comment]


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


class _Dumper(yaml.SafeDumper):
    """Rules are read as text, so `2` and `no` need no quotes."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


def _written(values: dict[str, Any] | list[Any], indent: str) -> list[str]:
    if not values:
        return []
    text = yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return [indent + line for line in text.splitlines()]
