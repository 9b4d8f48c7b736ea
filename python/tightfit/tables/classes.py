"""The columns that a table declares to hold classes: a ClassLabel of `datasets`, or a categorical column."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tightfit.errors import InputError

# A categorical column with more than this is one of texts or ids, stored so to save memory.
MOST_CATEGORIES, MOST_CATEGORY_BYTES = 2**17, 2**22


@dataclass(frozen=True)
class Classes:
    names: list[str]
    are_numbered: bool = False  # its cells are positions among the names, as those of a ClassLabel are


ClassColumns = dict[str, Classes]


def class_labels(features: object) -> ClassColumns:
    """Of the features of a `datasets` table, in the form in which it saves them. A list of ClassLabels counts too."""
    found = {}
    for column, feature in features.items() if isinstance(features, Mapping) else ():
        item = feature[0] if isinstance(feature, list) and len(feature) == 1 else feature
        if isinstance(item, Mapping) and item.get("_type") in ("Sequence", "List", "LargeList"):
            item = item.get("feature")
        if isinstance(item, Mapping) and item.get("_type") == "ClassLabel" and isinstance(item.get("names"), list):
            found[str(column)] = Classes([str(name) for name in item["names"]], are_numbered=True)
    return found


def class_labels_in_schema(schema: Any) -> ClassColumns:
    """Of an Arrow schema, in whose metadata `datasets` keeps its features."""
    with suppress(KeyError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {column: classes for column, classes in class_labels(features).items() if column in schema.names}
    return {}


def categories(values: Iterable[object]) -> Classes | None:
    """Each is named as the engine reads its cell. None if they are too many to be classes."""
    names: dict[str, None] = {}
    size = 0
    for value in values:
        name = json.dumps(value) if isinstance(value, int | float) else str(value)
        if value is not None and name not in names:
            names[name] = None
            size += len(name)
        if len(names) > MOST_CATEGORIES or size > MOST_CATEGORY_BYTES:
            return None
    return Classes(list(names))


def with_names(table: object, columns: dict[str, list[Any]], declared: ClassColumns) -> dict[str, list[Any]]:
    """Puts names in place of class numbers. A negative number marks a missing label, and stays."""

    def named(column: str, cell: Any) -> Any:
        if isinstance(cell, list):
            return [named(column, item) for item in cell]
        # pandas turns the whole numbers of a column with gaps into floats, and leaves the features as they were.
        number = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        if type(number) is not int or number < 0:
            return number
        if number >= len(names := declared[column].names):
            raise InputError(
                f"{table}, column {json.dumps(column)}: holds {number}, and its ClassLabel has only {len(names)} names."
                "\nCast the column to a ClassLabel with all its names, or to plain integers."
            )
        return names[number]

    numbered = [column for column, classes in declared.items() if classes.are_numbered and column in columns]
    return columns | {column: [named(column, cell) for cell in columns[column]] for column in numbered}


def schema_for_the_engine(classes: ClassColumns, columns: Iterable[str] = (), unconverted: Iterable[str] = ()) -> bytes:
    """As src/data/files/converted_tables.cpp reads it."""
    entries = [{"column": name, "names": own.names, "are_numbered": own.are_numbered} for name, own in classes.items()]
    return json.dumps({"classes": entries, "columns": list(columns), "unconverted": list(unconverted)}).encode()
