"""Runs the job on a local mini-cluster, and stops it without losing or repeating work."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from streamspider.config.settings import JobConfig
from streamspider.control.backend import Backend
from streamspider.control.machine import running_warnings
from streamspider.errors import UnavailableError
from streamspider.fetch.connections import descriptor_warning
from streamspider.flink.local.job import LocalJob
from streamspider.flink.local.output import Show

_DRAIN_S = 5.0
_FORGET_S = 60.0


@contextmanager
def local_job(backend: Backend, config: JobConfig, show: Show) -> Iterator[LocalJob]:
    leases = backend.frontier.leases
    try:
        with LocalJob(config, backend.location.folder, show) as job:
            yield job
            with suppress(UnavailableError):
                leases.drain(config.id)
                _wait_for_leases(backend, config.id)
    finally:
        with suppress(UnavailableError):
            leases.dismiss(config.id)


class Watch:
    """Tells of each trouble with the machine or the job once, when it begins."""

    def __init__(self, backend: Backend, config: JobConfig, tell: Callable[[str], None]) -> None:
        self._backend, self._tell = backend, tell
        self._look_at = 0.0
        self.warnings: list[str] = []
        self._seen_at: dict[str, float] = {}
        if warning := descriptor_warning(config.worker.concurrency):
            tell(f"Warning: {warning}")

    def look(self) -> None:
        """Raises StoreLostError if the store or the data folder is gone."""
        if time.monotonic() < self._look_at:
            return
        before, self.warnings = self.warnings, running_warnings(self._backend)
        self._look_at = time.monotonic() + 1
        for warning in self.warnings:
            if warning not in before:
                self._tell(f"Warning: {warning}")
        with suppress(UnavailableError):
            self.tell_hold_ups()

    def tell_hold_ups(self) -> None:
        """One that comes and goes is told once."""
        now = time.monotonic()
        self._seen_at = {one: at for one, at in self._seen_at.items() if now - at < _FORGET_S}
        for warning in self._backend.frontier.overview.hold_ups():
            if warning not in self._seen_at:
                self._tell(f"Warning: {warning}")
            self._seen_at[warning] = now


def _wait_for_leases(backend: Backend, job: str) -> None:
    overview, deadline = backend.frontier.overview, time.monotonic() + _DRAIN_S
    while time.monotonic() < deadline:
        if not any(worker.leases for worker in overview.workers() if worker.job == job):
            return
        time.sleep(0.05)
