"""Parquet and Arrow files as JSON Lines, a few rows at a time."""

import json
import mmap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from tightfit.errors import InputError
from tightfit.limits import check_columns, check_unpacking

# As Python's objects, a batch may take ten times as much.
BATCH_BYTES = 2**20
MOST_BATCH_ROWS = 1024


def write_parquet(path: Path, out: IO[str]) -> str:
    with pq.ParquetFile(path, buffer_size=BATCH_BYTES, pre_buffer=False) as file:
        names = _usable_names(path, file.schema_arrow)
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        check_unpacking(path, sum(group.total_byte_size for group in groups))
        batches = (
            batch
            for number, group in enumerate(groups)
            for batch in file.iter_batches(
                _rows_at_once(group.num_rows, group.total_byte_size), [number], names, use_threads=False
            )
        )
        _write(path, batches, file.schema_arrow, out)
        return _origin("Parquet", file.schema_arrow, names)


def write_arrow(path: Path, out: IO[str]) -> str:
    """Reads the file format (Feather 2) and the stream format, which Hugging Face's `datasets` saves."""
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    batches: Iterable[pa.RecordBatch]
    if mapping[:6] == b"ARROW1":
        reader = pa.ipc.open_file(pa.py_buffer(mapping), options=options)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = reader = pa.ipc.open_stream(pa.py_buffer(mapping), options=options)
    # Pages that have been read would stay the process's memory.
    _write(path, batches, reader.schema, out, lambda: mapping.madvise(mmap.MADV_DONTNEED))
    return _origin("Arrow", reader.schema, _usable_names(path, reader.schema))


def _usable_names(path: Path, schema: pa.Schema) -> list[str]:
    check_columns(path, len(schema))
    if repeated := [name for name, uses in Counter(schema.names).items() if uses > 1]:
        raise InputError(f"{path}: several columns are named {json.dumps(repeated[0])}.\nRename all but one.")
    return [field.name for field in schema if not _holds_bytes(field.type)]


def _holds_bytes(kind: pa.DataType) -> bool:
    """As images and sounds do, which have no text."""
    if pa.types.is_dictionary(kind):
        return _holds_bytes(kind.value_type)
    if kind.num_fields > 0:
        return any(_holds_bytes(kind.field(number).type) for number in range(kind.num_fields))
    return "binary" in str(kind)


def _range_indexes(schema: pa.Schema) -> dict[str, Iterator[int]]:
    """pandas saves an index such as 1, 2, 3 only as its start and step. One with a name may be the ids."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    named = [index for index in indexes if isinstance(index, dict) and index.get("name") not in (None, *schema.names)]
    return {str(index["name"]): count(index["start"], index["step"]) for index in named}


def without_times(column: pa.Array) -> pa.Array:
    """Python's own types cannot hold nanoseconds."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
    if pa.types.is_duration(column.type):
        return column.cast(pa.int64())
    return column.cast(pa.string()) if pa.types.is_time(column.type) else column


def _origin(kind: str, schema: pa.Schema, names: list[str]) -> str:
    left_out = len(schema) - len(names)
    return f"{kind}, less {left_out} of its columns, for holding bytes" if left_out else kind


def _rows_at_once(rows: int, size: int) -> int:
    return max(1, min(MOST_BATCH_ROWS, BATCH_BYTES * rows // max(size, 1)))


def _slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    rows = _rows_at_once(batch.num_rows, batch.nbytes)
    return (batch.slice(first, rows) for first in range(0, batch.num_rows, rows))


def _write(
    path: Path,
    batches: Iterable[pa.RecordBatch],
    schema: pa.Schema,
    out: IO[str],
    release: Callable[[], None] | None = None,
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str, separators=(",", ":")).encode
    names, indexes = _usable_names(path, schema), _range_indexes(schema)
    written = 0
    for batch in batches:
        batch.validate()
        for part in _slices(batch.select(names)):
            # Without this, a damaged file's offsets are followed wherever they lead.
            part.validate(full=True)
            rows = pa.record_batch([without_times(column) for column in part.columns], names).to_pylist()
            for row in rows:
                row.update((name, next(numbers)) for name, numbers in indexes.items())
            written += out.write("".join(encode(row) + "\n" for row in rows))
            check_unpacking(path, written)
            if release:
                release()
