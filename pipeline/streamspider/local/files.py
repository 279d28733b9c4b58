"""File locks and the user's cache folder."""

from __future__ import annotations

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from streamspider.errors import StreamspiderError

_LEAST_FREE = 2**20
_ADVICE = {
    errno.ENOSPC: "its disk is full, so free some space, as with `streamspider prune`",
    errno.EMFILE: "raise `ulimit -n`",
}


def cache_folder() -> Path:
    return (
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "streamspider"
    )


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Creates a data folder, and explains a failure to write there."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "choose another with --data")
        raise StreamspiderError(
            f"cannot write to the data folder {folder} ({error.strerror}): {advice}"
        ) from error


def full_disk_warning(folder: Path) -> str | None:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return None
    blocks = disk.f_bavail if os.geteuid() else disk.f_bfree
    lacks_bytes = disk.f_blocks and blocks * disk.f_frsize < _LEAST_FREE
    lacks_inodes = disk.f_files and not disk.f_ffree
    if disk.f_flag & os.ST_RDONLY or not (lacks_bytes or lacks_inodes):
        return None
    return (
        f"the disk of {folder} is full: free some space, as with"
        " `streamspider prune --older-than AGE`"
    )


def open_lock(path: Path) -> BinaryIO:
    """A file to lock. The system frees the lock when its last holder closes it or dies."""
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)


def try_lock(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with open_lock(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
