"""What tables are made of, so that they behave alike on SQLite, MySQL and PostgreSQL."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.dialects import mysql

from streamspider.store.values import in_utc


class Instant(TypeDecorator[datetime]):
    """An aware time. Databases without zones hold it in UTC."""

    impl = DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=6), "mysql")
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else in_utc(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


TEXT = Text().with_variant(mysql.LONGTEXT(), "mysql")
# Text, since MySQL's JSON and PostgreSQL's jsonb reorder an item's fields.
JSON = TEXT
BYTES = LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
WALL_TIME = DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql")


def name_type(length: int) -> String:
    """Compared and ordered by code point on every database."""
    return String(length).with_variant(String(length, collation="C"), "postgresql")


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def id_column() -> Column[int]:
    return Column("id", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True)


def page_reference() -> tuple[Column[Any], Column[Any]]:
    return required("task", name_type(255)), required("page_key", BigInteger)


def partial_index(name: str, *columns: str, sqlite: str, postgresql: str) -> Index:
    return Index(name, *columns, sqlite_where=text(sqlite), postgresql_where=text(postgresql))


def paging_index(name: str) -> Index:
    """PostgreSQL uses it only for queries that say `id > 0`.

    It takes a task newer than its statistics to be empty, and would otherwise look each key up by
    reading the whole task through this index.
    """
    return Index(name, "task", "id", postgresql_where=text("id > 0"))


def table(name: str, metadata: MetaData, *parts: Any, **options: Any) -> Table:
    return Table(
        name,
        metadata,
        *parts,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
        **options,
    )
