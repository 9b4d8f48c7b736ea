"""Works out which columns of its tables a command will read, so that only those are converted."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tightfit.needs import Needs

# Where the config of a model or of an adapter lies in its own folder, in a run's, and in that of a run with folds.
CONFIGS = [
    folder + name
    for folder in ("", "model/", "adapter/", "fold-*/model/", "fold-*/adapter/")
    for name in ("config.json", "classifier_config.json")
]
BESIDE_TOKEN_IDS = ("attention_mask", "token_type_ids")
SAMPLE_HEADER_BYTES = 2**16


@dataclass(frozen=True)
class WantedColumns:
    names: frozenset[str] | None = None  # folded; None is every column

    def includes(self, column: str) -> bool:
        name = _folded(column)
        if self.names is None or name in self.names or any(part in name for part in BESIDE_TOKEN_IDS):
            return True
        # The labels of a column of lists, "y", may be "y_0", "y_1", ... in another table.
        stem, _, number = name.rpartition("_")
        return number.isdigit() and stem in self.names

    def with_header_of(self, sample: Path) -> "WantedColumns":
        """Adds whatever may name the ids of a sample submission. If it cannot be looked into, any column may."""
        try:
            if self.names is None or not sample.is_file():
                return WantedColumns()
            with sample.open("rb") as file:
                start = file.read(SAMPLE_HEADER_BYTES).rsplit(b"\n", 1)[0].decode("utf-8-sig")
        except (OSError, UnicodeError):
            return WantedColumns()
        if "\0" in start:
            return WantedColumns()
        return WantedColumns(self.names | set(map(_folded, re.split(r'[,;|"\t\r\n]', start))))


def wanted_columns(needs: Needs, models: list[Path]) -> WantedColumns:
    """Those that the flags name, and those that the model's record supplies where a flag is left out."""
    configs = list(_model_configs(models))
    records = [record for config in configs if isinstance(record := config.get("tightfit"), dict)]
    names = ["id", *needs.columns]
    templates = [needs.template]
    if needs.command in ("predict", "evaluate") and not configs:
        return WantedColumns()
    if not needs.names_text:
        if not records:
            return WantedColumns()
        names += _texts_in(records, "text")
        templates = _texts_in(records, "template")
    if needs.command in ("train", "plan", "evaluate") and not needs.names_label:
        # A Transformers classifier has one column "label", or one for each of its outputs.
        outputs = [name for config in configs for name in _values_of(config.get("id2label"))]
        names += ["label", *outputs, *_texts_in(records, "label", "list_column", "tag_column")]
    elif needs.command == "evaluate":
        names += _texts_in(records, "label")
    names += _texts_in(records, "id", "choices", "group")
    names += [name for template in templates for name in columns_of_template(template)]
    return WantedColumns(frozenset(_folded(str(name)) for name in names))


def columns_of_template(template: str) -> list[str]:
    """Each once, in their order. A doubled brace stands for itself."""
    return list(dict.fromkeys(filter(None, re.findall(r"\{\{|\}\}|\{([^{}]*)\}", str(template)))))


def _folded(name: str) -> str:
    """Equal for at least the names that the engine takes to be equal."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _model_configs(models: list[Path]) -> Iterator[dict[str, Any]]:
    for folder in models:
        for pattern in CONFIGS:
            try:
                paths = [path for path in folder.glob(pattern) if path.is_file()]
                configs = [json.loads(path.read_bytes()) for path in paths]
            # The engine refuses a damaged config, with its place.
            except (OSError, ValueError, RecursionError):
                continue
            yield from (config for config in configs if isinstance(config, dict))


def _values_of(mapping: object) -> list[Any]:
    return list(mapping.values()) if isinstance(mapping, dict) else []


def _texts_in(records: list[dict[str, Any]], *keys: str) -> list[str]:
    values = [record.get(key) for record in records for key in keys]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if isinstance(item, str) and item]
