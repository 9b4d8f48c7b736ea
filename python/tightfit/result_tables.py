"""Reads the engine's tables, with a type for each column."""

import csv
import gzip
import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from tightfit.columns import Types
from tightfit.keywords import as_list, given

if TYPE_CHECKING:
    import pyarrow as pa

# A row must fit in one, and may have a kept column of any length.
MOST_BLOCK_BYTES = 2**28
EXPONENT = re.compile(r"-?\d(\.\d+)?e[+-]\d\d")
ENTITY_TYPES = {"start": int, "end": int, "type": str, "text": str, "tag": str}
ESCAPED = r"^'('*[ \t\r\n]*[=+@-])"


def read_predictions(
    path: Path, options: Mapping[str, Any], types: Types, classes: Types, is_escaped: bool = False
) -> "pa.Table":
    """Predictions are floats. Ids and kept columns get their input's `types`, and classes their labels', if known.

    `is_escaped` says that the file, if it is CSV or TSV, has apostrophes that keep a spreadsheet from running cells.
    """
    import pyarrow as pa

    table, options = _read_as_text(path), given(options)
    if is_escaped and _format_of(path) in (".csv", ".tsv"):
        table = _unescaped(table, options)
    kept = {str(name) for name in as_list(options.get("keep_columns", []))}
    # A kept column whose name was taken is renamed.
    kept = {name + "_input" * (name + "_input" in table.column_names) for name in kept}

    def type_of(place: int, name: str, column: "pa.ChunkedArray") -> type | None:
        if "sample_submission" in options:
            # Its columns come in any order, and one with a label's name may hold probabilities.
            return float if _type_that_prints_as(column) is float else types.get(name)
        if place == 0 or name in kept:
            return types.get(name, types.get(name.removesuffix("_input")))
        if name in ("fold", "fold_number") and _type_that_prints_as(column) is int:
            return int
        if options.get("task") == "tokens":
            return ENTITY_TYPES.get(name.removesuffix("_predicted"), float)
        is_of_a_class = place > 1 and name.startswith(("p_", "logit_"))
        is_number = is_of_a_class or options.get("task") not in ("multiclass", "choice")
        if options.get("output") == "embedding" or (is_number and options.get("output") != "class"):
            return float
        return classes.get(re.sub(r"(_model\d+)?(_fold\d+)?$", "", name))

    columns = []
    for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        kind = type_of(place, name, column) or _type_that_prints_as(column)
        columns.append(_converted(column, kind))
    return pa.table(columns, names=table.column_names)


def _type_that_prints_as(column: "pa.ChunkedArray") -> type:
    """So that `007` and `1.10` stay text."""
    cells = column.to_pylist()
    with suppress(ValueError):
        if all(str(int(cell)) == cell for cell in cells):
            return int
    with suppress(ValueError):
        if any(cells) and all(
            not cell or EXPONENT.fullmatch(cell) or str(float(cell)) in (cell, cell + ".0") for cell in cells
        ):
            return float
    return bool if set(cells) <= {"true", "false"} else str


def _converted(column: "pa.ChunkedArray", kind: type) -> "pa.ChunkedArray":
    """An empty cell is then a missing one. A column that will not convert stays text."""
    import pyarrow as pa
    import pyarrow.compute as compute

    if target := {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}.get(kind):
        with suppress(pa.ArrowInvalid):
            return compute.if_else(compute.equal(column, ""), pa.scalar(None, pa.string()), column).cast(target)
    return column


def read_log(path: Path) -> list[dict[str, Any]]:
    """A row for each step, which has the metrics of an evaluation after it as `valid_NAME`."""
    steps: dict[tuple[int, int], dict[str, Any]] = {}
    with path.open("rb") as lines:
        for text in lines:
            # A run that was killed may have left half a line.
            with suppress(ValueError):
                line = json.loads(text)
                metrics = {f"valid_{name}": value for name, value in line.pop("metrics", {}).items()}
                steps.setdefault((line["fold"], line["step"]), line).update(metrics)
    return list(steps.values())


def table_of_rows(rows: list[dict[str, Any]]) -> "pa.Table":
    import pyarrow as pa

    return pa.table(
        {name: [row.get(name) for row in rows] for name in dict.fromkeys(key for row in rows for key in row)}
    )


def _unescaped(table: "pa.Table", options: Mapping[str, Any]) -> "pa.Table":
    """Undoes src/outputs/delimited_format.cpp, which by default copies a submission's header and ids as they are."""
    import pyarrow as pa
    import pyarrow.compute as compute

    names, copied = table.column_names, None
    if "sample_submission" in options and not options.get("escape_formulas"):
        folded, id_name = [name.casefold() for name in names], str(options.get("id", "id")).casefold()
        copied = folded.index(id_name) if id_name in folded else 0
    else:
        names = [re.sub(ESCAPED, r"\1", name) for name in names]
    columns = [
        column if place == copied else compute.replace_substring_regex(column, ESCAPED, r"\1")
        for place, column in enumerate(table.columns)
    ]
    return pa.table(columns, names=names)


def _format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _read_as_text(path: Path) -> "pa.Table":
    import pyarrow as pa

    if _format_of(path) == ".parquet":
        from pyarrow.parquet import ParquetFile

        with path.open("rb") as file:
            table = ParquetFile(file).read(use_threads=False)
        return pa.table([column.cast(pa.string()).fill_null("") for column in table.columns], names=table.column_names)
    if _format_of(path) == ".jsonl":
        with _open(path) as lines:
            rows = [json.loads(line, parse_int=str, parse_float=str) for line in lines]
        return table_of_rows([{name: cell or "" for name, cell in row.items()} for row in rows])
    return _read_delimited(path, "\t" if _format_of(path) == ".tsv" else ",")


def _read_delimited(path: Path, delimiter: str) -> "pa.Table":
    import pyarrow as pa
    import pyarrow.csv as arrow_csv

    with io.TextIOWrapper(_open(path), encoding="utf-8", newline="") as text:
        names = next(csv.reader(text, delimiter=delimiter))
    with _open(path) as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        return arrow_csv.read_csv(
            file,
            arrow_csv.ReadOptions(use_threads=False, block_size=min(size + 1, MOST_BLOCK_BYTES)),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
