"""Waiting out an outage of Redis or the store."""

from __future__ import annotations

import logging
import time
from types import TracebackType

from streamspider.errors import UnavailableError

log = logging.getLogger(__name__)


class Outage:
    """`with outage:` swallows an outage and logs it once; `may_try` spaces the tries."""

    def __init__(self, pause: float = 0.5) -> None:
        self.error: UnavailableError | None = None
        self._pause = pause
        self._next_try = 0.0

    @property
    def may_try(self) -> bool:
        return self.error is None or time.monotonic() >= self._next_try

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> bool:
        if isinstance(error, UnavailableError):
            if self.error is None:
                log.warning("waiting: %s", error)
            self.error, self._next_try = error, time.monotonic() + self._pause
            return True
        if error is None and self.error:
            log.info("going on after: %s", self.error)
            self.error = None
        return False
