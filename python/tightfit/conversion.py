"""Converts the tables that the engine does not read. It keeps their names, and reads nameless files in their place."""

import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from tightfit.arguments import Arguments
from tightfit.errors import InputError

TABLE_FLAGS = ["--train", "--valid", "--test", "--data", "--sample-submission"]
MIB = 2**20
# So that a job gets the same plan each time, what converting took is rounded up to these.
LEAST_BYTES, STEP_BYTES = 256 * MIB, 64 * MIB

# Writes a file's rows, and says what they came from.
Converter = Callable[[Path, IO[str]], str]
NewFile = Callable[[], IO[bytes]]
PathTo = Callable[[IO[bytes]], str]


def convert_tables(arguments: Arguments) -> None:
    """Tells the engine, which this process becomes, through TIGHTFIT_CONVERTED."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

    def inherited(file: IO[bytes]) -> str:
        descriptor = os.dup(file.fileno())
        os.set_inheritable(descriptor, True)
        return f"/proc/self/fd/{descriptor}"

    if tables := _convert_all(arguments, tempfile.TemporaryFile, inherited):
        bound = max(LEAST_BYTES, (_peak_bytes() // STEP_BYTES + 1) * STEP_BYTES)
        os.environ["TIGHTFIT_CONVERTED"] = json.dumps({"tables": tables, "bytes": bound})
    else:
        os.environ.pop("TIGHTFIT_CONVERTED", None)


def convert_for_a_child(words: list[str], new_file: NewFile, path_to: PathTo) -> str:
    """Gives the value of TIGHTFIT_CONVERTED."""
    return json.dumps({"tables": _convert_all(Arguments(words), new_file, path_to)})


def _peak_bytes() -> int:
    """Unlike getrusage, this does not start from the size of a notebook that is the parent."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def _convert_all(arguments: Arguments, new_file: NewFile, path_to: PathTo) -> dict[str, dict[str, object]]:
    tables: dict[str, dict[str, object]] = {}
    sheet = next(iter(arguments.texts("--sheet")), None)
    for flag in TABLE_FLAGS:
        for name in arguments.texts(flag):
            kind = _kind_of(Path(name))
            if kind and name not in tables:
                converter = _converter(kind, None if flag == "--sample-submission" else sheet)
                file, origin = _convert(Path(name), kind, converter, new_file)
                tables[name] = {"file": path_to(file), "origin": origin, "is_sheet": kind == "Excel"}
    return tables


def _kind_of(path: Path) -> str | None:
    """By its content. A pipe is not looked at, since the engine would miss what was read."""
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


def _converter(kind: str, sheet: str | None) -> Converter:
    # Each library takes longer to import than the engine takes to start.
    if kind == "Excel":
        from tightfit.workbooks import write_sheet

        return partial(write_sheet, name=sheet)
    from tightfit.arrow_tables import write_arrow, write_parquet

    return write_parquet if kind == "Parquet" else write_arrow


def _convert(path: Path, kind: str, converter: Converter, new_file: NewFile) -> tuple[IO[bytes], str]:
    try:
        file = new_file()
        with open(file.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out:
            return file, converter(path, out)
    except (InputError, MemoryError):
        raise
    # These libraries raise many kinds of error for a damaged file.
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(
                f"{path}: cannot be converted in {tempfile.gettempdir()} ({error.strerror}).\n"
                "Free some space there, or set TMPDIR to another folder."
            ) from error
        problem = str(error).partition("\n")[0][:200]
        raise InputError(f"{path}: cannot be read as {kind} ({problem}).\nSave or copy it again.") from error
