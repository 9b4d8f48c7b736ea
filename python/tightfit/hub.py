"""Downloads from the Hugging Face Hub the files that the engine reads, and no others."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, hf_hub_download, snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars, tqdm

from tightfit.errors import InputError

WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
SMALL_FILES = [
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "*.model",
    SHARD_INDEX,
]


class _NoBar(tqdm):
    """The client draws its bar for a set of files even when all are in the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{**options, "disable": True})  # type: ignore[no-untyped-call]


def silence() -> None:
    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def fetch_small_files(name: str) -> Path:
    """Returns the model's folder in the cache, with its config and tokenizer."""
    with _explained(name):
        return Path(snapshot_download(name, allow_patterns=SMALL_FILES, ignore_patterns="*/*", tqdm_class=_NoBar))


def has_weights(folder: Path) -> bool:
    return (folder / WEIGHTS).exists() or all((folder / file).exists() for file in _weight_files(folder))


def fetch_weights(name: str, folder: Path) -> None:
    """Adds one copy of the weights to a folder that `fetch_small_files` gave."""
    with _explained(name):
        for file in _weight_files(folder):
            # The folder is named for its commit, so the weights belong with the config even if the model has moved on.
            hf_hub_download(name, file, revision=folder.name)


def _weight_files(folder: Path) -> list[str]:
    index = folder / SHARD_INDEX
    if not index.exists():
        return [WEIGHTS]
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
    except errors.LocalEntryNotFoundError as error:
        raise _unavailable(name, error.__cause__ or error) from error
    except errors.EntryNotFoundError as error:
        raise InputError(
            f"{name} has no complete safetensors weights on the Hub.\n"
            "Load it in Transformers, call save_pretrained, and pass that folder."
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
