"""The file that an export is written to."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from streamspider.errors import StreamspiderError


@contextmanager
def replacing(name: str) -> Iterator[BinaryIO]:
    """A file takes its name only when it is whole, so a failed export spoils no earlier one."""
    target = Path(os.path.expanduser(name))
    direct = target.is_symlink() or (target.exists() and not target.is_file())
    partial = target if direct else target.with_name(f".{target.name}.partial")
    try:
        with partial.open("wb") as out:
            yield out
        if not direct:
            partial.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StreamspiderError(f"cannot write {name}: {error.strerror}") from None
    finally:
        if not direct and partial.exists():
            partial.unlink()
