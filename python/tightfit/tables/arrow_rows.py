"""Writes Arrow batches as JSON Lines, a few rows at a time."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as compute

from tightfit.errors import InputError
from tightfit.tables.classes import MOST_CATEGORIES, ClassColumns, categories, class_labels_in_schema, with_names
from tightfit.tables.converted import Converted
from tightfit.tables.limits import check_columns, check_unpacking
from tightfit.tables.memory_limit import require_room
from tightfit.tables.wanted_columns import WantedColumns

# As Python's objects, a batch may take ten times as much.
BATCH_BYTES = 2**20
MOST_BATCH_ROWS = 1024
# The least that a cell counts for in those bytes, even if it is one bit.
CELL_BYTES = 8
# In its file, as an object of Python, as JSON, and on its way out.
COPIES_OF_A_CELL = 5


class RowWriter:
    def __init__(
        self, path: Path, schema: pa.Schema, wanted: WantedColumns, out: IO[str], labels: ClassColumns | None = None
    ) -> None:
        """`labels` are ClassLabels that are known beside those in the schema."""
        self._path, self._out, self._written = path, out, 0
        self._usable = _usable_names(path, schema)
        self._left_out = len(schema) - len(self._usable)
        self._indexes = _range_indexes(schema)
        # Without any, its rows could not be counted, and the engine would not get to name the columns that it misses.
        self.names = [name for name in self._usable if wanted.includes(name)] or self._usable[:1]
        labels = class_labels_in_schema(schema) | (labels or {})
        self._classes = {name: labels[name] for name in self.names if name in labels}
        # Parquet gives back a categorical column of numbers as a plain one, and only pandas' metadata tells.
        described = (schema.pandas_metadata or {}).get("columns", [])
        self._categorical = {column.get("name") for column in described if column.get("pandas_type") == "categorical"}
        self._categorical |= {field.name for field in schema if pa.types.is_dictionary(field.type)}
        self._categorical &= set(self.names) - set(self._classes)
        self._last_values: dict[str, pa.Array] = {}

    def write(self, batch: pa.RecordBatch, release: Callable[[], None] | None = None) -> None:
        """`release` is called after each few rows."""
        encode = json.JSONEncoder(ensure_ascii=False, default=str, separators=(",", ":")).encode
        batch = batch.select(self.names)
        batch.validate()
        dictionaries = [column for column in batch.columns if pa.types.is_dictionary(column.type)]
        for column in dictionaries:
            require_room(column.nbytes)
            column.validate(full=True)
        self._note_categories(batch)
        for part in _slices(batch, sum(_longest_value(column.dictionary) for column in dictionaries)):
            columns = {name: _cells_of(column) for name, column in zip(self.names, part.columns, strict=True)}
            columns = with_names(self._path, columns, self._classes)
            columns |= {name: list(islice(numbers, part.num_rows)) for name, numbers in self._indexes.items()}
            for row in zip(*columns.values(), strict=True):
                self._written += self._out.write(encode(dict(zip(columns, row, strict=True)))) + self._out.write("\n")
            check_unpacking(self._path, self._written)
            if release:
                release()

    def finish(self, kind: str) -> Converted:
        origin = f"{kind}, without {self._left_out} of its columns, which hold bytes" if self._left_out else kind
        unconverted = sorted(set(self._usable) - set(self.names))
        return Converted(origin, [*self._usable, *self._indexes], unconverted, self._classes)

    def _note_categories(self, batch: pa.RecordBatch) -> None:
        for name in list(self._categorical):
            column = batch.column(name)
            values = column.dictionary if pa.types.is_dictionary(column.type) else column.unique().sort()
            if name in self._last_values and values.equals(self._last_values[name]):
                continue
            self._last_values[name] = values
            known = self._classes.pop(name).names if name in self._classes else []
            are_few = len(values) <= MOST_CATEGORIES and values.nbytes <= 8 * BATCH_BYTES
            if are_few and (classes := categories(chain(known, _cells_of(values)))):
                self._classes[name] = classes
            else:
                self._categorical.remove(name)


def without_times(column: pa.Array) -> pa.Array:
    """Python's own types cannot hold nanoseconds."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
    if pa.types.is_duration(column.type):
        return column.cast(pa.int64())
    return column.cast(pa.string()) if pa.types.is_time(column.type) else column


def rows_at_once(rows: int, size: int) -> int:
    """For a batch of about BATCH_BYTES, if so many rows have that size."""
    return max(1, min(MOST_BATCH_ROWS, BATCH_BYTES * rows // max(size, 1)))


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


def _longest_value(values: pa.Array) -> int:
    is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
    return int(compute.max(compute.binary_length(values)).as_py() or 0) if is_text else 0


def _slices(batch: pa.RecordBatch, repeated_bytes: int) -> Iterator[pa.RecordBatch]:
    """Each is one row, or has about BATCH_BYTES. `repeated_bytes` is the most that a row takes from dictionaries."""
    plain = sum(column.nbytes for column in batch.columns if not pa.types.is_dictionary(column.type))
    size = plain + batch.num_rows * (repeated_bytes + CELL_BYTES * batch.num_columns)
    rows = rows_at_once(batch.num_rows, size)
    if batch.num_rows <= rows or (size <= 2 * BATCH_BYTES and batch.num_rows <= MOST_BATCH_ROWS):
        yield batch
        return
    for first in range(0, batch.num_rows, rows):
        # The long rows of a batch may lie side by side.
        yield from _slices(batch.slice(first, rows), repeated_bytes)


def _cells_of(column: pa.Array) -> list[object]:
    if pa.types.is_dictionary(column.type):
        is_text = pa.types.is_string(column.type.value_type) or pa.types.is_large_string(column.type.value_type)
        return list((column.dictionary_decode() if is_text else column).to_pylist())
    require_room(COPIES_OF_A_CELL * column.nbytes)
    # Without this, a damaged file's offsets are followed wherever they lead.
    column.validate(full=True)
    return list(without_times(column).to_pylist())
