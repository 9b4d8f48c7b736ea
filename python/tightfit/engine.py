"""Finds the engine's program, and puts questions to it."""

import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

from tightfit.errors import InputError


def engine_path() -> Path:
    """The one that TIGHTFIT_ENGINE names, or else the one in the wheel."""
    return Path(os.environ.get("TIGHTFIT_ENGINE") or Path(__file__).parent / "native/bin/tightfit-engine")


def check_config(name: str, folder: Path) -> None:
    """Passes on the engine's objection to a model's config, such as an unsupported family. Needs no weights."""
    # The engine opens the config first, so a run on an empty table either stops there or has accepted it.
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--model", str(folder), "--train", os.devnull, "--text", "text", "--label", "label"]
        command = [str(engine_path()), "train", *flags, "--device", "cpu", "--out", f"{scratch}/run"]
        answer = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    _, objected, objection = answer.partition(f"error: {folder}/config.json")
    if objected:
        problem, _, remedy = objection.partition("\n")
        raise InputError(f"{name}/config.json{problem}\n{textwrap.dedent(remedy)}".rstrip())
