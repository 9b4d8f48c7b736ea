"""The folder that `save_to_disk` of Hugging Face's `datasets` writes."""

import json
from pathlib import Path
from typing import Any

from tightfit.errors import InputError
from tightfit.tables.classes import ClassColumns, class_labels

STATE, SPLITS, INFO = "state.json", "dataset_dict.json", "dataset_info.json"


def is_saved_dataset(path: Path) -> bool:
    try:
        return (path / STATE).is_file() or (path / SPLITS).is_file()
    except (OSError, ValueError):
        return False


def only_split(folder: Path) -> Path:
    """The folder itself, unless it holds a DatasetDict."""
    if not (folder / SPLITS).is_file():
        return folder
    splits = [_inside(folder, name) for name in _load(folder / SPLITS)["splits"]]
    if len(splits) != 1:
        raise InputError(f"{folder}: holds several splits.\nName the folder of one: {', '.join(map(str, splits))}.")
    return splits[0]


def shards_of(split: Path) -> list[Path]:
    """In their order. The folder may hold other Arrow files too, such as the cache of `map`."""
    shards = [_inside(split, entry["filename"]) for entry in _load(split / STATE)["_data_files"]]
    if missing := [shard for shard in shards if not shard.is_file()]:
        raise InputError(f"{missing[0]}: is a shard of the dataset, and is missing.\nSave or copy the folder again.")
    if not shards:
        raise InputError(f"{split}: the table has no rows.\nCheck the step that wrote it.")
    return shards


def class_labels_of(split: Path) -> ClassColumns:
    return class_labels(_load(split / INFO).get("features")) if (split / INFO).is_file() else {}


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _inside(folder: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"{folder}: names {json.dumps(name)}, which is outside it.\nSave the dataset again.")
    return folder / name
