"""A watch's changes as the changelog of a table with typed columns."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from pyflink.common import Row, RowKind, Types

from streamspider.errors import InputError, StreamspiderError
from streamspider.flink.streams.readers import Reading
from streamspider.flink.streams.rows import instant
from streamspider.flink.streams.sql_types import SqlType, parse_type, typed
from streamspider.model import Change
from streamspider.store.store import Store
from streamspider.store.values import to_json
from streamspider.store.watches.reading import Changes
from streamspider.watch.items import field_of

if TYPE_CHECKING:
    from pyflink.table import Schema

_MISFITS = "misfits"
_ITEMS_SAMPLED = 1000
_STRING = SqlType("STRING")
_KINDS = {"new": RowKind.INSERT, "changed": RowKind.UPDATE_AFTER, "gone": RowKind.DELETE}
_STREAM_TYPES = {
    "STRING": Types.STRING,
    "BOOLEAN": Types.BOOLEAN,
    "INT": Types.INT,
    "BIGINT": Types.LONG,
    "DOUBLE": Types.DOUBLE,
    "DECIMAL": Types.BIG_DEC,
    "DATE": Types.SQL_DATE,
    "TIMESTAMP_LTZ": Types.INSTANT,
}

log = logging.getLogger(__name__)


class Changelog:
    """Upserts, since only Flink knows a key's earlier row: that of the history may be older."""

    def __init__(self, columns: Mapping[str, str], strict: bool) -> None:
        if not isinstance(columns, Mapping) or not all(isinstance(n, str) and n for n in columns):
            raise InputError('columns: give each field\'s type, as in {"price": "DOUBLE"}')
        if taken := next((name for name in ("key", _MISFITS) if name in columns), None):
            raise InputError(
                f"columns: the table has its own {taken}; read such a field with `read_changes`"
            )
        self._fields = {name: parse_type(name, text) for name, text in columns.items()}
        self._columns = dict.fromkeys(("key", "url", "stage"), _STRING) | self._fields
        if not strict:
            self._columns[_MISFITS] = _STRING

    def type(self) -> Any:
        types = [_STREAM_TYPES[kind.name]() for kind in self._columns.values()]
        return Types.ROW_NAMED(list(self._columns), types)

    def schema(self) -> Schema:
        from pyflink.table import DataTypes, Schema

        schema = Schema.new_builder()
        for name, kind in self._columns.items():
            if kind.name == "DATE":  # PyFlink hands the JVM no LocalDate
                schema.column(name, DataTypes.DATE().bridged_to("java.sql.Date"))
            else:
                schema.column(name, f"{kind} NOT NULL" if name == "key" else str(kind))
        return schema.primary_key("key").build()

    def row(self, change: Change) -> Row:
        values: dict[str, Any] = dict.fromkeys(self._columns)
        values |= {"stage": change.stage, "key": change.key, "url": change.url}
        misfits = []
        for name, kind in self._fields.items():
            value = field_of(change.after or {}, name)
            try:
                values[name] = typed(value, kind)
            except ValueError:
                values[name] = None
                misfits.append(f"{name} {to_json(value)[:100]} is no {kind}")
        if misfits:
            problem = f"watch {change.watch}, item at {change.url}: {'; '.join(misfits)}"
            if _MISFITS not in values:
                raise StreamspiderError(
                    f"{problem}. Give the column another type, or pass strict=False to get NULL"
                    f" and the reason in the column `{_MISFITS}`"
                )
            log.warning("%s", problem)
            values[_MISFITS] = "; ".join(misfits)
        row = Row(**{n: instant(v) if isinstance(v, datetime) else v for n, v in values.items()})
        row.set_row_kind(_KINDS[change.change])
        return row

    def try_out(self, reading: Reading) -> None:
        """On some present items, so that a wrong type or name shows at submission."""
        with Store(reading.store_url) as store:
            changes, unseen, count = Changes(store), set(self._fields), 0
            if not changes.find(reading.watch):
                return
            for one in islice(changes.latest(reading.watch, stage=reading.stage), _ITEMS_SAMPLED):
                count += 1
                unseen = {name for name in unseen if field_of(one.after or {}, name) is None}
                if _MISFITS not in self._columns:
                    self.row(one)
            if not count and changes.count_present(reading.watch):
                log.warning("no item of %s is from the stage %s", reading.watch, reading.stage)
        for name in sorted(unseen) if count else ():
            log.warning("none of %d items of %s has a field %s", count, reading.watch, name)
