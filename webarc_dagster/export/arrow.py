"""Rows as typed Arrow columns: for Parquet, and for pandas."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from webarc_dagster.export.schema import Column, ColumnType
from webarc_dagster.model import Json

if TYPE_CHECKING:
    import pandas as pd

_TYPES: dict[ColumnType, pa.DataType] = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.timestamp("us", "UTC"),
    "list": pa.list_(pa.string()),
    "json": pa.string(),
}


def write_parquet(
    file: IO[bytes], columns: Sequence[Column], rows: Iterable[Json], batch_characters: int
) -> int:
    count = 0
    with pq.ParquetWriter(file, _schema(columns), compression="zstd") as writer:
        for batch in _batches(columns, rows, batch_characters):
            writer.write_batch(batch)
            count += batch.num_rows
    return count


def data_frame(
    columns: Sequence[Column], rows: Iterable[Json], batch_characters: int
) -> "pd.DataFrame":
    import pandas as pd

    table = pa.Table.from_batches(_batches(columns, rows, batch_characters), _schema(columns))
    # Otherwise one null would turn a column of integers into floats.
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame


def _schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema([(column.name, _TYPES[column.type]) for column in columns])


def _batches(
    columns: Sequence[Column], rows: Iterable[Json], batch_characters: int
) -> Iterator[pa.RecordBatch]:
    """Bounded by size, since one diff can outweigh thousands of rows."""
    nested = [column.name for column in columns if column.type == "json"]
    pending: list[Json] = []
    size = 0
    for row in rows:
        pending.append(row | {name: _json(row[name]) for name in nested})
        size += sum(len(it) if isinstance(it, str) else 8 for it in pending[-1].values())
        if size >= batch_characters:
            yield _batch(columns, pending)
            pending, size = [], 0
    if pending:
        yield _batch(columns, pending)


def _json(value: Any) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _batch(columns: Sequence[Column], rows: Sequence[Json]) -> pa.RecordBatch:
    def array(column: Column) -> pa.Array:
        input_type = _TYPES["text" if column.type == "time" else column.type]
        return pa.array([row[column.name] for row in rows], input_type).cast(_TYPES[column.type])

    return pa.record_batch(list(map(array, columns)), schema=_schema(columns))
