"""Connections and transactions: what is tried again, and what each failure means."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Row
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from streamspider.errors import InputError, StoreUnavailableError, StreamspiderError
from streamspider.store.engines import PATIENCE, describe, open_engine, parse_url
from streamspider.store.migrations import migrate

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]

# A duplicate key is another writer's row, which the next try sees. One that persists is not.
_DUPLICATE_TRIES = 6


class RefusedError(StreamspiderError):
    """The database will never take this content."""


class _Trouble(Enum):
    CONTENTION = auto()
    DUPLICATE = auto()
    CONTENT = auto()
    OUTAGE = auto()


_TROUBLES: dict[object, _Trouble] = {
    # SQLite's busy timeout does not cover every case, such as the switch to WAL.
    "SQLITE_BUSY": _Trouble.CONTENTION,
    "SQLITE_BUSY_RECOVERY": _Trouble.CONTENTION,
    "SQLITE_CONSTRAINT_UNIQUE": _Trouble.DUPLICATE,
    "SQLITE_CONSTRAINT_PRIMARYKEY": _Trouble.DUPLICATE,
    1213: _Trouble.CONTENTION,  # MySQL: deadlock
    1062: _Trouble.DUPLICATE,
    1153: _Trouble.CONTENT,  # packet too large
    1292: _Trouble.CONTENT,  # incorrect value
    1644: _Trouble.CONTENT,  # raised by a trigger
    3819: _Trouble.CONTENT,  # check constraint
    4025: _Trouble.CONTENT,  # the same on MariaDB
    "40001": _Trouble.CONTENTION,  # PostgreSQL: serialization failure
    "40P01": _Trouble.CONTENTION,  # deadlock
    "23505": _Trouble.DUPLICATE,
    "54000": _Trouble.CONTENT,  # too large for an index
    "P0001": _Trouble.CONTENT,  # raised by a trigger
}


class Database:
    """Work is given as a function, since a deadlock or a stale connection runs it again."""

    def __init__(self, url: str) -> None:
        self._url = parse_url(url)
        self.kind = self._url.get_backend_name()
        self._engine = open_engine(self._url)
        self._ready = False
        self._preparing = threading.Lock()

    def close(self) -> None:
        self._engine.dispose()

    def rows(self, query: Executable) -> Sequence[AnyRow]:
        return self.run(lambda connection: connection.execute(query).all())

    def run(self, work: Callable[[Connection], T]) -> T:
        """Outside a transaction."""
        if not self._ready:
            self._prepare()
        return self._persist(work)

    def transact(self, work: Callable[[Connection], T]) -> T:
        """In one transaction. It may be repeated after a lost commit, so it must be idempotent."""

        def transaction(connection: Connection) -> T:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.kind == "sqlite" else "BEGIN")
            result = work(connection)
            connection.commit()
            return result

        return self.run(transaction)

    def _prepare(self) -> None:
        if not self._preparing.acquire(timeout=PATIENCE + 1):
            raise self._unavailable("no answer yet")
        try:
            if not self._ready:
                if self.kind == "sqlite":
                    Path(str(self._url.database)).parent.mkdir(parents=True, exist_ok=True)
                self._persist(migrate)
                self._ready = True
        except OSError as error:
            raise self._unavailable(str(error.strerror)) from None
        finally:
            self._preparing.release()

    def _connect(self) -> Connection:
        try:
            return self._engine.connect()
        except (TypeError, ValueError):
            raise InputError(
                "the store URL has a port or an option after ? that its driver does not accept"
            ) from None

    def _persist(self, work: Callable[[Connection], T]) -> T:
        deadline = time.monotonic() + PATIENCE - 1
        duplicates = 0
        reconnected = False
        while True:
            try:
                with self._connect() as connection:
                    return work(connection)
            except DBAPIError as error:
                trouble = _trouble(error)
                in_time = time.monotonic() < deadline
                duplicates += trouble is _Trouble.DUPLICATE
                if trouble is _Trouble.CONTENT or duplicates == _DUPLICATE_TRIES:
                    raise RefusedError(self._reason(error)) from None
                if error.connection_invalidated and in_time and not reconnected:
                    reconnected = True
                elif trouble is _Trouble.DUPLICATE or (trouble is _Trouble.CONTENTION and in_time):
                    time.sleep(random.uniform(0, 0.02))
                else:
                    raise self._unavailable(self._reason(error)) from None

    def _reason(self, error: DBAPIError) -> str:
        arguments = error.orig.args if error.orig else ()
        reason = str(arguments[-1]) if arguments else ""
        for secret in (self._url.password, self._url.query.get("password")):
            # A password that is also the user's or the database's name stays hidden too.
            if isinstance(secret, str) and secret:
                reason = reason.replace(secret, "***")
        return reason.strip().partition("\n")[0][:300] or "the connection was lost"

    def _unavailable(self, reason: str) -> StoreUnavailableError:
        advice = (
            "check the file, its folder's permissions and free space, and what else has it open"
            if self.kind == "sqlite"
            else "check the server and the store URL"
        )
        return StoreUnavailableError(
            f"cannot use the store {describe(self._url)} ({reason}): {advice}"
        )


def _trouble(error: DBAPIError) -> _Trouble:
    cause = error.orig
    codes = (
        getattr(cause, "sqlite_errorname", None),
        cause.args[0] if cause and cause.args else None,
        getattr(cause, "sqlstate", None),
    )
    for code in codes:
        if code in _TROUBLES:
            return _TROUBLES[code]
    return _Trouble.CONTENT if isinstance(error, DataError | IntegrityError) else _Trouble.OUTAGE
