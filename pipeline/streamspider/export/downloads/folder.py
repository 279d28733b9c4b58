"""The folder that files are exported to. Nothing in it is replaced, but for an earlier index."""

from __future__ import annotations

import filecmp
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath

from streamspider.errors import InputError

_INDEX_STARTS = (b'{"path": ', b"\xef\xbb\xbfpath,url,requested_url,")


class Folder:
    def __init__(self, root: Path, index_name: str) -> None:
        self.root, self.index = root, root / index_name
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is a file: give a folder for the files")
        if self.index.is_symlink() or (self.index.exists() and not _is_index(self.index)):
            raise InputError(f"{self.index} is no export's index: move it, or give another folder")

    @contextmanager
    def partial(self) -> Iterator[Path]:
        """A free name for a file that is not whole yet."""
        self.root.mkdir(parents=True, exist_ok=True)
        path = self.root / f".{secrets.token_hex(8)}.partial"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def keep(self, partial: Path, wanted: PurePosixPath) -> PurePosixPath:
        """Where it now is. A number is added if something else has that name, as an edited copy."""
        parent = self.root / wanted.parent
        if parent.is_symlink():
            raise InputError(f"{parent} is a symbolic link: move it, or give another folder")
        parent.mkdir(exist_ok=True)
        names = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
        name = next(one for one in names if _can_hold(self.root / one, partial))
        if not (self.root / name).exists():
            partial.rename(self.root / name)
        return name


def _can_hold(path: Path, content: Path) -> bool:
    if path.is_symlink():
        return False
    return not path.exists() or filecmp.cmp(path, content, shallow=False)


def _is_index(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        line = file.readline(2**16)
    return line.startswith(_INDEX_STARTS) and b"requested_url" in line
