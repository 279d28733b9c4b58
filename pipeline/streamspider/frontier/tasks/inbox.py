"""The list to which other programs push tasks."""

from __future__ import annotations

import secrets
from dataclasses import dataclass

from streamspider.frontier.connection import Connection


@dataclass(frozen=True)
class InboxMessage:
    id: str  # for a task that names none; the same after a crash
    content: bytes


class Inbox:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def next(
        self, done: InboxMessage | None = None, refusal: str | None = None
    ) -> InboxMessage | None:
        """The oldest message. It is offered again until it is passed as `done`."""
        taken = self._connection.run(
            "tasks/take_inbox",
            id=f"inbox-{secrets.token_hex(6)}",
            done=done and done.id,
            reason=refusal,
        )
        return InboxMessage(taken[0].decode(), taken[1]) if taken else None
