"""Tells the store that a crawl wrote to from another, or an older copy, at the same address.

The store holds a random name and a serial number that grows with the crawl. Redis notes both.
"""

from __future__ import annotations

import secrets
from typing import Protocol

from sqlalchemy import Connection, insert, inspect, select, update

from streamspider.errors import StoreLostError
from streamspider.store.tables import identity

Mark = tuple[str, int]  # the name and the serial number


class Marks(Protocol):
    """Where the mark of the store at each address is noted."""

    def store_mark(self, address: str) -> Mark | None: ...

    def note_store(self, address: str, mark: Mark) -> None: ...


def read_mark(connection: Connection) -> Mark | None:
    """Changes nothing, so that a backup can still be restored into an empty database."""
    if not inspect(connection).has_table(identity.name):
        return None
    row = connection.execute(select(identity.c.name, identity.c.serial)).first()
    return (row.name, row.serial) if row else None


def ensure_mark(connection: Connection) -> Mark:
    while not (mark := read_mark(connection)):
        connection.execute(insert(identity).values(id=1, name=secrets.token_hex(16), serial=0))
    return mark


def read_name(connection: Connection) -> str | None:
    return connection.exec_driver_sql(f"SELECT name FROM {identity.name}").scalar()


def advance(noted: Mark, connection: Connection) -> Mark | None:
    """None for an older copy, which so stays known as one."""
    is_current = identity.c.serial >= noted[1]
    step = update(identity).where(is_current).values(serial=identity.c.serial + 1)
    return read_mark(connection) if connection.execute(step).rowcount else None


def lost(address: str, what: str) -> StoreLostError:
    return StoreLostError(
        f"the store {address} {what}, so pages that were fetched are missing: put the right one"
        " back, or start `crawl` or `run` with --accept-store to go on without them"
    )
