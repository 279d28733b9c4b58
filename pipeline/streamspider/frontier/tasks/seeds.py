"""How work gets into the frontier: submitted items, lists pushed by hand, and the inbox."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from streamspider.frontier.connection import Connection
from streamspider.frontier.messages import Push
from streamspider.frontier.tasks import seed_codec as item_codec
from streamspider.frontier.tasks.seed_codec import Item
from streamspider.model import Seed

_MOST_ITEMS = 500
_MOST_BYTES = 256 * 1024
_ITEMS_SEARCHED = 2000


@dataclass
class Admission:
    """What some submitted items came to."""

    pushes: list[Push] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)  # keys of the items stored as failures
    seen: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Letter:
    id: str  # for a task that names none; the same after a crash
    message: bytes


class Intake:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._cursor = "0"

    def seeding(self) -> Sequence[str]:
        """Started tasks that still have items to admit."""
        with self.connection.commands() as redis:
            return [one.decode() for one in redis.smembers("spider:seeding")]

    def next_items(self, task: str) -> tuple[int, list[Item]]:
        with self.connection.commands() as redis:
            offset = int(redis.hget(f"spider:task:{task}", "seeded") or 0)
            texts = redis.lrange(f"spider:items:{task}", 0, _MOST_ITEMS - 1)
        items, size = [], 0
        for text in texts:
            items.append(item_codec.decode(text))
            size += len(text)
            if size > _MOST_BYTES:
                break
        return offset, items

    def holds(self, task: str, url: str) -> bool:
        """Whether the URL is among the first items that the task has yet to admit."""
        with self.connection.commands() as redis:
            texts = redis.lrange(f"spider:items:{task}", 0, _ITEMS_SEARCHED - 1)
        likely = (item_codec.decode(text) for text in texts if url.encode() in text)
        return any(isinstance(item, Seed) and item.url == url for item in likely)

    def was_pushed(self, url: str, domain: str) -> bool:
        """Whether the URL waits, as it was pushed by hand, near the head of a list."""
        with self.connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for key in "spider:seeds", f"{domain}.higher", f"{domain}.lower":
                reads.lpos(key, url, maxlen=_ITEMS_SEARCHED)
            return any(isinstance(place, int) for place in reads.execute(raise_on_error=False))

    def admit(self, task: str, offset: int, taken: int, admission: Admission, stages: str) -> None:
        """Does nothing if the items at `offset` were admitted meanwhile."""
        self.connection.run(
            "admit_items", task=task, offset=offset, taken=taken, stages=stages, **vars(admission)
        )

    def wake_tasks(self) -> bool:
        """True if there is more to do."""
        return bool(self.connection.run("wake_tasks"))

    def discover(self) -> bool:
        """Looks for lists pushed by hand. True if there is more to do."""
        cursor, more = self.connection.run("discover", cursor=self._cursor)
        self._cursor = cursor.decode()
        return bool(more)

    def next_letter(self, done: Letter | None = None, reason: str | None = None) -> Letter | None:
        """The inbox's oldest message. It is offered again until it is passed as `done`."""
        taken = self.connection.run(
            "take_inbox", id=f"inbox-{secrets.token_hex(6)}", done=done and done.id, reason=reason
        )
        return Letter(taken[0].decode(), taken[1]) if taken else None
