"""A SQLite store as a file: it may be deleted or read-only, and its disk may fill."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_LEAST_RESERVE = 4 * 2**20
_MOST_RESERVE = 64 * 2**20


class SqliteFile:
    """Deleting rows takes room before it gives any back, so a job keeps a reserve for `prune`."""

    def __init__(self, path: str) -> None:
        self.path = Path(path).absolute()
        self._log = Path(f"{self.path}-wal")
        self._reserve = Path(f"{self.path}-reserve")

    @property
    def is_read_only(self) -> bool:
        writable = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
        return not writable and os.path.exists(self.path)

    @property
    def has_log(self) -> bool:
        return _size(self._log) > 0

    @property
    def is_short_of_room(self) -> bool:
        try:
            return shutil.disk_usage(self.path.parent).free < 2 * _MOST_RESERVE
        except OSError:
            return False

    def version(self, with_content: bool) -> tuple[int, ...] | None:
        """Changes when another file takes its name. SQLite would go on writing to the old one."""
        try:
            found = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return found.st_dev, found.st_ino, found.st_mtime_ns if with_content else 0

    def keep_reserve(self) -> bool:
        """False if the disk has no room for it."""
        wanted = self._wanted_reserve()
        if _size(self._reserve) >= wanted:
            return True
        try:
            with self._reserve.open("ab", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                if hasattr(os, "posix_fallocate"):
                    os.posix_fallocate(file.fileno(), 0, wanted)
                else:
                    file.write(bytes(max(wanted - file.tell(), 0)))
        except OSError as error:
            return error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EWOULDBLOCK)
        return True

    def trim_reserve(self) -> None:
        if _size(self._reserve) > (wanted := self._wanted_reserve()):
            with suppress(OSError):
                os.truncate(self._reserve, wanted)

    def _wanted_reserve(self) -> int:
        """It must cover copying the log into the file."""
        return min(_LEAST_RESERVE + 2 * _size(self._log), _MOST_RESERVE)

    @contextmanager
    def spending_reserve(self) -> Iterator[None]:
        """Meanwhile workers store nothing, or they would take the room."""
        with ExitStack() as stack:
            with suppress(OSError):
                file = stack.enter_context(self._reserve.open("r+b"))
                fcntl.flock(file, fcntl.LOCK_EX)
                file.truncate(0)
                stack.callback(self.keep_reserve)
                stack.callback(file.close)
            yield


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
