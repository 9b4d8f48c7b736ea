"""This module asks the engine what a job needs. The engine alone parses flags and reads --config."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tightfit.engine import engine_path
from tightfit.errors import Error, InputError


@dataclass(frozen=True)
class Needs:
    """include/tightfit/needs.h describes the fields."""

    command: str = ""
    piped_files: dict[str, str] = field(default_factory=dict)

    downloads: list[list[str]] = field(default_factory=list)  # each is a flag and a name
    models: list[str] = field(default_factory=list)
    revision: str = ""
    needs_bases: bool = False
    config_base: str = ""
    reads_model_weights: bool = False
    reads_adapter_weights: bool = False

    tables: list[str] = field(default_factory=list)
    predicted_table: str = ""
    sample_submission: str = ""
    sheet: str = ""
    columns: list[str] = field(default_factory=list)
    template: str = ""
    names_text: bool = False
    names_label: bool = False

    resources: dict[str, str] = field(default_factory=dict)  # as keywords of `load`
    memory_bytes: int | None = None
    out: str = ""
    quiet: bool = False


def needs_of(words: list[str]) -> Needs:
    """A faulty command line needs nothing, and is refused when the engine starts on it."""
    return Needs(**_ask("--needs", *words))


def check_support(name: str, folder: Path) -> None:
    """Passes on the engine's objection to a model's config, such as an unsupported family. It needs no weights."""
    answer = _ask("--supports", str(folder), name)
    if not answer["is_supported"]:
        raise InputError(answer["reason"])


def _ask(*words: str) -> Any:
    # The engine inherits standard input and the other descriptors, since --config may name one.
    done = subprocess.run([engine_path().absolute(), *words], capture_output=True, close_fds=False, check=False)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise Error(said or f"the engine ended with status {done.returncode}.\nInstall tightfit again.")
    return json.loads(os.fsdecode(done.stdout))
