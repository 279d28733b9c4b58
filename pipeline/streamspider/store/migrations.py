"""Creates the tables, or brings older ones up to date, one process at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, delete, func, insert, inspect, select

from streamspider.errors import InputError, StoreUnavailableError
from streamspider.store.changes import add_columns, add_table
from streamspider.store.engines import PATIENCE, describe
from streamspider.store.storage import all_tables, storages
from streamspider.store.tables import fingerprints, identity, items, left_out, pages, schema, tasks
from streamspider.store.watches import tables as watch_tables


def _to_version_2(connection: Connection) -> None:
    for table in fingerprints, identity, *watch_tables.metadata.tables.values():
        add_table(connection, table)
    add_columns(connection, pages, "verdict", "duplicate_of", "subrequests", "refused", "warning")
    add_columns(connection, items, "duplicate_of")


def _to_version_3(connection: Connection) -> None:
    add_table(connection, left_out)
    add_columns(connection, pages, "referrer_key", "no_item")
    add_columns(connection, tasks, "left_out", "first_seeds")
    for index in tasks.indexes:
        index.create(connection, checkfirst=True)


# STEPS[0] turns version 1 into version 2, and so on; a new store is created at the last version.
# MySQL commits each DDL statement, so a step must bear being run again after a crash.
STEPS: Sequence[Callable[[Connection], None]] = (_to_version_2, _to_version_3)

_POSTGRESQL_LOCK = 0x73747265616D7370
_MYSQL_LOCK = "CONCAT('streamspider.', CRC32(DATABASE()))"


def migrate(connection: Connection) -> None:
    latest = len(STEPS) + 1
    version = _version(connection, latest)
    if connection.dialect.name == "sqlite":
        if not connection.exec_driver_sql("PRAGMA page_count").scalar():
            # Halves the system calls for a body. Larger pages make each index entry dear.
            connection.exec_driver_sql("PRAGMA page_size = 8192")
            connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
        connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
    if version == latest:
        return
    with _alone(connection):
        version = _version(connection, latest)
        if version == 0:
            _create_tables(connection)
            _set_version(connection, latest)
            return
        for reached, step in enumerate(STEPS[version - 1 :], start=version + 1):
            step(connection)
            for storage in storages():
                if part := storage.steps.get(reached):
                    part(connection)
            _set_version(connection, reached)


def _version(connection: Connection, latest: int) -> int:
    """0 until all tables are there. Refuses a database that is not ours to change."""
    where = describe(connection.engine.url)
    inspector = inspect(connection)
    names = {name.lower() for name in inspector.get_view_names() + inspector.get_table_names()}
    if schema.name not in names:
        if taken := sorted(names & {table.name for table in all_tables()}):
            raise InputError(
                f"the store {where} already has a table named {taken[0]} that is not the"
                " crawler's: give --store a database of its own"
            )
        return 0
    version: int = connection.scalar(select(func.max(schema.c.version))) or 0
    if version > latest:
        raise InputError(
            f"the store {where} has schema version {version}, and this release knows only"
            f" {latest}: upgrade streamspider"
        )
    return version


def _create_tables(connection: Connection) -> None:
    # First, so that tables left by an interrupted start are known as ours.
    schema.create(connection, checkfirst=True)
    for table in all_tables():
        table.create(connection, checkfirst=True)
        for index in table.indexes:
            index.create(connection, checkfirst=True)


def _set_version(connection: Connection, version: int) -> None:
    connection.execute(insert(schema).values(version=version))
    connection.execute(delete(schema).where(schema.c.version < version))


@contextmanager
def _alone(connection: Connection) -> Iterator[None]:
    """Each lock ends with its connection, so a crash leaves none behind."""
    run = connection.exec_driver_sql
    kind = connection.dialect.name
    if kind == "mysql":
        if not run(f"SELECT GET_LOCK({_MYSQL_LOCK}, {PATIENCE})").scalar():
            raise StoreUnavailableError(
                "another process is still preparing the store's tables: try again shortly"
            )
        try:
            yield
        finally:
            if not connection.invalidated:
                run(f"DO RELEASE_LOCK({_MYSQL_LOCK})")
        return
    if kind == "sqlite":
        run("BEGIN IMMEDIATE")
    else:
        run("BEGIN")
        run(f"SELECT pg_advisory_xact_lock({_POSTGRESQL_LOCK})")
    yield
    connection.commit()
