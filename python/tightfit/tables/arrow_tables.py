"""Reads the wanted columns of Parquet files, Arrow files and saved datasets, a batch of rows at a time."""

import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from tightfit.errors import InputError
from tightfit.tables.arrow_rows import BATCH_BYTES, RowWriter, rows_at_once
from tightfit.tables.converted import Converted
from tightfit.tables.limits import check_unpacking
from tightfit.tables.saved_datasets import class_labels_of, only_split, shards_of
from tightfit.tables.wanted_columns import WantedColumns

# Of all the columns that are read together.
BUFFER_BYTES = 16 * 2**20
# A chunk of a Parquet column this small costs little as a dictionary, even if its values are all different.
SMALL_CHUNK_BYTES = 2**20
# What a value takes in memory at most, apart from its text, and in a Parquet page as a number in a dictionary.
VALUE_BYTES, INDEX_BYTES = 8, 4


def write_parquet(path: Path, out: IO[str], wanted: WantedColumns) -> Converted:
    with pq.ParquetFile(path) as file:
        writer = RowWriter(path, file.schema_arrow, wanted, out)
        metadata, leaves = file.metadata, _leaves_of(file, writer.names)
    buffer_bytes = min(BATCH_BYTES, max(4096, BUFFER_BYTES // max(len(leaves), 1)))
    unpacked = 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        chunks = [group.column(leaf) for leaf in leaves]
        unpacked += sum(chunk.total_uncompressed_size for chunk in chunks)
        check_unpacking(path, unpacked)
        size = sum(max(chunk.total_uncompressed_size, VALUE_BYTES * chunk.num_values) for chunk in chunks)
        # Setting up a batch costs time for each column, so a wide table takes larger ones.
        rows = rows_at_once(group.num_rows, size * BATCH_BYTES // max(BATCH_BYTES, 4096 * len(leaves)))
        repeating = [chunk.path_in_schema for chunk in chunks if _may_repeat_long_texts(chunk)]
        options = {"buffer_size": buffer_bytes, "pre_buffer": False, "read_dictionary": repeating}
        with pq.ParquetFile(path, metadata=metadata, **options) as file:
            for batch in file.iter_batches(rows, [number], writer.names, use_threads=False):
                writer.write(batch)
    return writer.finish("Parquet")


def write_arrow(path: Path, out: IO[str], wanted: WantedColumns) -> Converted:
    writer = RowWriter(path, _MappedArrow(path).schema, wanted, out)
    _MappedArrow(path, writer.names).write_to(writer)
    return writer.finish("Arrow")


def write_saved_dataset(path: Path, out: IO[str], wanted: WantedColumns) -> Converted:
    split = only_split(path)
    shards = shards_of(split)
    schema = _MappedArrow(shards[0]).schema
    writer = RowWriter(split, schema, wanted, out, class_labels_of(split))
    for shard in shards:
        if not _MappedArrow(shard).schema.equals(schema):
            raise InputError(f"{shard}: has other columns than {shards[0].name}.\nSave the dataset again.")
        _MappedArrow(shard, writer.names).write_to(writer)
    return writer.finish("a saved dataset" if split == path else f"the split {split.name} of a saved dataset")


class _MappedArrow:
    """In the file format (Feather 2), or in the stream format that `datasets` saves."""

    def __init__(self, path: Path, names: Iterable[str] = ()) -> None:
        """Reads the columns with these names, or all of them if there are none."""
        with path.open("rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._is_file = self._mapping[:6] == b"ARROW1"
        self.schema = self._open([]).schema
        self._fields = sorted(map(self.schema.get_field_index, names))

    def write_to(self, writer: RowWriter) -> None:
        for batch in self._batches():
            # Pages that have been read would stay the process's memory.
            writer.write(batch, lambda: self._mapping.madvise(mmap.MADV_DONTNEED))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        reader = self._open(self._fields)
        yield from map(reader.get_batch, range(reader.num_record_batches)) if self._is_file else reader

    def _open(self, fields: list[int]) -> pa.RecordBatchReader:
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields)
        return (pa.ipc.open_file if self._is_file else pa.ipc.open_stream)(pa.py_buffer(self._mapping), options=options)


def _leaves_of(file: pq.ParquetFile, names: list[str]) -> list[int]:
    """Parquet stores each field of a nested column as a column of its own."""
    included = set(names)
    return [leaf for leaf, parts in enumerate(file.reader.column_paths) if parts[0] in included]


def _may_repeat_long_texts(chunk: pq.ColumnChunkMetaData) -> bool:
    """Such a chunk is read as a dictionary, since its size in the file says nothing of the size of its rows."""
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page or "." in chunk.path_in_schema:
        return False
    beside_dictionary = chunk.total_compressed_size - (chunk.data_page_offset - chunk.dictionary_page_offset)
    is_small = chunk.total_uncompressed_size <= SMALL_CHUNK_BYTES
    return bool(is_small or beside_dictionary <= INDEX_BYTES * chunk.num_values + 4096)
