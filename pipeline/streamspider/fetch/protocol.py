"""What every fetcher promises."""

from __future__ import annotations

from typing import Protocol

from streamspider.model import Failure, HttpRequest, HttpResponse

Finished = tuple[HttpRequest, HttpResponse | Failure]


class Fetcher(Protocol):
    """Keeps many requests open for one thread. Each started request finishes exactly once."""

    def start(self, request: HttpRequest) -> None:
        """Never blocks and never raises: a request that cannot be sent finishes as a failure."""

    def poll(self, wait: float) -> list[Finished]:
        """The requests that have finished, as soon as there is one and at most after `wait`."""

    def close(self) -> None:
        """Drops open requests and connections."""
