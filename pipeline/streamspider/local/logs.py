"""Log files of bounded size, fed by other processes."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path

MAX_LOG_BYTES = 10 * 2**20


def rotate(path: Path) -> None:
    """Moves a full log aside, in place of the one before it."""
    with suppress(FileNotFoundError):
        if path.stat().st_size > MAX_LOG_BYTES:
            path.replace(f"{path}.1")


class LogPipe:
    """What is written to `descriptor` lands in the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._source, self.descriptor = os.pipe()
        self._thread = threading.Thread(target=self._copy, name=path.name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        os.close(self.descriptor)
        self._thread.join(0.5)

    def _copy(self) -> None:
        while data := os.read(self._source, 2**16):
            with suppress(OSError):  # a full disk must not block the writers
                rotate(self._path)
                with self._path.open("ab") as file:
                    file.write(data)
        os.close(self._source)
