"""Picks the files among the stored pages, writes them out, and says which are missing."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from itertools import chain
from pathlib import Path

from streamspider.errors import InputError, PageError, StreamspiderError
from streamspider.export import json_lines, spreadsheet
from streamspider.export.downloads.folder import Folder
from streamspider.export.downloads.names import path_for
from streamspider.export.downloads.redirects import Redirects
from streamspider.export.files import scheme_of
from streamspider.model import Json, Page
from streamspider.parse.media_types import (
    ending_of,
    type_of_bytes,
    type_of_name,
)
from streamspider.store.downloads import download_of
from streamspider.store.results import Results
from streamspider.store.store import Store

COLUMNS = (
    *("path", "url", "requested_url", "content_type", "size", "sha256"),
    *("task", "stage", "fetched_at", "meta"),
)
_MOST_REASONS = 10

log = logging.getLogger(__name__)


def export_files(
    store: Store,
    folder: str | os.PathLike[str],
    *,
    task: str | None = None,
    stage: str | None = None,
    unique: bool = False,
    format: str = "jsonl",
) -> int:
    """Returns how many rows the index has. Without any file, it writes none."""
    if format not in ("jsonl", "csv"):
        raise InputError(f"an index of files is jsonl or csv, not {format}")
    if not os.fspath(folder):
        raise InputError("give a folder for the files, such as ./files")
    if scheme_of(os.fspath(folder)):
        raise InputError("files go to a folder on this machine: give one such as ./files")
    results, count = Results(store), 0
    try:
        writer = _Writer(store, Folder(Path(folder).expanduser(), f"index.{format}"))
        with closing(Redirects(results.redirects(task))) as redirects:
            rows = writer.rows(results.pages(task, unique=unique, stage=stage), redirects)
            if first := next(rows, None):
                count = _write_index(writer.folder, chain([first], rows), format)
    except OSError as error:
        raise StreamspiderError(
            f"cannot write {error.filename or folder}: {error.strerror}"
        ) from None
    missing = [
        f"{times:,} x {reason}, such as {writer.examples[reason]}"
        for reason, times in writer.missing.most_common()
    ]
    if missing and not count:
        raise StreamspiderError("\n  ".join(["none of the files can be written:", *missing]))
    if missing:
        log.warning("some files are not written:\n  %s", "\n  ".join(missing))
    return count


def _write_index(folder: Folder, rows: Iterator[Json], format: str) -> int:
    with folder.partial() as partial:
        with partial.open("xb") as out:
            if format == "csv":
                count = spreadsheet.write_rows(out, rows, COLUMNS)
            else:
                count = json_lines.write_rows(out, rows)
        partial.replace(folder.index)
    return count


class _Writer:
    def __init__(self, store: Store, folder: Folder) -> None:
        self._database, self.folder = store.database, folder
        self.missing: Counter[str] = Counter()
        self.examples: dict[str, str] = {}

    def rows(self, pages: Iterator[Page], redirects: Redirects) -> Iterator[Json]:
        for page in pages:
            try:
                file = self._write(page)
            except PageError as error:
                reason = str(error).partition("\n")[0]
                if reason not in self.missing and len(self.missing) >= _MOST_REASONS:
                    reason = "other errors"
                self.missing[reason] += 1
                self.examples.setdefault(reason, page.url)
                continue
            for url, meta in redirects.first_requests(page) if file else ():
                origin = page.task, page.stage, page.fetched_at.isoformat(), meta
                yield dict(zip(COLUMNS, (file[0], page.url, url, *file[1:], *origin), strict=True))

    def _write(self, page: Page) -> tuple[object, ...]:
        """Its path, type, size and hash, or nothing if it is no file."""
        if not (download := download_of(self._database, page)):
            return ()
        name, stated, start, pieces = download
        media_type = _type_of(stated, name, start)
        digest, size = sha256(), 0
        with self.folder.partial() as partial:
            with partial.open("xb") as out:
                for piece in chain([start], pieces):
                    size += out.write(piece)
                    digest.update(piece)
            wanted = path_for(page.url, name, media_type, digest.hexdigest())
            path = self.folder.keep(partial, wanted)
        return str(path), media_type or "application/octet-stream", size, digest.hexdigest()


def _type_of(stated: str, name: str, start: bytes) -> str:
    if stated.startswith("image/"):  # CDNs convert pictures, and often keep the old label
        seen = type_of_bytes(start)
        return seen if seen.startswith("image/") and ending_of(seen) else stated
    return stated or type_of_bytes(start) or type_of_name(name)
