"""What migration steps are made of. Each change is skipped if an interrupted run has made it."""

from __future__ import annotations

from sqlalchemy import Column, Connection, Table, inspect

from streamspider.errors import InputError


def add_columns(connection: Connection, table: Table, *names: str) -> None:
    """They allow null and come last, so that no database has to rewrite its rows."""
    # Slow to import, and needed once in a store's life.
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    operations = Operations(MigrationContext.configure(connection))
    present = _column_names(connection, table)
    for name in names:
        if name not in present:
            operations.add_column(table.name, Column(name, table.c[name].type))


def add_table(connection: Connection, table: Table) -> None:
    table.create(connection, checkfirst=True)
    if _column_names(connection, table) != set(table.c.keys()):
        raise InputError(
            f"the store has a table named {table.name} that is not the crawler's, and this release"
            " needs the name: rename that table"
        )
    for index in table.indexes:
        index.create(connection, checkfirst=True)


def _column_names(connection: Connection, table: Table) -> set[str]:
    return {column["name"] for column in inspect(connection).get_columns(table.name)}
