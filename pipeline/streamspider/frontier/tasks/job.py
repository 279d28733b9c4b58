"""What the long-lived job tells submitters of itself."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import ServerKey

JobState = Literal["starting", "running", "stopped"]

_FIELD = b"job"
# A job that has not repeated its state for this long was killed.
_HOLDS_S = {"starting": 120.0, "running": 6.0, "stopped": 0.0}


@dataclass(frozen=True)
class JobStatus:
    """Unless it is running, the rest is of the job that ran last."""

    state: JobState = "stopped"
    spiders: Sequence[str] = ()
    need_seeds: Sequence[str] = ()  # the spiders that are known not to start themselves
    accepts_code: bool = False


class Job:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def status(self) -> JobStatus:
        with self._connection.commands() as redis:
            text = redis.hget(ServerKey.STATE, _FIELD)
        if not text:
            return JobStatus()
        until, fields = json.loads(text)
        status = JobStatus(**fields)
        return status if self._connection.now() < until else replace(status, state="stopped")

    def publish(self, status: JobStatus) -> None:
        until = self._connection.now() + _HOLDS_S[status.state]
        self._connection.run("note", [_FIELD], value=json.dumps([until, asdict(status)]))

    def note_state(self, state: JobState) -> None:
        self.publish(replace(self.status(), state=state))
