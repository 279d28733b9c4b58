"""From a store URL to an engine, with each database's durability and time limits."""

from __future__ import annotations

import os
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from streamspider.errors import InputError
from streamspider.store.sqlite_file import SqliteFile

# Seconds to wait for a connection or a lock.
PATIENCE = 4

_DRIVERS = {
    "sqlite": "sqlite+pysqlite",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}
_CONNECT_ARGUMENTS: dict[str, dict[str, Any]] = {
    "sqlite": {"timeout": PATIENCE},
    "mysql": {"connect_timeout": PATIENCE, "read_timeout": 6, "write_timeout": 6},
    "postgresql": {
        "connect_timeout": PATIENCE,
        "tcp_user_timeout": 5000,
        "keepalives_idle": 2,
        "keepalives_interval": 1,
        "keepalives_count": 3,
        "client_encoding": "utf8",
    },
}
# The idle limits free the row locks of a frozen worker.
_SESSION_SETTINGS = {
    "sqlite": (
        "PRAGMA synchronous = FULL",
        "PRAGMA journal_size_limit = 67108864",
        # Batches change the same index pages: keep them at hand, and copy them back less often.
        "PRAGMA cache_size = -8000",
        "PRAGMA wal_autocheckpoint = 4000",
    ),
    "mysql": (
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
        f"SET SESSION innodb_lock_wait_timeout = {PATIENCE}, lock_wait_timeout = {PATIENCE},"
        " wait_timeout = 30, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
    ),
    "postgresql": (
        f"SET lock_timeout = '{PATIENCE}s'",
        "SET idle_in_transaction_session_timeout = '30s'",
        "SET default_transaction_isolation = 'read committed'",
        "SET TIME ZONE 'UTC'",
    ),
}
# Execution options for a look-up in a growing table. PostgreSQL would keep a plan that it made
# while the table was small, and go on scanning all of it.
PLAN_EACH_TIME = {"plan_each_time": True}
_FORMS = "sqlite:///FILE, mysql://USER:PASSWORD@HOST/NAME or postgresql://USER:PASSWORD@HOST/NAME"


def parse_url(text: str) -> URL:
    """The URL with the driver that ships with the crawler. Errors never repeat the text."""
    try:
        url = make_url(text.strip())
        driver = _DRIVERS[url.drivername.lower().partition("+")[0]]
    except (ArgumentError, ValueError, KeyError):
        raise InputError(f"the store URL is not understood: write it as {_FORMS}") from None
    url = url.set(drivername=driver)
    kind = url.get_backend_name()
    if kind == "sqlite":
        if url.host or url.username or url.database in (None, "", ":memory:"):
            raise InputError(
                "the store URL names no file: write sqlite:///relative.db or sqlite:////absolute.db"
            )
        return url
    # Part of such a password would be taken for the host or the database, and shown.
    if "@" in text and not text.rpartition("@")[2].lstrip("[").startswith(url.host or ""):
        raise InputError("the store URL has a stray @: write @ in a password as %40, and / as %2F")
    if not url.database:
        raise InputError("the store URL names no database: add /NAME after the host")
    return url.update_query_dict({"charset": "utf8mb4"}) if kind == "mysql" else url


def anchored(text: str) -> str:
    """The same store for workers, in whose folders a relative path would name another file."""
    url = parse_url(text)
    if url.get_backend_name() != "sqlite":
        return text
    return url.set(database=os.path.abspath(str(url.database))).render_as_string()


def describe(url: URL) -> str:
    """Where the store is, without credentials or options."""
    kind = url.get_backend_name()
    if kind == "sqlite":
        return str(url.database)
    return URL.create(kind, host=url.host, port=url.port, database=url.database).render_as_string()


def open_engine(url: URL, read_only: SqliteFile | None = None) -> Engine:
    """Reads commit by themselves, so they hold no lock. Writers say BEGIN."""
    kind = url.get_backend_name()
    arguments = {
        name: value for name, value in _CONNECT_ARGUMENTS[kind].items() if name not in url.query
    }
    try:
        engine = create_engine(
            url,
            connect_args=arguments,
            isolation_level="AUTOCOMMIT",
            paramstyle="qmark" if kind == "sqlite" else "pyformat",
            hide_parameters=True,
            pool_size=2,
            max_overflow=-1,
            pool_use_lifo=True,
            # A demoted server answers a reader without an error, but with ever older rows.
            pool_recycle=-1 if kind == "sqlite" else 30,
        )
    except (ArgumentError, ValueError, TypeError):
        raise InputError("an option after ? in the store URL has a wrong value") from None

    @event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        cursor = connection.cursor()
        for statement in _SESSION_SETTINGS[kind]:
            cursor.execute(statement)
        if kind == "mysql":
            cursor.execute("SELECT @@max_allowed_packet")
            record.info["max_packet"] = cursor.fetchone()[0]
        cursor.close()

    if read_only:

        @event.listens_for(engine, "do_connect")
        def open_for_reading(dialect: Any, record: Any, names: Any, options: Any) -> Any:
            # Without a log to read, SQLite would want to create one.
            how = "mode=ro" if read_only.has_log else "immutable=1"
            if is_alone := read_only.has_log and not os.path.exists(f"{read_only.path}-shm"):
                how += "&vfs=unix-none"
            connection = dialect.connect(f"{read_only.path.as_uri()}?{how}", **options, uri=True)
            if is_alone:  # then the log's index is kept in memory
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            return connection

    if kind == "postgresql":
        event.listen(engine, "do_execute", _execute_unprepared)
    return engine


def _execute_unprepared(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """False leaves the statement to SQLAlchemy."""
    if context is None or not context.execution_options.get("plan_each_time"):
        return False
    cursor.execute(statement, parameters, prepare=False)
    return True
