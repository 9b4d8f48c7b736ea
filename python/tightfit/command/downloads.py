"""This module decides which of a job's models to fetch from the Hub, and whether to fetch their weights."""

import difflib
import os
import re
import sys
from pathlib import Path

from tightfit.command.adapters import Base, base_of, is_adapter
from tightfit.engine import Question
from tightfit.errors import InputError
from tightfit.manifest import Download
from tightfit.needs import Needs

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def download_models(needs: Needs) -> tuple[list[Download], list[Path]]:
    """Gives the downloads, and the folder of each --model."""
    for flag, name in needs.downloads:
        if not HUB_NAME.fullmatch(name):
            remedy = _suggest_folder(name) or "\nPass a model's folder, or a Hub name such as owner/model."
            raise InputError(f"{flag}: there is no folder {name}.{remedy}")
    if needs.revision and sum(flag == "--model" for flag, _ in needs.downloads) != 1:
        raise InputError("--revision: is for a --model with exactly one Hub name.\nLeave it out.")
    downloads = []
    for flag, name in needs.downloads:
        try:
            downloads.append(_download(needs, flag, name, needs.revision if flag == "--model" else None))
        except InputError as error:
            raise InputError(f"{flag}: {error}{_suggest_folder(name)}") from error
    folders = {download["name"]: download["folder"] for download in downloads if download["flag"] == "--model"}
    models = [Path(folders.get(name, name)) for name in needs.models]
    return downloads + (_download_bases(needs, models) if needs.needs_bases else []), models


def _download_bases(needs: Needs, models: list[Path]) -> list[Download]:
    """A base that is a folder, or no Hub name, is left for the engine to open or refuse."""
    downloads: dict[str, Download] = {}
    for base in filter(None, map(base_of, models)):
        if needs.config_base and needs.config_base != base.name:
            base = Base(needs.config_base, None)
        # Unlike Path.exists, this never raises, as on a name that is too long.
        if os.path.exists(base.name) or not HUB_NAME.fullmatch(base.name):  # noqa: PTH110
            continue
        try:
            download = _download(needs, "--base-model", base.name, base.revision)
        except InputError as error:
            raise InputError(f"--model: the adapter's base: {error}\n--base-model names another copy of it.") from error
        if downloads.setdefault(base.name, download)["folder"] != download["folder"]:
            raise InputError(f"--model: the adapters are for different revisions of {base.name}.\nUse them one by one.")
    return list(downloads.values())


def _download(needs: Needs, flag: str, name: str, revision: str | None) -> Download:
    # The client's faster downloader takes as much memory as it likes.
    if needs.memory_bytes is not None:
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    # Importing the Hub's client takes longer than the engine takes to start.
    from tightfit.command import hub

    if needs.quiet or not sys.stderr.isatty():
        hub.silence()
    folder = hub.fetch_small_files(name, revision or None)
    modules_are_known = hub.fetch_modules(name, folder)
    reads_weights = needs.reads_adapter_weights if is_adapter(folder) else needs.reads_model_weights
    if flag != "--tokenizer" and reads_weights and not hub.has_weights(folder):
        if not is_adapter(folder):
            _check_support(name, folder)
        if not needs.quiet:
            print(f"downloading {name}", file=sys.stderr)
        hub.fetch_weights(name, folder)
    return Download(flag=flag, name=name, folder=str(folder), modules_are_unknown=not modules_are_known)


def _check_support(name: str, folder: Path) -> None:
    """Passes on the engine's objection to a model's config, such as an unsupported family. It needs no weights."""
    answer = Question("--supports", str(folder), name).answer()
    if not answer["is_supported"]:
        raise InputError(answer["reason"])


def _suggest_folder(text: str) -> str:
    path = Path(text)
    try:
        folders = [sibling.name for sibling in path.parent.iterdir() if sibling.is_dir()]
    except (OSError, ValueError):
        return ""
    close = difflib.get_close_matches(path.name, folders, n=1, cutoff=0.8)
    return f"\nDid you mean the folder {path.parent / close[0]}?" if close else ""
