"""A class data sharing archive in the user's cache, from which the JVM starts faster.

A job that finds none lists the classes it loads, and builds the archive in the background.
"""

from __future__ import annotations

import os
import subprocess
import threading
import zlib
from contextlib import suppress
from pathlib import Path

from streamspider.flink.local.jvm import class_path
from streamspider.local.files import cache_folder, open_lock, try_lock

_SETTLE_SECONDS = 5  # by then the workers run, and the list of classes is complete


class ClassArchive:
    def __init__(self, java: Path, scratch: Path) -> None:
        self._java = java
        self._classes = scratch / "classes"
        self._abandoned = threading.Event()
        self._builder: subprocess.Popen[bytes] | None = None
        # The JVM ignores an archive that was made from other files.
        files = [java.resolve(), *map(Path, class_path().split(os.pathsep))]
        key = zlib.crc32(repr([(file, file.stat().st_mtime) for file in files]).encode())
        self._path = cache_folder() / "classes" / f"{key:08x}.jsa"
        self._exists = os.access(self._path, os.R_OK)

    @property
    def flags(self) -> list[str]:
        if self._exists:
            return [f"-XX:SharedArchiveFile={self._path}"]
        return [f"-XX:DumpLoadedClassList={self._classes}"]

    def build_later(self) -> None:
        if not self._exists:
            threading.Thread(target=self._build, name="class-archive", daemon=True).start()

    def abandon(self) -> None:
        self._abandoned.set()
        if self._builder:
            self._builder.kill()
            self._builder.wait()

    def _build(self) -> None:
        if self._abandoned.wait(_SETTLE_SECONDS):
            return
        folder = self._path.parent
        with suppress(OSError):  # the job runs as well without
            folder.mkdir(parents=True, exist_ok=True)
            with open_lock(folder / "lock") as lock:
                if try_lock(lock) and not self._path.exists() and self._dump(folder / "partial"):
                    (folder / "partial").replace(self._path)
                    # Each is large, and every upgrade or new environment adds one.
                    for old in sorted(folder.glob("*.jsa"), key=os.path.getmtime)[:-3]:
                        old.unlink()

    def _dump(self, archive: Path) -> bool:
        listed = self._classes.read_bytes()
        classes = self._classes.with_suffix(".whole")
        classes.write_bytes(listed[: listed.rfind(b"\n") + 1])  # the JVM is still writing
        self._builder = subprocess.Popen(
            [
                *("nice", self._java, "-Xshare:dump", "-cp", class_path()),
                f"-XX:SharedClassListFile={classes}",
                f"-XX:SharedArchiveFile={archive}",
            ],
            cwd=classes.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return self._builder.wait() == 0
