"""Downloads from the Hugging Face Hub the files that the engine reads, and no others."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import (
    constants,
    errors,
    hf_hub_download,
    list_repo_files,
    snapshot_download,
    try_to_load_from_cache,
)
from huggingface_hub.utils.tqdm import disable_progress_bars, tqdm

from tightfit.command.adapters import is_adapter
from tightfit.errors import InputError

# Each in the engine's order of preference.
MODEL_WEIGHTS = [
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
]
ADAPTER_WEIGHTS = ["adapter_model.safetensors", "adapter_model.bin"]
SMALL_FILES = [
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "*.model",  # SentencePiece's, under any of its names
    "adapter_config.json",
    "classifier_config.json",
]
# sentence-transformers lists here the layers that make its embedding, each with a folder of its own.
MODULES = "modules.json"
MODULE_SETTINGS = ["sentence_*_config.json", "config_sentence_transformers.json"]
MODULES_WITH_FILES = (".Pooling", ".Dense", ".LayerNorm")
CONVERT = "With Transformers 4, load it by from_pretrained(name, {}=True), call save_pretrained, and pass that folder."
OTHER_FORMATS = {
    ".h5": ("TensorFlow weights", CONVERT.format("from_tf")),
    ".msgpack": ("Flax weights", CONVERT.format("from_flax")),
    ".gguf": ("GGUF weights", "Use the model that they were converted from."),
    ".onnx": ("an ONNX export", "Use the model that it was exported from."),
}


class _NoBar(tqdm):
    """The client draws its bar for a set of files even when all are in the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{**options, "disable": True})  # type: ignore[no-untyped-call]


def silence() -> None:
    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def fetch_small_files(name: str, revision: str | None = None) -> Path:
    """Returns the model's folder in the cache, with its config and its tokenizer."""
    with _explained(name):
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=SMALL_FILES, ignore_patterns="*/*", tqdm_class=_NoBar
            )
        )


def fetch_modules(name: str, folder: Path) -> bool:
    """Adds the modules of an embedding to the folder. Returns False if they can be neither had nor ruled out."""
    try:
        if not _has_modules(name, folder):
            _download_modules(name, folder)
    except Exception:
        # Only an embedding needs them, so the engine refuses that and does all else. A download of the whole
        # repository has this file, and would have had the modules.
        return (folder / ".gitattributes").exists()
    return True


def _has_modules(name: str, folder: Path) -> bool:
    """Whether the cache holds the model's modules, or knows that it has none."""
    if (folder / MODULES).exists():
        return all((folder / path / "config.json").exists() for path in _module_paths(folder))
    return try_to_load_from_cache(name, MODULES, revision=folder.name) is not None


def _download_modules(name: str, folder: Path) -> None:
    commit = folder.name
    files = list_repo_files(name, revision=commit)
    if MODULES not in files:
        # The client then records that there is no such file, for when it is offline.
        with suppress(Exception):
            hf_hub_download(name, MODULES, revision=commit)
        return
    for file in [file for file in files if any(fnmatch(file, pattern) for pattern in MODULE_SETTINGS)] + [MODULES]:
        hf_hub_download(name, file, revision=commit)
    for path in _module_paths(folder):
        weights = [f"{path}/{file}" for file in MODEL_WEIGHTS if f"{path}/{file}" in files]
        # The config comes last, since it marks the module as whole.
        for file in [*weights[:1], f"{path}/config.json"]:
            hf_hub_download(name, file, revision=commit)


def _module_paths(folder: Path) -> list[str]:
    modules = json.loads((folder / MODULES).read_bytes())
    return [module["path"] for module in modules if module["type"].endswith(MODULES_WITH_FILES)]


def has_weights(folder: Path) -> bool:
    """Whether the weights that the engine would choose are there whole."""
    chosen = next((file for file in _weight_names(folder) if (folder / file).exists()), None)
    return chosen is not None and all((folder / shard).exists() for shard in _shards(folder / chosen))


def fetch_weights(name: str, folder: Path) -> None:
    """Adds one copy of the weights to a folder that `fetch_small_files` gave."""
    # The folder is named for its commit, so the weights belong with the config even if the model has moved on.
    commit = folder.name
    with _explained(name):
        files = list_repo_files(name, revision=commit)
        chosen = next((file for file in _weight_names(folder) if file in files), None)
        if chosen is None:
            raise _no_weights(name, files, _weight_names(folder))
        hf_hub_download(name, chosen, revision=commit)
        for shard in _shards(folder / chosen):
            hf_hub_download(name, shard, revision=commit)


def _weight_names(folder: Path) -> list[str]:
    return ADAPTER_WEIGHTS if is_adapter(folder) else MODEL_WEIGHTS


def _no_weights(name: str, files: list[str], wanted: list[str]) -> InputError:
    for suffix, (what, remedy) in OTHER_FORMATS.items():
        if any(file.endswith(suffix) for file in files):
            return InputError(f"{name} has only {what} on the Hub.\n{remedy}")
    names = " or ".join(file for file in wanted if not file.endswith(".json"))
    return InputError(
        f"{name} has no {names} on the Hub.\nDownload its weights, and pass a folder that has them so named."
    )


def _shards(index: Path) -> list[str]:
    if index.suffix != ".json":
        return []
    try:
        return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{index}: does not list the weight files.\nDelete it to download it again.") from error


@contextmanager
def _explained(name: str) -> Iterator[None]:
    # The order matters, since several of these exceptions derive from later ones.
    try:
        yield
    except errors.GatedRepoError as error:
        raise InputError(
            f"{name} is a gated model.\n"
            f"Accept its terms at https://huggingface.co/{name}, and set HF_TOKEN to a token of that account."
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            f"there is no folder {name}, and the Hub has no such model.\n"
            "Check the spelling. For a private model, set HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"{name} does not have that revision on the Hub.\nIts page there lists its branches, tags and commits."
        ) from error
    except errors.LocalEntryNotFoundError as error:
        raise _unavailable(name, error.__cause__ or error) from error
    except errors.EntryNotFoundError as error:
        raise InputError(
            f"{name} lacks a shard on the Hub that its index lists.\nUse another copy of the model, or tell its owner."
        ) from error
    except InputError:
        raise
    except Exception as error:  # the HTTP library, and so its exceptions, differ between versions of the client
        raise _unavailable(name, error) from error


def _unavailable(name: str, cause: BaseException) -> InputError:
    problem = f"there is no folder {name}, the cache does not hold that model whole,"
    if constants.HF_HUB_OFFLINE:
        return InputError(f"{problem} and HF_HUB_OFFLINE is set.\nUnset it, or pass a folder that holds the model.")
    reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
    return InputError(
        f"{problem} and it could not be downloaded: {reason}\n"
        "Check the name and the connection to the Hub, or pass a folder that holds the model."
    )
