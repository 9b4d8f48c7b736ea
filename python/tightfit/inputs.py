"""Replaces the data in memory among a call's options by the names of frames."""

import os
import re
from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any

from tightfit.columns import (
    classes_of,
    is_table,
    named_index,
    origin_of,
    package_of,
    settled,
    text_columns,
    values_of,
    whole_columns,
)
from tightfit.errors import InputError
from tightfit.frames import Frames
from tightfit.keywords import Options, as_list, is_place
from tightfit.tables.classes import ClassColumns
from tightfit.tables.saved_datasets import is_saved_dataset
from tightfit.tables.wanted_columns import columns_of_template

# Each table's keyword, and how those of its labels, mask and text columns start.
TABLES = {"train": "", "valid": "valid_", "test": "test_", "data": ""}
FILE_NAME = re.compile(r".+\.(csv|tsv|txt|jsonl?|parquet|arrow|feather|xlsx|npy|zip|fa|fasta|fna|conllu?)(\.gz)?", re.I)


def pass_inputs(options: Options, frames: Frames, is_tagger: bool = False) -> Options:
    options = dict(options)
    for key, start in TABLES.items():
        value = options.get(key)
        if key == "train" and "labels" not in options and _is_list_of_tables(value):
            options[key] = [_table(f"<train[{number}]>", item, frames) for number, item in enumerate(value or [])]
        elif _is_array_of_ids(value):
            frames.add_array(f"<{key}>", value)
            options[key] = f"<{key}>"
        elif is_place(value) or is_table(value):
            if not is_place(value) and start + "labels" in options:
                raise InputError(f"<{key}>: is a table, which holds its own labels.\nName their columns with label=.")
            options[key] = _table(f"<{key}>", value, frames)
        elif value is not None:
            labels = options.get(start + "labels")
            table = named_index(value) | _table_of_texts(key, options, is_tagger)
            frames.add_table(f"<{key}>", table, origin_of(value), _classes_of_labels(labels, options))
            if not options.keys() & {"text", "template"} and key == "data":
                frames.mark_as_texts(f"<{key}>")
            options[key] = f"<{key}>"
        for own in (start + "labels", start + "mask"):
            if value is not None and own in options and not is_place(options[own]):
                frames.add_array(f"<{own}>", options[own])
                options[own] = f"<{own}>"
    if "sample_submission" in options:
        options["sample_submission"] = _table("<sample_submission>", options["sample_submission"], frames)
    return options


def _table(name: str, table: Any, frames: Frames) -> Any:
    if is_place(table):
        return table
    frames.add_table(name, table)
    return name


def _is_array_of_ids(value: Any) -> bool:
    return package_of(value) == "numpy" and value.ndim == 2 and value.dtype.kind in "iuf"


def _is_list_of_tables(value: Any) -> bool:
    def is_one(item: Any) -> bool:
        if isinstance(item, str):
            is_file = os.path.isfile(item)  # noqa: PTH113 (a text may be too long a name)
            return bool(FILE_NAME.fullmatch(item)) or is_file or (bool(item) and is_saved_dataset(Path(item)))
        return is_place(item) or (bool(package_of(item)) and is_table(item))

    return isinstance(value, list | tuple) and len(value) > 0 and all(map(is_one, value))


def _table_of_texts(key: str, options: Options, is_tagger: bool) -> dict[str, list[Any]]:
    """Names the columns in `options` where the caller has not, and takes the labels from there."""
    start, name = TABLES[key], f"<{key}>"
    rows = values_of(name, options[key])
    tags_words = is_tagger or options.get("task") == "tokens"
    tags_words = tags_words or _has_a_tag_for_each_word(rows, options.get(start + "labels"))
    # A tagger takes a list for the words of one text, and a tuple of two strings for a pair.
    are_pairs = all(isinstance(row, tuple) and len(row) == 2 for row in rows)
    texts = [rows] if tags_words and not are_pairs else text_columns(name, rows)
    if start + "mask" in options:
        raise InputError(f"{start}mask: goes with a NumPy array of ids, and {name} is not one.\nPass numpy.array(ids).")
    own_names = ["text", "second_text"][: len(texts)]
    if "template" in options:
        own_names = columns_of_template(options["template"])
        if len(own_names) != 1 or len(texts) != 1:
            raise InputError(f"{name}: is a list of texts, with no columns for the template.\nPass a table.")
    names = as_list(options.get(start + "text", options.get("text", own_names)))
    if len(names) != len(texts):
        raise InputError(f"{name}: has {len(texts)} texts a row, and {start}text names {len(names)}.\nGive as many.")
    # For plain texts the engine finds the model's own template.
    is_plain = (
        key == "data"
        and len(texts) == 1
        and not any(isinstance(text, Sized) and not isinstance(text, str) for text in texts[0])
    )
    if not is_plain and not options.keys() & {start + "text", "template"}:
        options.setdefault("text", names)
    table = dict(zip(map(str, names), texts, strict=True))

    labels = options.get(start + "labels")
    if labels is None and key == "train" and "label" in options:
        raise InputError(f"{name}: is a list of texts, with no column for label= to name.\nPass labels=[...].")
    if labels is None or is_place(labels):
        return table
    labels = options.pop(start + "labels")
    columns = _label_columns(f"<{start}labels>", labels, as_list(options.get("label", [])), tags_words)
    for column, cells in columns.items():
        if column in table:
            raise InputError(f"<{start}labels>: {column!r} names the texts too.\nPass other names as text= or label=.")
        if len(cells) != len(texts[0]):
            raise InputError(f"<{start}labels>: has {len(cells)} rows, and {name} has {len(texts[0])}.\nGive as many.")
    options.setdefault("label", list(columns))
    return table | columns


def _has_a_tag_for_each_word(rows: list[Any], labels: Any) -> bool:
    """Lists of two strings are pairs, whatever their labels."""
    if not isinstance(labels, Sized) or is_place(labels) or is_table(labels) or len(labels) != len(rows):
        return False
    are_lists = all(isinstance(row, list | tuple) for row in (*rows, *values_of("<labels>", labels)))
    return are_lists and any(len(row) > 2 and isinstance(row[0], str) for row in rows)


def _holds_spans(row: Any) -> bool:
    return isinstance(row, list) and any(isinstance(item, list | tuple | dict) for item in row)


def _classes_of_labels(labels: Any, options: Options) -> ClassColumns:
    """Once `options` names their columns."""
    if labels is None or is_place(labels):
        return {}
    if is_table(labels):
        return classes_of(labels if isinstance(labels, Mapping) else settled("<labels>", labels))
    return classes_of({as_list(options["label"])[0]: labels})


def _label_columns(name: str, labels: Any, names: list[Any], tags_words: bool) -> dict[str, list[Any]]:
    if is_table(labels):
        columns = whole_columns(name, labels)
        # Without its index.
        return (
            {str(column): columns.get(str(column), []) for column in labels}
            if package_of(labels) == "pandas"
            else columns
        )
    rows = values_of(name, labels)
    if len(names) < 2:
        # A list of one tag or of one span is still a list.
        if not tags_words and not any(_holds_spans(row) for row in rows):
            rows = [row[0] if isinstance(row, list) and len(row) == 1 else row for row in rows]
        return {str(names[0]) if names else "label": rows}
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple) or len(row) != len(names):
            raise InputError(
                f"{name}, row {number}: is not a list of {len(names)} labels.\nGive one for each of label=."
            )
    return {str(column): [row[place] for row in rows] for place, column in enumerate(names)}
