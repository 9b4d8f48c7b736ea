"""Reads any kind of table in memory as columns of Python values, a few rows at a time. It imports no kind's package."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tightfit.errors import InputError
from tightfit.tables.classes import ClassColumns, Classes, categories, class_labels, class_labels_in_schema

Columns = dict[str, list[Any]]
Types = dict[str, type]  # of each column's cells

BATCH_ROWS = 256


def package_of(value: object) -> str:
    """A subclass counts as its base."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow", "datasets", "numpy")), "")


def is_table(value: Any) -> bool:
    """As against one column of texts."""
    if isinstance(value, Mapping):
        return True
    if isinstance(value, Sequence) and not package_of(value):
        return len(value) > 0 and isinstance(value[0], Mapping)
    return any(hasattr(type(value), name) for name in ("columns", "column_names", "read_all"))


def origin_of(value: object) -> str:
    kinds = {"pandas": "pandas", "polars": "Polars", "pyarrow": "Arrow", "datasets": "datasets", "numpy": "NumPy"}
    return f"from {kinds.get(package_of(value), 'Python')}"


def settled(name: str, table: Any) -> Any:
    """The same rows, in a form that can be read more than once."""
    if package_of(table) == "datasets" and isinstance(table, Mapping):
        raise InputError(f"{name}: has the splits {', '.join(map(str, table))}.\nPass one of them.")
    if package_of(table) == "polars" and hasattr(table, "collect"):
        return table.collect()
    if package_of(table) == "pyarrow" and hasattr(table, "read_all"):
        return table.read_all()
    if isinstance(table, Mapping):
        columns = {str(key): values_of(f"{name}, column {key!r}", column) for key, column in table.items()}
        if len(lengths := {len(column) for column in columns.values()}) > 1:
            raise InputError(f"{name}: its columns have {min(lengths)} to {max(lengths)} rows.\nGive each the same.")
        return columns
    if isinstance(table, Sequence) and not package_of(table):
        for number, row in enumerate(table):
            if not isinstance(row, Mapping):
                raise InputError(f"{name}, row {number}: is not a dict, as the first row is.\nGive each the same form.")
        keys = dict.fromkeys(key for row in table for key in row)
        return {str(key): [row.get(key) for row in table] for key in keys}
    return table


def batches_of(name: str, table: Any) -> Iterator[Columns]:
    """Of a settled table."""
    package = package_of(table)
    if package == "pandas":
        yield from _pandas_batches(name, table)
    elif package == "polars":
        yield from (part.to_dict(as_series=False) for part in table.iter_slices(BATCH_ROWS))
    elif package == "datasets":
        for part in table.with_format("arrow").iter(BATCH_ROWS):
            yield from _arrow_batches(name, part)
    elif package == "pyarrow":
        yield from _arrow_batches(name, table)
    elif isinstance(table, dict):
        for first in range(0, max(map(len, table.values()), default=0), BATCH_ROWS):
            yield {key: column[first : first + BATCH_ROWS] for key, column in table.items()}
    else:
        raise InputError(f"{name}: a {type(table).__name__} cannot be read.\nConvert it to a pandas or Arrow table.")


def classes_of(table: Any) -> ClassColumns:
    """Of a table, or of a dict of columns that each may be of any kind."""
    package = package_of(table)
    if package == "datasets":
        return class_labels(table.features.to_dict()) if getattr(table, "features", None) else {}
    if package == "pandas" or isinstance(table, Mapping):
        columns = {str(key): column for key, column in table.items()}
    elif package == "polars":
        columns = table.to_dict()
    elif package == "pyarrow":
        columns = dict(zip(table.schema.names, table.columns, strict=True))
    else:
        return {}
    found = {key: classes for key, column in columns.items() if (classes := _classes_of_column(column))}
    return found | (class_labels_in_schema(table.schema) if package == "pyarrow" else {})


def _classes_of_column(column: Any) -> Classes | None:
    package = package_of(column)
    kind = type(getattr(column, "dtype", None)).__name__
    if package == "datasets" and hasattr(getattr(column, "features", None), "names"):
        return Classes(list(column.features.names), are_numbered=True)
    if package == "pandas" and kind == "CategoricalDtype":
        return categories(column.dtype.categories.tolist())
    if package == "polars" and kind == "Enum":
        return categories(column.dtype.categories)
    if package == "polars" and kind == "Categorical":
        return categories(sorted(column.drop_nulls().unique()))
    if package == "pandas" and kind == "ArrowDtype":
        return _classes_of_column(column.array.__arrow_array__())
    if package == "pyarrow" and hasattr(getattr(column, "type", None), "index_type"):
        return categories(value.as_py() for chunk in getattr(column, "chunks", [column]) for value in chunk.dictionary)
    return None


def values_of(name: str, column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, method) and isinstance(values := getattr(column, method)(), list):
            return values
    # A set has no order in which to pair its items with labels or predictions.
    if not isinstance(column, Iterable) or isinstance(column, str | bytes | set | frozenset):
        raise InputError(f"{name}: is a {type(column).__name__}.\nPass a list with an item for each row.")
    return list(column)


def named_index(data: Any) -> Columns:
    """That of a pandas frame or series may be its ids."""
    if package_of(data) != "pandas" or not hasattr(data, "index"):
        return {}
    return {str(level): data.index.get_level_values(level).tolist() for level in data.index.names if level is not None}


def whole_columns(name: str, table: Any) -> Columns:
    columns: Columns = {}
    for batch in batches_of(name, settled(name, table)):
        for key, cells in batch.items():
            columns.setdefault(key, []).extend(cells)
    return columns


def text_columns(name: str, rows: Any) -> list[list[Any]]:
    """One column for texts or lists of token ids, and two for pairs."""
    rows = values_of(name, rows)

    def width_of(row: Any) -> int:
        is_list = isinstance(row, Iterable) and not isinstance(row, str | bytes)
        return len(row) if is_list and any(isinstance(item, str) for item in row) else 0

    width = next(filter(None, map(width_of, rows[:BATCH_ROWS])), 0)
    if width > 2:
        raise InputError(f"{name}: a row has {width} texts.\nGive one text or a pair, or a table and a template.")
    for number, row in enumerate(rows):
        if width_of(row) != width and not (isinstance(row, list | tuple) and len(row) == width):
            raise InputError(
                f"{name}, row {number}: has another number of texts.\nGive all rows one text, or all a pair."
            )
    return [[row[place] for row in rows] for place in range(width)] or [rows]


def _refuse_repeats(name: str, names: list[str]) -> None:
    if repeated := [column for column, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"{name}: several columns are named {repeated[0]!r}.\nRename all but one.")


def _pandas_batches(name: str, frame: Any) -> Iterator[Columns]:
    names = [str(column) for column in frame.columns]
    _refuse_repeats(name, names)
    for first in range(0, len(frame), BATCH_ROWS):
        part = frame.iloc[first : first + BATCH_ROWS]
        yield named_index(part) | {str(key): column.tolist() for key, column in part.items()}


def _arrow_batches(name: str, table: Any) -> Iterator[Columns]:
    from tightfit.tables.arrow_rows import without_times

    names = table.schema.names
    _refuse_repeats(name, names)
    for first in range(0, table.num_rows, BATCH_ROWS):
        columns = table.slice(first, BATCH_ROWS).columns
        yield {key: without_times(column).to_pylist() for key, column in zip(names, columns, strict=True)}
