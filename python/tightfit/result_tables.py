"""Reads the engine's tables, and gives them in the caller's kind of frame."""

import csv
import importlib.util
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tightfit.columns import package_of
from tightfit.keywords import as_list, given

if TYPE_CHECKING:
    import pyarrow as pa

# A row must fit in one, and may have a kept column of any length.
MOST_BLOCK_BYTES = 2**28


def read_predictions(path: Path, options: Mapping[str, Any], text_columns: Collection[str] = ()) -> "pa.Table":
    """Predictions are floats. Ids, classes and kept columns are text, unless whole numbers would print the same."""
    import pyarrow as pa

    table = _read_as_text(path)
    options = given(options)
    kept = {str(name) + ending for name in as_list(options.get("keep_columns", [])) for ending in ("", "_input")}
    # A kept column that shares a label's name is renamed.
    kept -= {name.removesuffix("_input") for name in table.column_names if name.endswith("_input") and name in kept}
    is_submission = "sample_submission" in options

    def may_be_floats(place: int, name: str) -> bool:
        if is_submission or place == 0 or name in kept:
            return is_submission and place > 0 and name not in text_columns
        if options.get("task") == "multiclass":
            return place > 1 and name.startswith(("p_", "logit_"))
        return options.get("output") != "class"

    columns = []
    for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        is_prediction = may_be_floats(place, name)
        may_be_whole = is_submission or not is_prediction or name in ("fold", "fold_number")
        with suppress(pa.ArrowInvalid):
            is_text = name.removesuffix("_input") in text_columns and not is_prediction
            if may_be_whole and not is_text and (whole := column.cast(pa.int64())).cast(pa.string()).equals(column):
                column, is_prediction = whole, False
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.float64()) if is_prediction else column
        columns.append(column)
    return pa.table(columns, names=table.column_names)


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


def in_kind_of(data: Any, table: "pa.Table", same_rows: bool = False) -> Any:
    """Polars for Polars, Arrow for Arrow and `datasets`, and otherwise pandas if it is installed."""
    package = package_of(data)
    if package == "polars":
        return importlib.import_module("polars").from_arrow(table)
    if package in ("pyarrow", "datasets") or not importlib.util.find_spec("pandas"):
        return table
    frame = table.to_pandas(use_threads=False)
    if package == "pandas" and same_rows:
        # pandas cannot merge on a name that both the index and a column have.
        frame.index = data.index.set_names([None if name in frame.columns else name for name in data.index.names])
    return frame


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
