"""Converts the tables that the engine does not read. It keeps their names, and reads nameless files in their place."""

import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from tightfit.arguments import Arguments
from tightfit.classes import schema_for_the_engine
from tightfit.converted import Converted
from tightfit.errors import InputError
from tightfit.memory_limit import MIB, held_to, parse_size, status_bytes
from tightfit.saved_datasets import is_saved_dataset
from tightfit.wanted_columns import WantedColumns, wanted_columns

SAMPLE_FLAG = "--sample-submission"
# The sample comes first, since it may name a column of the others.
TABLE_FLAGS = [SAMPLE_FLAG, "--train", "--valid", "--test", "--data"]
# So that a job gets the same plan each time, what converting took is rounded up to these.
LEAST_BYTES, STEP_BYTES = 256 * MIB, 64 * MIB

# Parquet's reader, zlib and expat each put a failed allocation in words of their own.
SIGNS_OF_NO_MEMORY = ("bad_alloc", "alloc of size", "allocate memory", "out of memory")

# Writes a table's rows.
Converter = Callable[[Path, IO[str]], Converted]
NewFile = Callable[[], IO[bytes]]
PathTo = Callable[[IO[bytes]], str]


def convert_tables(arguments: Arguments) -> None:
    """Tells the engine, which this process becomes, through TIGHTFIT_CONVERTED. Raises MemoryError at --memory."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

    def inherited(file: IO[bytes]) -> str:
        descriptor = os.dup(file.fileno())
        os.set_inheritable(descriptor, True)
        return f"/proc/self/fd/{descriptor}"

    budget = parse_size(sizes[-1]) if (sizes := arguments.any_words("--memory")) else None
    if tables := _convert_all(arguments, tempfile.TemporaryFile, inherited, budget):
        bound = (status_bytes("VmHWM") // STEP_BYTES + 1) * STEP_BYTES
        os.environ["TIGHTFIT_CONVERTED"] = json.dumps({"tables": tables, "bytes": max(LEAST_BYTES, bound)})
    else:
        os.environ.pop("TIGHTFIT_CONVERTED", None)


def convert_for_a_child(words: list[str], new_file: NewFile, path_to: PathTo) -> str:
    """Gives the value of TIGHTFIT_CONVERTED."""
    return json.dumps({"tables": _convert_all(Arguments(words), new_file, path_to, None)})


def _convert_all(
    arguments: Arguments, new_file: NewFile, path_to: PathTo, budget: int | None
) -> dict[str, dict[str, object]]:
    tables: dict[str, dict[str, object]] = {}
    for flag in TABLE_FLAGS:
        for name in arguments.texts(flag):
            if name in tables or not (kind := _kind_of(Path(name))):
                continue
            if flag == SAMPLE_FLAG:
                converter = _converter(kind, None, WantedColumns())
            else:
                sheet = next(iter(arguments.texts("--sheet")), None)
                converter = _converter(kind, sheet, _wanted(arguments, name, tables))
            file, schema, origin = _convert(Path(name), kind, converter, new_file, budget)
            tables[name] = {
                "file": path_to(file),
                "schema": path_to(schema),
                "origin": origin,
                "is_sheet": kind == "Excel",
            }
    return tables


def _wanted(arguments: Arguments, name: str, tables: dict[str, dict[str, object]]) -> WantedColumns:
    wanted = wanted_columns(arguments)
    if name in [*arguments.texts("--test"), *arguments.texts("--data")]:
        for sample in arguments.texts(SAMPLE_FLAG):
            wanted = wanted.with_header_of(Path(str(tables[sample]["file"]) if sample in tables else sample))
    return wanted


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
        from tightfit.workbooks import write_sheet

        return partial(write_sheet, name=sheet)
    from tightfit.arrow_tables import write_arrow, write_parquet, write_saved_dataset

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
