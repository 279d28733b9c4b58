"""The export formats. The command line, the client and the dashboard all offer what is here."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath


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


def format_of(file_name: str) -> str:
    ending = PurePath(file_name.lower().removesuffix(".gz")).suffix[1:]
    return next((name for name, one in FORMATS.items() if ending in one.endings), "jsonl")
