"""The spiders that came with tasks. Each is loaded aside, so that the step never waits for it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

from streamspider.config.settings import JobConfig
from streamspider.errors import PageError, describe
from streamspider.frontier import Frontier
from streamspider.spiders.code import SpiderCode
from streamspider.spiders.handler import Services
from streamspider.spiders.modules import VERSION
from streamspider.worker.hold_ups import HoldUps
from streamspider.worker.loaded_spiders import LoadedSpiders
from streamspider.worker.watchdog import Watchdog

_QUICK_LOAD_S = 0.05
_SLOW_LOAD_S = 3.0


class BrokenCodeError(PageError):
    """A task's own spider cannot be loaded here."""


class _Loading(NamedTuple):
    file: str
    since: float
    spiders: Future[LoadedSpiders]


class SubmittedSpiders:
    def __init__(
        self, config: JobConfig, frontier: Frontier, services: Services, watchdog: Watchdog | None
    ) -> None:
        self._config, self._code = config, frontier.code
        self._services, self._watchdog = services, watchdog
        self._versions: dict[str, _Loading] = {}  # by digest
        self._hold_ups = HoldUps(frontier)

    def get(self, digest: str) -> tuple[LoadedSpiders, str] | None:
        """With the name of the spider's file. None while it is being loaded."""
        if not self._config.worker.accept_code:
            raise PageError(
                "its spider came as a file, and this job runs no such code: "
                "restart the job with --accept-code and resume the task, or cancel it"
            )
        loading = self._versions.get(digest) or self._begin(digest)
        if digest in self.loading():
            return None
        if not loading.spiders.done():
            raise BrokenCodeError(
                f"{loading.file} has not loaded after {self._config.worker.page_timeout:g} s "
                "(--page-timeout): look there for a call that blocks"
            )
        if error := loading.spiders.exception():
            del self._versions[digest]  # so that it is tried again, as after a missing install
            cause = str(error) if isinstance(error, PageError) else describe(error).splitlines()[0]
            raise BrokenCodeError(f"its spider does not load in the job: {cause}")
        return loading.spiders.result(), loading.file

    def loading(self) -> list[str]:
        """The digests of those that still have time to load. `status` is told of slow ones."""
        self._hold_ups.report(map(_hold_up, self._versions.values()))
        too_early = time.monotonic() - self._config.worker.page_timeout
        return [
            digest
            for digest, one in self._versions.items()
            if not one.spiders.done() and one.since > too_early
        ]

    def unneeded(self) -> list[str]:
        """The digests of those whose tasks have all ended."""
        return self._code.gone(list(self._versions)) if self._versions else []

    def free(self, digest: str) -> None:
        self._versions.pop(digest).spiders.add_done_callback(_unload)

    def close(self) -> None:
        for digest in list(self._versions):
            self.free(digest)

    def _begin(self, digest: str) -> _Loading:
        if (text := self._code.get(digest)) is None:
            raise BrokenCodeError("Redis has lost its spider's file: submit it again")
        code = SpiderCode.from_text(text)
        loading = self._versions[digest] = _Loading(code.file, time.monotonic(), Future())
        work = loading.spiders, lambda: self._load(code)
        threading.Thread(target=_fulfil, args=work, name="loader", daemon=True).start()
        wait([loading.spiders], _QUICK_LOAD_S)
        return loading

    def _load(self, code: SpiderCode) -> LoadedSpiders:
        owner = f"{self._config.id} {code.digest}"
        sources = {**code.sources, VERSION: code.digest[:8]}
        spiders = LoadedSpiders(owner, sources, self._services, self._watchdog)
        if problems := spiders.catalog.problems:
            spiders.unload()
            raise PageError(problems[0])
        return spiders


def _fulfil(future: Future[LoadedSpiders], load: Callable[[], LoadedSpiders]) -> None:
    try:
        future.set_result(load())
    except BaseException as error:
        future.set_exception(error)


def _unload(loaded: Future[LoadedSpiders]) -> None:
    if not loaded.exception():
        loaded.result().unload()


def _hold_up(loading: _Loading) -> str:
    if loading.spiders.done() or time.monotonic() - loading.since < _SLOW_LOAD_S:
        return ""
    return f"{loading.file} holds up its own tasks: the file is slow to load, or blocks"
