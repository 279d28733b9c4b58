"""The export formats. The command line, the client and the dashboard all offer what is here."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath

from streamspider.errors import InputError


@dataclass(frozen=True)
class Format:
    title: str
    writer: str  # `module:function`, which takes a binary file and an `Export`, and counts rows
    media_type: str
    endings: tuple[str, ...]
    binary: bool = False
    holds_items: bool = True
    compresses: bool = False


FORMATS = {
    "jsonl": Format(
        "JSON Lines", "streamspider.export.json_lines:write", "application/x-ndjson", ("jsonl",)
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
        holds_items=False,
        compresses=True,
    ),
    "protobuf": Format(
        "protobuf",
        "streamspider.export.protobuf:write",
        "application/x-protobuf",
        ("pb", "binpb"),
        binary=True,
    ),
}


# A program that opens a file with such an ending would not read JSON Lines.
_OTHER_FORMATS = (
    "parquet pq arrow feather avro orc xlsx xlsm xls ods tsv xml html htm yaml yml pdf docx"
    " sqlite sqlite3 db duckdb sql pickle pkl marshal msgpack h5 hdf5 har wacz"
    " zip tar tgz 7z rar bz2 xz zst lz4 br"
)


def format_of(file_name: str) -> str:
    ending = PurePath(file_name.lower().removesuffix(".gz")).suffix[1:]
    if ending in _OTHER_FORMATS.split():
        endings = ", ".join(f".{one.endings[0]}" for one in FORMATS.values())
        raise InputError(f"export cannot write .{ending} files: end the name in one of {endings}")
    return next((name for name, one in FORMATS.items() if ending in one.endings), "jsonl")
