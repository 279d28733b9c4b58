"""The file that an export is written to."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from streamspider.errors import InputError, StreamspiderError

_SCHEME = re.compile(r"\s*([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


def scheme_of(name: str) -> str:
    """Empty for a path."""
    return found[1].lower() if (found := _SCHEME.match(name)) else ""


def replacing(name: str) -> AbstractContextManager[BinaryIO]:
    """A file or object takes its name only when it is whole, so a failure spoils no earlier one.

    Entering it fails if the name cannot be written.
    """
    if not (scheme := scheme_of(name)):
        return _replacing_file(name)
    if scheme != "s3":
        raise InputError(f"export cannot write to {scheme}://: give a path, or s3://BUCKET/KEY")
    from streamspider.export.s3 import uploading

    return uploading(name.strip())


@contextmanager
def _replacing_file(name: str) -> Iterator[BinaryIO]:
    given = Path(os.path.expanduser(name))
    try:
        is_stream = os.path.abspath(given).startswith(("/dev/std", "/dev/fd/", "/proc/"))
        if is_stream or (given.exists() and not given.is_file()):
            with given.open("wb") as out:
                yield out
        else:
            with _renamed_when_whole(Path(os.path.realpath(given))) as out:
                yield out
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno is None:  # not the system's, such as a TimeoutError
            raise
        raise StreamspiderError(f"cannot write {name}: {error.strerror}") from None


@contextmanager
def _renamed_when_whole(target: Path) -> Iterator[BinaryIO]:
    """The partial file's name is fixed, so that the next export replaces what a killed one left."""
    partial = target.with_name(f".{target.name}.partial")
    with partial.open("ab") as out:
        if not _claim(out, partial):
            raise StreamspiderError(f"another export is writing {target}: wait for it to end")
        try:
            out.truncate(0)
            with suppress(OSError):  # there may be none, and some file systems have no modes
                shutil.copymode(target, partial)
            yield out
            out.flush()
            os.fsync(out.fileno())
            partial.replace(target)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise


def _claim(out: BinaryIO, partial: Path) -> bool:
    try:
        fcntl.flock(out, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(out.fileno()), partial.stat())
    except (BlockingIOError, FileNotFoundError):  # it is held, or has just been renamed
        return False
