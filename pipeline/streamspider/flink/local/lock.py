"""One crawl at a time on a data folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from streamspider.errors import StreamspiderError
from streamspider.flink.local.scratch import end_remembered
from streamspider.local.files import open_lock, try_lock, writing_to


@contextmanager
def crawl_lock(folder: Path) -> Iterator[None]:
    """Claims the folder, and ends whatever a killed crawl left running there."""
    with ExitStack() as stack:
        with writing_to(folder):
            lock = stack.enter_context(open_lock(folder / "crawl.lock"))
            if not try_lock(lock):
                holder = lock.read(20)
                process = f" (process {int(holder)})" if holder.isdigit() else ""
                raise StreamspiderError(
                    f"another crawl{process} is using {folder}: "
                    "wait for it, stop it, or choose another folder with --data"
                )
            lock.truncate()
            lock.write(b"%d" % os.getpid())
            end_remembered(folder)
        yield
