"""The submitter's files that a cluster job depends on, and how a worker elsewhere gets at them."""

from __future__ import annotations

import os
import socket
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO

from streamspider.config.settings import JobConfig
from streamspider.errors import InputError
from streamspider.flink import compat

ONE_MACHINE = (
    "SQLite is a file on one machine, so workers elsewhere would each fill a copy of their own: "
    "give --store a MySQL or PostgreSQL URL"
)


@dataclass(frozen=True)
class SqliteFile:
    """One file under one kernel. A network mount will not do: SQLite's writers share memory."""

    path: str
    machine: str
    identity: tuple[int, int] | None

    @classmethod
    def at(cls, path: str) -> SqliteFile:
        identity = None
        with suppress(OSError):
            found = os.stat(path)
            identity = found.st_dev, found.st_ino
        return cls(path, _machine(), identity)

    def check_here(self) -> None:
        here, worker = self.at(self.path), f"this worker on {socket.gethostname()}"
        if here.machine != self.machine:
            raise InputError(f"{worker} is not where the job was submitted, and {ONE_MACHINE}")
        if here.identity != self.identity:
            raise InputError(
                f"for {worker}, {self.path} is missing or is not the SQLite file that the job was "
                "submitted with: submit it again, or give --store a MySQL or PostgreSQL URL"
            )


@dataclass(frozen=True)
class SubmittedFiles:
    """Empty for a local job, whose workers see what its command sees."""

    sqlite: SqliteFile | None = None
    ca_certificates: bytes = b""  # the content of --ca-file

    @classmethod
    def of(cls, config: JobConfig) -> SubmittedFiles:
        from streamspider.store.engines import parse_url
        from streamspider.store.store import Store

        sqlite, url, ca_file = None, parse_url(config.store_url), config.worker.ca_file
        if url.get_backend_name() == "sqlite":
            with Store(config.store_url) as store:
                store.check()  # creates the file
            sqlite = SqliteFile.at(str(url.database))
        return cls(sqlite, Path(ca_file).read_bytes() if ca_file else b"")

    def config_here(self, config: JobConfig) -> JobConfig:
        """The configuration for this machine. Raises InputError if it must do no work."""
        if self.sqlite:
            self.sqlite.check_here()
        if not self.ca_certificates:
            return config
        return replace(
            config, worker=replace(config.worker, ca_file=_file(self.ca_certificates).name)
        )


def _machine() -> str:
    """Containers that share a kernel can share the file too, whatever their host names."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    except OSError:
        return socket.gethostname()


@cache
def _file(content: bytes) -> IO[bytes]:
    file = tempfile.NamedTemporaryFile(dir=compat.worker_folder())  # noqa: SIM115
    file.write(content)
    file.flush()
    return file
