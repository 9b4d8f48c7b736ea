"""Parquet and Arrow files as JSON Lines, a few rows at a time."""

import json
import mmap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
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
        _write(path, batches, names, out)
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
    names = _usable_names(path, reader.schema)
    # Pages that have been read would stay the process's memory.
    _write(path, batches, names, out, lambda: mapping.madvise(mmap.MADV_DONTNEED))
    return _origin("Arrow", reader.schema, names)


def _usable_names(path: Path, schema: pa.Schema) -> list[str]:
    check_columns(path, len(schema))
    if repeated := [name for name, count in Counter(schema.names).items() if count > 1]:
        raise InputError(f"{path}: several columns are named {json.dumps(repeated[0])}.\nRename all but one.")
    return [field.name for field in schema if not _holds_bytes(field.type)]


def _holds_bytes(kind: pa.DataType) -> bool:
    """As images and sounds do, which have no text."""
    if pa.types.is_dictionary(kind):
        return _holds_bytes(kind.value_type)
    if kind.num_fields > 0:
        return any(_holds_bytes(kind.field(number).type) for number in range(kind.num_fields))
    return "binary" in str(kind)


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
    names: list[str],
    out: IO[str],
    release: Callable[[], None] | None = None,
) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str, separators=(",", ":")).encode
    written = 0
    for batch in batches:
        batch.validate()
        for part in _slices(batch.select(names)):
            # Without this, a damaged file's offsets are followed wherever they lead.
            part.validate(full=True)
            written += out.write("".join(encode(row) + "\n" for row in part.to_pylist()))
            check_unpacking(path, written)
            if release:
                release()
