"""Writes the file. Its types depend on all rows, so these pass through a temporary file first."""

from __future__ import annotations

import io
import json
import marshal
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from streamspider.export.export import Export
from streamspider.export.parquet.fields import Column
from streamspider.export.parquet.layouts import layout_of
from streamspider.model import Json

_BATCH_BYTES = 2**20
_BATCH_CELLS = 200_000
_ROW_GROUP_BYTES = 16 * 2**20


def write(out: BinaryIO, export: Export) -> int:
    layout, rows = layout_of(export)
    count = 0
    with tempfile.TemporaryFile() as spool:
        with zstandard.ZstdCompressor(level=1).stream_writer(spool, closefd=False) as packed:
            for row in rows:
                layout.add(row)
                data = marshal.dumps(dict(row))
                packed.write(len(data).to_bytes(8))
                packed.write(data)
                count += 1
        spool.seek(0)
        columns = layout.columns()
        schema = _schema(columns)
        with zstandard.open(spool, "rb") as unpacked:
            batches = (
                pa.record_batch([pa.array(c.values(rows), c.typed.type) for c in columns], schema)
                for rows in _batches(unpacked, sum(column.typed.leaves for column in columns))
            )
            _write_groups(out, schema, batches)
    return count


def _schema(columns: Sequence[Column]) -> Any:
    """Unless it is told, pandas turns integers into floats where one is null, and rounds them."""
    nullable = {pa.int64(): ("int64", "Int64"), pa.bool_(): ("bool", "boolean")}
    told = [
        {"name": name, "field_name": name, "pandas_type": kind[0], "numpy_type": kind[1]}
        | {"metadata": None}
        for name, typed, _ in columns
        if (kind := nullable.get(typed.type))
    ]
    return pa.schema(
        [(column.name, column.typed.type) for column in columns],
        {"pandas": json.dumps({"index_columns": [], "column_indexes": [], "columns": told})},
    )


def _batches(spool: IO[bytes], width: int) -> Iterator[list[Json]]:
    rows, size = [], 0
    while length := int.from_bytes(spool.read(8)):
        rows.append(marshal.loads(spool.read(length)))
        size += length
        if size >= _BATCH_BYTES or len(rows) * width >= _BATCH_CELLS:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _write_groups(out: BinaryIO, schema: Any, batches: Iterable[Any]) -> None:
    gate = _Gate(out)
    with pq.ParquetWriter(gate, schema, compression="zstd") as writer:
        try:
            group, size = [], 0
            for batch in batches:
                group.append(batch)
                size += batch.nbytes
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(pa.Table.from_batches(group))
        except BaseException:
            gate.is_shut = True
            raise


class _Gate(io.RawIOBase):
    """pyarrow adds the footer even after a failure, and the file would then look whole."""

    def __init__(self, out: BinaryIO) -> None:
        self._out, self.is_shut = out, False

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data) if self.is_shut else self._out.write(data)
