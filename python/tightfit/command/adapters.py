"""Recognises a PEFT adapter, and reads which model it adapts."""

import json
import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Base:
    name: str  # a Hub name or a folder
    revision: str | None


def is_adapter(folder: Path) -> bool:
    """As the engine has it: a whole model may carry an adapter's config that was left behind."""
    has_weights = any(_exists(folder / name) for name in ("adapter_model.safetensors", "adapter_model.bin"))
    return _exists(folder / "adapter_config.json") and (has_weights or not _exists(folder / "config.json"))


def base_of(model: Path) -> Base | None:
    """The base of an adapter, or of a run or its folds that kept only theirs. A faulty config is the engine's."""
    try:
        folds = sorted(model.glob("fold-*"))
    except OSError:
        folds = []
    return next(filter(None, map(_own_base, [model, *folds])), None)


def _own_base(model: Path) -> Base | None:
    if not any(_exists(model / name) for name in ("adapter_config.json", "model/config.json")):
        model = model / "adapter"
    if not is_adapter(model):
        return None
    try:
        config = json.loads((model / "adapter_config.json").read_bytes())
        name, revision = config["base_model_name_or_path"], config.get("revision")
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return Base(name, revision if isinstance(revision, str) else None) if isinstance(name, str) else None


def _exists(path: Path) -> bool:
    # Unlike Path.exists, this never raises, as in a folder that may not be read.
    return os.path.exists(path)  # noqa: PTH110
