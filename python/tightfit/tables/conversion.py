"""Converts the tables that the engine does not read. It keeps their names, and reads nameless files in their place."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from tightfit.errors import InputError
from tightfit.manifest import StandIn
from tightfit.needs import Needs
from tightfit.tables.classes import schema_for_the_engine
from tightfit.tables.converted import Converted
from tightfit.tables.memory_limit import MIB, held_to, status_bytes
from tightfit.tables.saved_datasets import is_saved_dataset
from tightfit.tables.wanted_columns import WantedColumns, wanted_columns

# So that a job gets the same plan each time, what converting took is rounded up to these.
LEAST_BYTES, STEP_BYTES = 256 * MIB, 64 * MIB

# Parquet's reader, zlib and expat each put a failed allocation in words of their own.
SIGNS_OF_NO_MEMORY = ("bad_alloc", "alloc of size", "allocate memory", "out of memory")

# Writes a table's rows.
Converter = Callable[[Path, IO[str]], Converted]
NewFile = Callable[[], IO[bytes]]
PathTo = Callable[[IO[bytes]], str]


def convert_for_this_process(needs: Needs, models: list[Path]) -> tuple[dict[str, StandIn], int]:
    """The files survive `execv`. It also gives a bound on the memory it took, and raises MemoryError at --memory."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

    def inherited(file: IO[bytes]) -> str:
        descriptor = os.dup(file.fileno())
        os.set_inheritable(descriptor, True)
        return f"/proc/self/fd/{descriptor}"

    tables = convert_tables(needs, models, tempfile.TemporaryFile, inherited)
    return tables, max(LEAST_BYTES, (status_bytes("VmHWM") // STEP_BYTES + 1) * STEP_BYTES) if tables else 0


def convert_tables(needs: Needs, models: list[Path], new_file: NewFile, path_to: PathTo) -> dict[str, StandIn]:
    """Gives those of the job's tables that had to be converted. The `models` are folders, and may name columns."""
    tables: dict[str, StandIn] = {}
    sample = needs.sample_submission
    # The sample comes first, since it may name a column of the predicted table.
    for name in filter(None, [sample, *needs.tables, needs.predicted_table]):
        if name in tables or not (kind := _kind_of(Path(name))):
            continue
        if name == sample:
            converter = _converter(kind, None, WantedColumns())
        else:
            wanted = wanted_columns(needs, models)
            if sample and name == needs.predicted_table:
                wanted = wanted.with_header_of(Path(tables[sample]["file"] if sample in tables else sample))
            converter = _converter(kind, needs.sheet or None, wanted)
        file, schema, origin = _convert(Path(name), kind, converter, new_file, needs.memory_bytes)
        tables[name] = StandIn(file=path_to(file), schema=path_to(schema), origin=origin, is_sheet=kind == "Excel")
    return tables


def _kind_of(path: Path) -> str | None:
    """By its content. A pipe is not looked at, since the engine would miss what was read."""
    if is_saved_dataset(path):
        return "a saved dataset"
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(8)
    except OSError:
        return None
    # A table of genes may start with PAR1 too.
    if start.startswith(b"PAR1\x15"):
        return "Parquet"
    if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return "Arrow"
    return "Excel" if start.startswith(b"PK\3\4") and _is_workbook(path) else None


def _is_workbook(path: Path) -> bool:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return path.suffix.lower() == ".xlsx"


def _converter(kind: str, sheet: str | None, wanted: WantedColumns) -> Converter:
    # Each library takes longer to import than the engine takes to start.
    if kind == "Excel":
        from tightfit.tables.workbooks import write_sheet

        return partial(write_sheet, name=sheet)
    from tightfit.tables.arrow_tables import write_arrow, write_parquet, write_saved_dataset

    return partial({"Parquet": write_parquet, "Arrow": write_arrow}.get(kind, write_saved_dataset), wanted=wanted)


def _convert(
    path: Path, kind: str, converter: Converter, new_file: NewFile, budget: int | None
) -> tuple[IO[bytes], IO[bytes], str]:
    """Gives the rows, their schema and their origin."""
    try:
        file, schema = new_file(), new_file()
        with open(file.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out, held_to(budget):
            converted = converter(path, out)
        with open(schema.fileno(), "wb", closefd=False) as schema_out:
            schema_out.write(schema_for_the_engine(converted.classes, converted.columns, converted.unconverted))
        return file, schema, converted.origin
    except InputError:
        raise
    # These libraries raise many kinds of error for a damaged file.
    except Exception as error:
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in SIGNS_OF_NO_MEMORY):
            raise MemoryError(
                f"{path}: converting it needs more memory than the job may use.\n"
                "Raise --memory, or save the table with shorter cells, in smaller batches or as CSV."
            ) from error
        if isinstance(error, OSError) and error.errno:
            raise InputError(
                f"{path}: cannot be converted in {tempfile.gettempdir()} ({error.strerror}).\n"
                "Free some space there, or set TMPDIR to another folder."
            ) from error
        problem = str(error).partition("\n")[0][:200]
        raise InputError(f"{path}: cannot be read as {kind} ({problem}).\nSave or copy it again.") from error
