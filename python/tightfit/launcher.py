"""The `tightfit` command: turns Hub names into folders, then becomes the engine, which defines every option."""

import difflib
import os
import re
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from tightfit.adapters import base_of, is_adapter
from tightfit.engine import check_config, engine_path
from tightfit.errors import InputError

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class FlagValue:
    flag: str
    text: str
    index: int  # of the argument that holds it, alone or as --flag=value

    def replace(self, arguments: list[str], folder: Path) -> None:
        arguments[self.index] = arguments[self.index].removesuffix(self.text) + str(folder)


def main() -> NoReturn:
    arguments = sys.argv[1:]
    engine = engine_path()
    if not os.access(engine, os.X_OK):
        _stop(f"the engine is not at {engine}.\nInstall tightfit again, or set TIGHTFIT_ENGINE to a built one.", 1)
    if (model := _find(arguments, "--model")) and not _is_local(model.text):
        os.environ["TIGHTFIT_MODEL_NAME"] = model.text
    try:
        if not {"--help", "-h", "--version"} & set(arguments):
            _resolve_hub_names(arguments)
    except InputError as error:
        _stop(str(error), 2)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    # OpenMP reads this as it loads. By default a waiting thread spins for milliseconds, which on a shared core is time
    # taken from the thread that it waits for.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    os.environ["TIGHTFIT_PACKAGE_PATH"] = _package_path()
    os.execv(engine, [str(engine), *arguments])


def _package_path() -> str:
    """Where the engine looks for the devices' plugins: the user's own choice of folders, then Python's."""
    return os.pathsep.join(folder for folder in [os.environ.get("TIGHTFIT_PACKAGE_PATH"), *sys.path] if folder)


def _resolve_hub_names(arguments: list[str]) -> None:
    tokenizer, model, base = (_find(arguments, flag) for flag in ("--tokenizer", "--model", "--base-model"))
    remote = [value for value in (tokenizer, model, base) if value and not _is_local(value.text)]
    for value in remote:
        if not HUB_NAME.fullmatch(value.text):
            remedy = _suggest_folder(value.text) or "\nPass a model's folder, or a Hub name such as owner/model."
            raise InputError(f"{value.flag}: there is no folder {value.text}.{remedy}")
    for value in remote:
        try:
            value.replace(arguments, _download(arguments, value.flag, value.text))
        except InputError as error:
            raise InputError(f"{value.flag}: {error}{_suggest_folder(value.text)}") from error
    if not any(argument.partition("=")[0] == "--base-model" for argument in arguments):
        _add_base_model(arguments)


def _add_base_model(arguments: list[str]) -> None:
    """A base that is a folder, or no Hub name, is left for the engine to open or refuse."""
    model = _find(arguments, "--model")
    base = base_of(Path(model.text)) if model else None
    if base is None or _is_local(base.name) or not HUB_NAME.fullmatch(base.name):
        return
    try:
        arguments += ["--base-model", str(_download(arguments, "--base-model", base.name, base.revision))]
    except InputError as error:
        raise InputError(f"--model: the adapter's base: {error}\n--base-model names another copy of it.") from error


def _download(arguments: list[str], flag: str, name: str, revision: str | None = None) -> Path:
    # The client's faster downloader takes as much memory as it likes.
    if _find(arguments, "--memory"):
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    # Importing the Hub's client takes longer than the engine takes to start.
    from tightfit import hub

    if "--quiet" in arguments or not sys.stderr.isatty():
        hub.silence()
    folder = hub.fetch_small_files(name, revision)
    if flag == "--base-model":
        os.environ["TIGHTFIT_BASE_MODEL_NAME"] = name
    if flag != "--tokenizer" and _reads_weights(arguments, folder) and not hub.has_weights(folder):
        if not is_adapter(folder):
            check_config(name, folder)
        if "--quiet" not in arguments:
            print(f"downloading {name}", file=sys.stderr)
        hub.fetch_weights(name, folder)
    return folder


def _reads_weights(arguments: list[str], folder: Path) -> bool:
    if arguments[0] == "tokenize":
        return False
    # Only an adapter's weights tell the shape of its head, and they are small.
    return is_adapter(folder) or (arguments[0] != "plan" and "--random-init" not in arguments)


def _find(arguments: list[str], flag: str) -> FlagValue | None:
    """A flag without a value gives None, and is left for the engine to refuse."""
    for index, argument in enumerate(arguments):
        if argument.startswith(f"{flag}="):
            value = FlagValue(flag, argument.partition("=")[2], index)
        elif index > 0 and arguments[index - 1] == flag:
            value = FlagValue(flag, argument, index)
        else:
            continue
        return value if value.text and not value.text.startswith("-") else None
    return None


def _is_local(text: str) -> bool:
    # Unlike Path.exists, this never raises, as on a name that is too long.
    return os.path.exists(text)  # noqa: PTH110


def _suggest_folder(text: str) -> str:
    path = Path(text)
    try:
        folders = [sibling.name for sibling in path.parent.iterdir() if sibling.is_dir()]
    except OSError:
        return ""
    close = difflib.get_close_matches(path.name, folders, n=1, cutoff=0.8)
    return f"\nDid you mean the folder {path.parent / close[0]}?" if close else ""


def _stop(message: str, status: int) -> NoReturn:
    print("error: " + message.replace("\n", "\n       "), file=sys.stderr)
    sys.exit(status)
