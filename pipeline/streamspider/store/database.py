"""Connections and transactions: what is tried again, and what each failure means."""

from __future__ import annotations

import errno
import os
import random
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Row
from sqlalchemy.exc import DBAPIError

from streamspider.errors import InputError, StoreUnavailableError, StreamspiderError
from streamspider.store import identity
from streamspider.store.engines import PATIENCE, describe, open_engine, parse_url
from streamspider.store.migrations import migrate
from streamspider.store.sqlite_file import SqliteFile
from streamspider.store.troubles import Trouble, trouble_of

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]

# A duplicate key is another writer's row, which the next try sees. One that persists is not.
_DUPLICATE_TRIES = 6


class RefusedError(StreamspiderError):
    """The database will never take this content."""


class _DroppedError(StoreUnavailableError):
    """The server has no such database."""


class _ReadOnlyError(StoreUnavailableError):
    """The file or the server takes no writes."""


_ERRORS = {Trouble.GONE: _DroppedError, Trouble.READ_ONLY: _ReadOnlyError}


class Database:
    """Work is given as a function, since a deadlock or a stale connection runs it again.

    A job gives `marks`, and then uses no other store than the one that is noted there.
    """

    def __init__(self, url: str, marks: identity.Marks | None = None) -> None:
        self._url, self._marks = parse_url(url), marks
        self.kind = self._url.get_backend_name()
        self.file = SqliteFile(str(self._url.database)) if self.kind == "sqlite" else None
        # As `anchored` spells it for workers, so that each command finds the same note.
        self.address = os.path.abspath(self.file.path) if self.file else describe(self._url)
        self._read_only = bool(self.file and not marks and self.file.is_read_only)
        self._engine = open_engine(self._url, self.file if self._read_only else None)
        self._ready = False
        self._preparing = threading.Lock()
        self._name = ""
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._opened: tuple[int, ...] | None = None

    def close(self) -> None:
        self._engine.dispose()
        if self._scratch:
            self._scratch.cleanup()
        if self.file and self._marks:
            self.file.trim_reserve()

    def rows(self, query: Executable) -> Sequence[AnyRow]:
        return self.run(lambda connection: connection.execute(query).all())

    def run(self, work: Callable[[Connection], T]) -> T:
        """Outside a transaction."""
        self._notice_new_file()
        if not self._ready:
            self._prepare()
        result = self._persist(partial(self._if_same_store, work) if self._marks else work)
        if self._notice_new_file():
            raise self._unavailable("its file was deleted or changed while in use")
        return result

    def transact(self, work: Callable[[Connection], T]) -> T:
        """In one transaction. It may be repeated after a lost commit, so it must be idempotent."""

        def transaction(connection: Connection) -> T:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.kind == "sqlite" else "BEGIN")
            result = work(connection)
            connection.commit()
            return result

        if self._read_only:
            raise self._unavailable("it is read-only", Trouble.READ_ONLY)
        self._notice_new_file()
        if self.file and self._marks and self._ready and not self.file.keep_reserve():
            raise self._unavailable("its disk is full", Trouble.FULL)
        return self.run(transaction)

    def compare(self, noted: identity.Mark, *, by_age: bool) -> None:
        """Raises StoreLostError if this is not the noted store. Creates nothing."""
        self._notice_new_file()
        if self.file and not os.path.exists(self.file.path):
            raise identity.lost(self.address, "has been deleted or moved")
        try:
            self._opened = self._opened or self._file_version()
            found = self._persist(identity.read_mark)
        except _DroppedError:
            raise identity.lost(self.address, "has been dropped") from None
        if not found or found[0] != noted[0]:
            self._start_over()
            raise identity.lost(self.address, "has been emptied or replaced by another")
        if by_age and found[1] < noted[1]:
            raise identity.lost(self.address, "has been replaced by an older copy")

    def _if_same_store(self, work: Callable[[Connection], T], connection: Connection) -> T:
        if identity.read_name(connection) != self._name:
            self._start_over()
            raise identity.lost(self.address, "has been emptied or replaced by another")
        return work(connection)

    def _file_version(self) -> tuple[int, ...] | None:
        # A read-only file without a log is read without locks, so it must not change at all.
        return self.file.version(self._read_only and not self.file.has_log) if self.file else None

    def _notice_new_file(self) -> bool:
        if not self._opened or (version := self._file_version()) == self._opened:
            return False
        self._opened = version or self._opened
        self._start_over()
        return True

    def _start_over(self) -> None:
        """The address may lead elsewhere by now, as after a failover."""
        self._ready = False
        self._engine.dispose()

    def _prepare(self) -> None:
        if not self._preparing.acquire(timeout=PATIENCE + 1):
            raise self._unavailable("no answer yet")
        try:
            if not self._ready:
                self._open()
                self._ready = True
        except OSError as error:
            raise self._unavailable(str(error.strerror)) from None
        finally:
            self._preparing.release()

    def _open(self) -> None:
        if noted := self._marks and self._marks.store_mark(self.address):
            self.compare(noted, by_age=False)
        if self.file:
            if self._opened and not self._file_version():
                raise self._unavailable("its file has been deleted or moved")
            self.file.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._persist(migrate)
        except _ReadOnlyError:
            if not self._read_only:
                raise
            self._upgrade_a_copy()
        self._opened = self._file_version()
        if self._marks:
            mark = noted or self._persist(identity.ensure_mark)
            if not noted:
                self._marks.note_store(self.address, mark)
            self._name = mark[0]

    def _upgrade_a_copy(self) -> None:
        """A read-only file with older tables is read through a temporary copy."""
        self._scratch = tempfile.TemporaryDirectory(prefix="streamspider-store-")
        copy = os.path.join(self._scratch.name, "pages.db")
        self._persist(lambda connection: connection.exec_driver_sql("VACUUM INTO ?", (copy,)))
        self._engine.dispose()
        self._engine = open_engine(self._url.set(database=copy))
        self._persist(migrate)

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
                trouble = trouble_of(error)
                in_time = time.monotonic() < deadline
                duplicates += trouble is Trouble.DUPLICATE
                if trouble is Trouble.CONTENT or duplicates == _DUPLICATE_TRIES:
                    raise RefusedError(self._reason(error)) from None
                if trouble is Trouble.DUPLICATE or (trouble is Trouble.CONTENTION and in_time):
                    time.sleep(random.uniform(0, 0.02))
                    continue
                # A demoted server keeps its connections, and only a new one finds its successor.
                is_stale = error.connection_invalidated or trouble is Trouble.READ_ONLY
                if not self.file:
                    self._engine.dispose()
                if not is_stale or not in_time or reconnected:
                    self._ready = self._ready and not self._marks
                    raise self._unavailable(self._reason(error), trouble) from None
                reconnected = True

    def _reason(self, error: DBAPIError) -> str:
        arguments = error.orig.args if error.orig else ()
        reason = str(arguments[-1]) if arguments else ""
        for secret in (self._url.password, self._url.query.get("password")):
            # A password that is also the user's or the database's name stays hidden too.
            if isinstance(secret, str) and secret:
                reason = reason.replace(secret, "***")
        return reason.strip().partition("\n")[0][:300] or "the connection was lost"

    def _unavailable(self, reason: str, trouble: Trouble = Trouble.OUTAGE) -> StoreUnavailableError:
        if trouble is Trouble.FULL:
            advice = "free some space, as with `streamspider prune --older-than AGE`"
        elif _is_out_of_descriptors():
            reason, advice = "this process has too many open files", "raise `ulimit -n`"
        elif self.file and trouble is Trouble.READ_ONLY:
            advice = "make it and its folder writable, or work on a copy"
        elif self.file:
            advice = (
                "check the file, its folder's permissions and free space, and what else has it open"
            )
        elif trouble is Trouble.READ_ONLY:
            advice = "it is read-only, so point the store's address at the primary"
        else:
            advice = "check the server and the store URL"
        kind = _ERRORS.get(trouble, StoreUnavailableError)
        return kind(f"cannot use the store {describe(self._url)} ({reason}): {advice}")


def _is_out_of_descriptors() -> bool:
    """SQLite says only that it cannot open its file."""
    try:
        for descriptor in os.pipe():
            os.close(descriptor)
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return False
