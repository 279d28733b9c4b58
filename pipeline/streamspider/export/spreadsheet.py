"""CSV that a spreadsheet opens as it is, and in which it runs nothing."""

from __future__ import annotations

import codecs
import csv
import json
import logging
import re
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from streamspider.errors import InputError
from streamspider.export.export import Export
from streamspider.export.rows import ADDED_PAGE_COLUMNS, CHANGE_COLUMNS, ITEM_COLUMNS, PAGE_COLUMNS
from streamspider.model import Json

MAX_COLUMNS = 16_384  # Excel's limit

_FORMULA = re.compile(r"[\t\n]|[\s\ufeff\u200b]*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9][0-9,]*(\.[0-9]+)?([eE][+-]?[0-9]+)?%?")
_LINE_BREAK = re.compile(r"\r\n?")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

log = logging.getLogger(__name__)


def write(out: BinaryIO, export: Export) -> int:
    if export.kind == "changes":
        return write_rows(out, export.rows(), CHANGE_COLUMNS)
    if export.kind == "pages":
        return write_rows(
            out, export.rows(), [*PAGE_COLUMNS, *["body"] * export.bodies, *ADDED_PAGE_COLUMNS]
        )
    # The header needs every row, and a second pass over a running crawl would find other rows.
    names = dict.fromkeys(["url", *ITEM_COLUMNS])
    added: dict[str, None] = {}  # those that follow `ITEM_COLUMNS` in a row
    by_stage: dict[str, set[str]] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        for row in export.rows():
            keys = list(row)
            end = keys.index(ITEM_COLUMNS[-1])
            names.update(dict.fromkeys(keys[:end]))
            by_stage.setdefault(row["stage"], set()).update(keys[:end])
            added.update(dict.fromkeys(keys[end + 1 :]))
            if len(names) > MAX_COLUMNS:
                raise InputError(
                    f"the items have more than {MAX_COLUMNS} different fields: export them as jsonl"
                )
            spool.write(json.dumps(row, ensure_ascii=False) + "\n")
        spool.seek(0)
        if len(set(map(frozenset, by_stage.values()))) > 1:
            log.warning(
                "the stages %s give different fields, so many cells are empty:"
                " export one at a time with --stage NAME",
                ", ".join(by_stage),
            )
        columns = [name for name in names if name not in ITEM_COLUMNS]
        last = [name for name in added if name not in names]
        return write_rows(out, map(json.loads, spool), [*columns, *ITEM_COLUMNS, *last])


def write_rows(out: BinaryIO, rows: Iterable[Json], columns: Sequence[str]) -> int:
    # Without a byte-order mark, Excel does not read the file as UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out))
    writer.writerow(map(_cell, columns))
    count = 0
    for row in rows:
        writer.writerow([_cell(row.get(name)) for name in columns])
        count += 1
    return count


def _cell(value: Any) -> str:
    if value is None or value == {}:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = _CONTROL.sub("\ufffd", _LINE_BREAK.sub("\n", text))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
