"""What the cluster knows of each scheme, host and port: its robots.txt and its health."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import DomainKey
from streamspider.policy.health import HEALTHY, Health

_STORED_NAMES = {
    "failures": "strikes",
    "home_page_answers": "reprieves",
    "cause": "ailment",
    "ask_home_page": "in_doubt",
    "binds_new_tasks": "firm",
}


@dataclass(frozen=True, slots=True)
class Origin:
    robots: bytes | None
    read_at: float  # 0: robots.txt is not read yet
    health: Health


class Origins:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, name: str, known_read_at: float | None = None) -> Origin:
        """Its robots.txt is left out if it is the one that was read at `known_read_at`."""
        key = DomainKey.ORIGIN + name
        with self._connection.commands() as redis:
            stamp, health = redis.hmget(key, "read_at", "health")
            read_at = int(stamp or 0) / 1000
            robots = redis.hget(key, "robots") if stamp and read_at != known_read_at else None
        body = None if robots is None else robots.decode().encode("latin-1")
        return Origin(body, read_at, decode_health(health) if health else HEALTHY)

    def claim_robots(self, name: str, token: str) -> bool:
        """Whether this lease is the one in the cluster to fetch the origin's robots.txt."""
        return bool(self._connection.run("domains/claim_robots", origin=name, token=token))


def encode_health(health: Health) -> str:
    """Excused failures are stored as a negative number of failures."""
    if health == HEALTHY:
        return ""
    fields = asdict(health)
    fields["failures"] -= fields.pop("excused")
    return json.dumps({_STORED_NAMES.get(name, name): value for name, value in fields.items()})


def decode_health(text: bytes) -> Health:
    fields = json.loads(text)
    for name, stored in _STORED_NAMES.items():
        fields[name] = fields.pop(stored)
    failures = fields.pop("failures")
    return Health(failures=max(failures, 0), excused=max(-failures, 0), **fields)
