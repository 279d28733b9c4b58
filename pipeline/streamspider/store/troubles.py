"""What each database's errors mean to us."""

from __future__ import annotations

import re
from enum import Enum, auto

from sqlalchemy.exc import DataError, DBAPIError, IntegrityError


class Trouble(Enum):
    CONTENTION = auto()
    DUPLICATE = auto()
    CONTENT = auto()
    READ_ONLY = auto()
    FULL = auto()
    GONE = auto()
    OUTAGE = auto()


_TROUBLES: dict[object, Trouble] = {
    # SQLite's busy timeout does not cover every case, such as the switch to WAL.
    "SQLITE_BUSY": Trouble.CONTENTION,
    "SQLITE_BUSY_RECOVERY": Trouble.CONTENTION,
    "SQLITE_CONSTRAINT_UNIQUE": Trouble.DUPLICATE,
    "SQLITE_CONSTRAINT_PRIMARYKEY": Trouble.DUPLICATE,
    "SQLITE_READONLY": Trouble.READ_ONLY,
    "SQLITE_READONLY_DIRECTORY": Trouble.READ_ONLY,
    "SQLITE_FULL": Trouble.FULL,
    "SQLITE_IOERR_SHMSIZE": Trouble.FULL,
    1213: Trouble.CONTENTION,  # MySQL: deadlock
    1062: Trouble.DUPLICATE,
    1153: Trouble.CONTENT,  # packet too large
    1292: Trouble.CONTENT,  # incorrect value
    1644: Trouble.CONTENT,  # raised by a trigger
    3819: Trouble.CONTENT,  # check constraint
    4025: Trouble.CONTENT,  # the same on MariaDB
    1290: Trouble.READ_ONLY,
    1792: Trouble.READ_ONLY,
    1836: Trouble.READ_ONLY,
    1021: Trouble.FULL,
    1114: Trouble.FULL,
    1049: Trouble.GONE,
    "40001": Trouble.CONTENTION,  # PostgreSQL: serialization failure
    "40P01": Trouble.CONTENTION,  # deadlock
    "23505": Trouble.DUPLICATE,
    "25006": Trouble.READ_ONLY,
    "53100": Trouble.FULL,
    "54000": Trouble.CONTENT,  # too large for an index
    "P0001": Trouble.CONTENT,  # raised by a trigger
}


def trouble_of(error: DBAPIError) -> Trouble:
    cause = error.orig
    codes = (
        getattr(cause, "sqlite_errorname", None),
        cause.args[0] if cause and cause.args else None,
        getattr(cause, "sqlstate", None),
    )
    for code in codes:
        if code in _TROUBLES:
            return _TROUBLES[code]
    if isinstance(error, DataError | IntegrityError):
        return Trouble.CONTENT
    # psycopg has no code for what goes wrong while it connects.
    is_gone = re.search(r'FATAL: +database ".*" does not exist', str(cause))
    return Trouble.GONE if is_gone else Trouble.OUTAGE
