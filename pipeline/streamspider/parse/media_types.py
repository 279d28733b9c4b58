"""A file's media type: as its server states it, or as its name or its first bytes suggest."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from streamspider.parse.urls import path_of

if TYPE_CHECKING:
    from mimetypes import MimeTypes

_UNTYPED = re.compile(r"[^/]*|.*/(x-)?(octet-stream|download|force-download|unknown|\*)")
_ENDING = re.compile(r"\.[a-z0-9]{1,5}$")
_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
# What Python's own table lacks. The system's table would differ from worker to worker.
_MORE_TYPES = {
    ".webp": "image/webp",
    ".jxl": "image/jxl",
    ".docx": _OFFICE + "wordprocessingml.document",
    ".xlsx": _OFFICE + "spreadsheetml.sheet",
    ".pptx": _OFFICE + "presentationml.presentation",
    ".odt": _OPEN_DOCUMENT + "text",
    ".ods": _OPEN_DOCUMENT + "spreadsheet",
    ".odp": _OPEN_DOCUMENT + "presentation",
    ".epub": "application/epub+zip",
    ".rtf": "application/rtf",
    ".md": "text/markdown",
    ".ics": "text/calendar",
    ".js": "text/javascript",
    ".gz": "application/gzip",
    ".tgz": "application/gzip",
    ".bz2": "application/x-bzip2",
    ".xz": "application/x-xz",
    ".7z": "application/x-7z-compressed",
    ".rar": "application/vnd.rar",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".ogv": "video/ogg",
    ".mkv": "video/x-matroska",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".ttf": "font/ttf",
    ".otf": "font/otf",
}


def bare_type(content_type: str) -> str:
    """Without parameters, and "" for a type that says nothing, as `application/octet-stream`."""
    media_type = re.split("[;,]", content_type[:200])[0].strip(' \t"').lower()
    return "" if _UNTYPED.fullmatch(media_type) else media_type


def is_among(media_type: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(media_type, pattern) for pattern in patterns)


def type_of_name(name: str) -> str:
    """By its ending, or ""."""
    ending = _ENDING.search(name[-6:].lower())
    return _table().types_map[True].get(ending[0], "") if ending else ""


def type_of_url(url: str) -> str:
    """By the ending of its path or of a parameter, as in `/get.php?file=a.pdf`, or ""."""
    path, _, query = path_of(url).partition("?")
    # A whole address in a parameter is only mentioned, as by a share button.
    own = [one for one in query.split("&") if "//" not in one and "%2F%2F" not in one]
    names = (path, *(one.removesuffix("%22") for one in own))
    return next(filter(None, map(type_of_name, names)), "")


def type_of_bytes(start: bytes) -> str:
    import filetype

    return str(filetype.guess_mime(start[:8192]) or "")


def ending_of(media_type: str) -> str:
    """The usual one, with its dot, or ""."""
    return next(iter(_table().types_map_inv[True].get(media_type, ())), "")


@cache
def _table() -> MimeTypes:
    from mimetypes import MimeTypes

    table = MimeTypes()
    for ending, media_type in _MORE_TYPES.items():
        table.add_type(media_type, ending)
    return table
