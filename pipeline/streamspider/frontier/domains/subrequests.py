"""Turns on any domain for the requests that rendered pages make."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

from streamspider.frontier.connection import Connection
from streamspider.frontier.domains.origins import encode_health
from streamspider.policy.health import Health


class Ticket(NamedTuple):
    """One subrequest. It counts as open until it is closed, or its lease is gone."""

    token: str  # of its page's lease
    number: int
    domain: str
    origin: str


class Subrequests:
    """Times are seconds."""

    def __init__(self, connection: Connection) -> None:
        self._run = connection.run

    def begin(self, token: str, ended: float) -> bool:
        """False if the lease is lost. Its document `ended` at this time.monotonic()."""
        ago = int((time.monotonic() - ended) * 1000) - 1
        return bool(self._run("domains/begin_drawing", token=token, ended_ago=ago))

    def open(
        self, ticket: Ticket, crawl_delay: float, *, own: bool, lifetime: float, most: int
    ) -> tuple[float, bool, float, float] | None:
        """The wait, whether the site has asked for it, and the domain's gap and back-off.

        Without a wait, the request is open. None if the lease is lost.
        """
        wait, held, gap, backoff = self._run(
            "domains/open_subrequest",
            **ticket._asdict(),
            crawl_delay=_ms(crawl_delay),
            own=own,
            lifetime=_ms(lifetime),
            most=most,
        )
        return None if wait < 0 else (wait / 1000, bool(held), gap / 1000, backoff / 1000)

    def close(
        self,
        ticket: Ticket,
        crawl_delay: float,
        backoff: float | None = None,
        pause: float = 0.0,
        given_up: Health | None = None,
        *,
        lent: bool = False,
    ) -> None:
        """With `given_up`, the pause is the origin's alone, and its URLs fail meanwhile.

        `lent`: it was opened under a gap, and so has kept leases away.
        """
        self._run(
            "domains/close_subrequest",
            **ticket._asdict(),
            crawl_delay=_ms(crawl_delay),
            lent=lent,
            backoff=None if backoff is None else _ms(backoff),
            pause=0 if given_up else _ms(pause),
            given_up=given_up and {"health": encode_health(given_up), "lasts": _ms(pause)},
        )

    def save_robots(self, origin: str, domain: str, text: bytes, crawl_delay: float) -> None:
        robots, delay = text.decode("latin-1"), _ms(crawl_delay)
        self._run(
            "domains/save_robots", origin=origin, domain=domain, robots=robots, crawl_delay=delay
        )


def _ms(seconds: float) -> int:
    return math.ceil(seconds * 1000)
