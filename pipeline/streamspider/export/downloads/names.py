"""Names for downloaded files that are safe and distinct on any file system."""

from __future__ import annotations

import re
import unicodedata
from hashlib import sha256
from pathlib import PurePosixPath

from streamspider.parse.media_types import ending_of, type_of_name
from streamspider.parse.urls import host_of

_LONGEST_BYTES = 60
_ENDING = re.compile(r"(\.tar)?\.(?=\d*[a-z])[a-z0-9]{1,8}$", re.IGNORECASE | re.ASCII)
_SCRIPT_ENDINGS = (".php", ".asp", ".aspx", ".ashx", ".jsp", ".do", ".cgi", ".html", ".htm")
# Many formats are sent as one of these, so the file's own ending says more.
_BROAD_TYPES = ("", "text/plain", "text/xml", "application/xml", "application/json")
_BROAD_TYPES_OF_ARCHIVES = ("application/zip", "application/gzip")
_DEVICE = re.compile(r"(con|prn|aux|nul|com.|lpt.)(\.|$)", re.IGNORECASE)


def path_for(url: str, name: str, media_type: str, content_hash: str) -> PurePosixPath:
    """`host/name-hash.ending`, which depends on nothing but this file."""
    found = _ENDING.search(name)
    own = found[0].lower() if found else ""
    is_broad = media_type in _BROAD_TYPES + _BROAD_TYPES_OF_ARCHIVES
    ending = ending_of(media_type)
    if own not in ("", *_SCRIPT_ENDINGS) and (
        is_broad or not ending or type_of_name(own) == media_type
    ):
        ending = own
    stem = _safe(name[: len(name) - len(own)]) or "file"
    mark = sha256(f"{content_hash} {url}".encode()).hexdigest()[:12]
    host = _safe(host_of(url)) or "host"
    folder = f"_{host}" if host.startswith("index.") else host  # not the index's name
    return PurePosixPath(folder, f"{stem}-{mark}{ending or '.bin'}")


def _safe(text: str) -> str:
    kept = "".join(
        one if one in "._" or unicodedata.category(one)[0] in "LMN" else "-"
        for one in unicodedata.normalize("NFC", text[:1000])
    )
    kept = re.sub(r"\.+", ".", re.sub("-+", "-", kept)).lstrip(".-")
    kept = kept.encode()[:_LONGEST_BYTES].decode(errors="ignore").rstrip(".-")
    return f"_{kept}" if _DEVICE.match(kept) else kept
