"""Hands data in memory to the engine, as src/base/frames.h describes."""

import datetime
import decimal
import enum
import json
import os
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from tightfit.columns import Columns, Types, batches_of, classes_of, origin_of, settled
from tightfit.errors import InputError
from tightfit.manifest import StandIn
from tightfit.tables.classes import ClassColumns, schema_for_the_engine, with_names

PRINTED_TYPES = (datetime.date, datetime.time, datetime.timedelta, decimal.Decimal, uuid.UUID, PurePath, enum.Enum)


class Frames(ExitStack):
    """The files of one call. They have no names, so they go when this process does, however it ends."""

    def __init__(self) -> None:
        super().__init__()
        # By keyword, since a column's text in a result does not tell its type.
        self.types: dict[str, Types] = {}
        self.stand_ins: dict[str, StandIn] = {}
        self._left_out: dict[tuple[str, str], str] = {}

    def new_file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile(buffering=0))

    def add_file(self, name: str, origin: str = "") -> IO[bytes]:
        file = self.new_file()
        self.stand_ins[name] = StandIn(file=path_to(file), origin=origin)
        return file

    def mark_as_texts(self, name: str) -> None:
        self.stand_ins[name]["is_texts"] = True

    def add_array(self, name: str, array: Any) -> None:
        import numpy as np

        with _needing_room(name):
            try:
                np.save(self.add_file(name), np.asarray(array), allow_pickle=False)
            except ValueError as error:
                raise InputError(f"{name}: is not an array of numbers.\nGive each row as many numbers.") from error

    def add_table(self, name: str, table: Any, origin: str | None = None, classes: ClassColumns | None = None) -> None:
        """`classes` are those of columns that have been turned into lists, which no longer declare them."""
        file = self.add_file(name, origin or origin_of(table))
        given, table = table, settled(name, table)
        classes = classes_of(given if isinstance(given, Mapping) else table) | (classes or {})
        if classes:
            with _needing_room(name), open(self.new_file().fileno(), "wb", closefd=False) as out:
                self.stand_ins[name]["schema"] = path_to(out)
                out.write(schema_for_the_engine(classes))
        with _needing_room(name), open(file.fileno(), "wb", closefd=False) as out:
            while not self._write(name, table, classes, out):
                out.seek(0)
                out.truncate()
            if out.tell() == 0:
                reasons = [reason for (own, _), reason in self._left_out.items() if own == name]
                raise InputError(reasons[0] if reasons else f"{name}: has no rows.\nCheck the step that made it.")

    def explain(self, error: InputError) -> InputError:
        """A column that cannot be written matters only if the engine misses it."""
        for (name, column), reason in self._left_out.items():
            if str(error).startswith(f"{name}: there is no column {json.dumps(column, ensure_ascii=False)}"):
                return InputError(reason)
        return error

    def _write(self, name: str, table: Any, classes: ClassColumns, out: IO[bytes]) -> bool:
        """False if it has found columns to leave out, and must start again."""
        first = 0
        for batch in batches_of(name, table):
            batch = {key: cells for key, cells in batch.items() if (name, key) not in self._left_out}
            batch = with_names(name, batch, classes)
            try:
                lines = [_encoded(dict(zip(batch, row, strict=True))) for row in zip(*batch.values(), strict=True)]
            except (TypeError, ValueError, RecursionError):
                self._leave_out_columns(name, batch, first)
                return False
            out.writelines(lines)
            first += len(lines)
            _note_types(self.types.setdefault(name.strip("<>").partition("[")[0], {}), batch)
        return True

    def _leave_out_columns(self, name: str, batch: Columns, first: int) -> None:
        for key, cells in batch.items():
            for row, cell in enumerate(cells, first):
                try:
                    _encoded({key: cell})
                except (TypeError, ValueError, RecursionError) as error:
                    what = "half of a surrogate pair" if isinstance(error, UnicodeError) else type(cell).__name__
                    place = f"{name}, row {row}, column {json.dumps(key)}"
                    self._left_out[name, key] = f"{place}: holds {what}, which is not text.\nConvert or remove it."
                    break


def path_to(file: IO[Any]) -> str:
    """By which another process can open it."""
    return f"{Path('/proc/self').resolve()}/fd/{file.fileno()}"


def _note_types(types: Types, batch: Columns) -> None:
    for key, cells in batch.items():
        # pandas marks a missing cell of any type by NaN.
        kinds = {types.get(key), *(type(cell) for cell in cells if type(cell) is not float or cell == cell)}
        if widest := next((kind for kind in (str, float, int, bool) if kind in kinds), None):
            types[key] = widest


def _plain(cell: Any) -> Any:
    kind = type(cell).__name__
    if kind in ("NAType", "NaTType"):
        return None
    if isinstance(cell, PRINTED_TYPES) or kind in ("Period", "Interval"):
        return str(cell)
    if hasattr(cell, "tolist"):
        return cell.tolist()
    raise TypeError(kind)


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=_plain, separators=(",", ":"))


def _encoded(row: dict[str, Any]) -> bytes:
    return (_ENCODER.encode(row) + "\n").encode()


@contextmanager
def _needing_room(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{name}: cannot be written in {tempfile.gettempdir()} ({os.strerror(error.errno or 28)}).\n"
            "Free some space there, or set TMPDIR to another folder."
        ) from error
