"""Reads the engine's tables, with a type for each column."""

import csv
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tightfit.columns import Types
from tightfit.keywords import as_list, given

if TYPE_CHECKING:
    import pyarrow as pa

# A row must fit in one, and may have a kept column of any length.
MOST_BLOCK_BYTES = 2**28
EXPONENT = re.compile(r"-?\d(\.\d+)?e[+-]\d\d")


def read_predictions(path: Path, options: Mapping[str, Any], types: Types, classes: Types) -> "pa.Table":
    """Predictions are floats. Ids and kept columns get their input's `types`, and classes their labels', if known."""
    import pyarrow as pa

    table, options = _read_as_text(path), given(options)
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
        is_number = place > 1 and name.startswith(("p_", "logit_")) if options.get("task") == "multiclass" else True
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


def _read_as_text(path: Path) -> "pa.Table":
    import pyarrow as pa
    import pyarrow.csv as arrow_csv

    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    with path.open(encoding="utf-8", newline="") as file:
        names = next(csv.reader(file, delimiter=delimiter))
    with path.open("rb") as file:
        return arrow_csv.read_csv(
            file,
            arrow_csv.ReadOptions(use_threads=False, block_size=min(path.stat().st_size + 1, MOST_BLOCK_BYTES)),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
