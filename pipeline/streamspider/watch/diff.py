"""How two versions of an item differ, for people to read. Its cost and its length are bounded."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from streamspider.model import Json
from streamspider.watch.alignment import Aligner

_SHORT = 80  # a value up to this long is shown whole
_CONTEXT = 40
_LONGEST_PART = 600
_MOST_PARTS = 120
_MOST_FIELDS = 50
_DEEPEST = 8
_ABSENT: Any = object()

Kind = Literal["same", "removed", "added", "skipped"]


class Part(NamedTuple):
    kind: Kind
    text: str


class FieldDiff(NamedTuple):
    field: str  # such as `price` or `offer.price`
    parts: list[Part]
    whole: bool  # the parts are the old value and the new one, and no passages of a text


def diff_parts(before: Json | None, after: Json | None) -> list[FieldDiff]:
    """For an item that is new or gone, its fields."""
    fields = _changed_fields(before or {}, after or {}, "", _DEEPEST)
    aligner = Aligner()
    found = [_field_diff(*one, aligner) for one in islice(fields, _MOST_FIELDS)]
    if more := sum(1 for _ in fields):
        found.append(FieldDiff("…", [Part("skipped", f"{more:,} more fields")], whole=False))
    return found


def diff_text(before: Json | None, after: Json | None) -> str:
    """A line for each field: `price: 12.5 → 9.9`, or `text: … ships in [-3-]{+5+} days …`."""
    lines = []
    for field, parts, whole in diff_parts(before, after):
        if before is None or after is None:
            text = parts[0].text
        elif whole:
            values = dict(parts)
            text = f"{values.get('removed', '(none)')} → {values.get('added', '(none)')}"
        else:
            marks = {"removed": "[-{}-]", "added": "{{+{}+}}"}
            text = "".join(marks.get(kind, "{}").format(text) for kind, text in parts)
        lines.append(f"{field}: {text}".replace("\n", "\n  "))
    return "\n".join(lines)


def _changed_fields(old: Json, new: Json, path: str, depth: int) -> Iterator[tuple[str, Any, Any]]:
    for name in {**new, **old}:
        was, now = old.get(name, _ABSENT), new.get(name, _ABSENT)
        if depth and isinstance(was, dict) and isinstance(now, dict):
            yield from _changed_fields(was, now, f"{path}{name}.", depth - 1)
        elif was != now or _json(was) != _json(now):  # to Python, 1 equals True
            yield _cut(path + name, _SHORT), was, now


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _shown(value: Any, quoted: bool) -> str:
    is_plain = isinstance(value, str) and value and value == value.strip() and not quoted
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _field_diff(field: str, was: Any, now: Any, aligner: Aligner) -> FieldDiff:
    sides: list[tuple[Kind, Any]] = [("removed", was), ("added", now)]
    sides = [(kind, value) for kind, value in sides if value is not _ABSENT]
    if len(sides) == 1 and isinstance(text := sides[0][1], str) and text.strip():
        sides = [(sides[0][0], text.strip())]  # no other value needs telling from it
    is_retyped = len({type(value) for _, value in sides}) > 1
    whole = [Part(kind, _shown(value, is_retyped)) for kind, value in sides]
    if len(sides) == 1 or is_retyped or all(len(part.text) <= _SHORT for part in whole):
        return FieldDiff(field, [Part(kind, _cut(text, 2 * _SHORT)) for kind, text in whole], True)
    old, new = (value if isinstance(value, str) else _shown(value, True) for value in (was, now))
    return FieldDiff(field, _shortened(_passages(old, new, aligner)), False)


def _passages(old: str, new: str, aligner: Aligner) -> Iterator[Part]:
    for equal, was, now in aligner.texts(old, new):
        yield Part("same" if equal else "removed", "".join(was))
        if not equal:
            yield Part("added", "".join(now))


def _shortened(passages: Iterator[Part]) -> list[Part]:
    parts: list[Part] = []
    same: list[str] = []
    for kind, text in passages:
        if kind == "same":
            same.append(text)
        elif text:
            if len(parts) >= _MOST_PARTS and any(same):
                return [*parts, Part("skipped", " … and more changes")]
            parts += _context("".join(same), follows=bool(parts), leads=True)
            parts.append(Part(kind, _cut(text, _LONGEST_PART)))
            same = []
    return parts + _context("".join(same), follows=True, leads=False)


def _context(text: str, *, follows: bool, leads: bool) -> list[Part]:
    """What is shown of unchanged text that follows a change, leads to one, or both."""
    if len(text) <= _CONTEXT * (follows + leads) + 10:
        return [Part("same", text)] if text else []
    head = re.sub(r"\s+\S*\Z", "", text[:_CONTEXT]) if follows else ""
    tail = re.sub(r"\A\S*\s+", "", text[-_CONTEXT:]) if leads else ""
    gap = Part("skipped", " " * follows + "…" + ("\n" if follows else " ") * leads)
    return [part for part in (Part("same", head), gap, Part("same", tail)) if part.text]


def _cut(text: str, length: int) -> str:
    if len(text) <= length + 30:
        return text
    return f"{text[:length]}… ({len(text) - length:,} more characters)"
