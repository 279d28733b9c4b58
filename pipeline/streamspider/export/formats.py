"""The export formats. The command line, the client and the dashboard all offer what is here."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import PurePath
from typing import BinaryIO, Literal

from streamspider.errors import InputError

Kind = Literal["pages", "items", "changes"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Format:
    title: str
    writer: str  # `module:function`, which takes a binary file and an `Export`, and counts rows
    media_type: str
    endings: tuple[str, ...]
    binary: bool = False
    only_pages: bool = False
    compresses: bool = False


FORMATS = {
    "jsonl": Format(
        "JSON Lines",
        "streamspider.export.json_lines:write",
        "application/x-ndjson",
        ("jsonl", "ndjson", "json"),
    ),
    "csv": Format(
        "CSV", "streamspider.export.spreadsheet:write", "text/csv; charset=utf-8", ("csv",)
    ),
    "warc": Format(
        "a WARC file",
        "streamspider.export.warc:write",
        "application/warc",
        ("warc",),
        binary=True,
        only_pages=True,
        compresses=True,
    ),
    "protobuf": Format(
        "protobuf",
        "streamspider.export.protobuf:write",
        "application/x-protobuf",
        ("pb", "binpb"),
        binary=True,
    ),
    "parquet": Format(
        "Parquet",
        "streamspider.export.parquet:write",
        "application/vnd.apache.parquet",
        ("parquet", "pq"),
        binary=True,
    ),
}


# A program that opens a file with such an ending would not read JSON Lines.
_OTHER_FORMATS = (
    "arrow feather avro orc xlsx xlsm xls ods tsv xml html htm yaml yml pdf docx"
    " sqlite sqlite3 db duckdb sql pickle pkl marshal msgpack h5 hdf5 har wacz"
    " zip tar tgz 7z rar bz2 xz zst lz4 br"
)


def format_of(file_name: str, given: str | None = None, *, strict: bool = False) -> str:
    """The format that is given, or else the one that the name's ending stands for.

    `strict` refuses the ending of another format, which else gets JSON Lines and a warning.
    """
    ending = PurePath(file_name.lower().strip().removesuffix(".gz")).suffix[1:]
    named = next((name for name, one in FORMATS.items() if ending in one.endings), None)
    endings = ", ".join(f".{one.endings[0]}" for one in FORMATS.values())
    if given:
        given = given.strip().lower()
        if named and given in FORMATS and named != given:
            log.warning("the format is %s, as asked, though the name ends in .%s", given, ending)
        return given
    if strict and ending in _OTHER_FORMATS.split():
        raise InputError(f"--output cannot write .{ending} files: end the name in one of {endings}")
    if ending == "json":
        log.warning("%s holds JSON Lines: one object on each line, not one array", file_name)
    elif ending and not named:
        log.warning(
            "%s holds JSON Lines, not %s: for another format, end the name in one of %s",
            *(file_name, ending.upper(), endings),
        )
    return named or "jsonl"


def is_compressed(file_name: str) -> bool:
    return file_name.lower().strip().endswith(".gz")


def checked_format(format: str, kind: Kind, compress: bool) -> Format:
    if (chosen := FORMATS.get(format)) is None:
        raise InputError(f"{format!r} is not an export format: choose {', '.join(FORMATS)}")
    if chosen.only_pages and kind != "pages":
        raise InputError(
            f"{chosen.title} holds pages, not {kind}: export {kind} as jsonl, csv or parquet"
        )
    if compress and not chosen.compresses:
        raise InputError("only WARC is compressed on export: pipe other formats through gzip")
    return chosen


def check_terminal(format: Format, out: BinaryIO) -> None:
    if format.binary and out.isatty():
        raise InputError(f"{format.title} is binary: give --output FILE, or redirect the output")
