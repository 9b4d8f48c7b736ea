"""The `tightfit` command: fetches models and converts tables, then becomes the engine, which defines every option."""

import difflib
import json
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import NoReturn

from tightfit import parquet_output
from tightfit.adapters import Base, base_of, is_adapter
from tightfit.arguments import Arguments
from tightfit.conversion import convert_tables
from tightfit.engine import check_config, engine_path
from tightfit.errors import InputError, printable

HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
RANK_COUNTS = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


def main() -> NoReturn:
    started = time.monotonic()
    arguments = Arguments(sys.argv[1:])
    engine = engine_path()
    if not os.access(engine, os.X_OK):
        _stop(f"the engine is not at {engine}.\nInstall tightfit again, or set TIGHTFIT_ENGINE to a built one.", 1)
    try:
        if not {"--help", "-h", "--version"} & set(arguments.words):
            os.environ["TIGHTFIT_HUB_FOLDERS"] = json.dumps(_resolve_hub_names(arguments))
            # The model's config may name the columns to convert.
            convert_tables(arguments)
    except InputError as error:
        _stop(str(error), 2)
    except MemoryError as error:
        _stop(str(error) or "there is not enough memory.\nRaise --memory.", 3)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    # OpenMP reads this as it loads. By default a waiting thread spins for milliseconds, which on a shared core is time
    # taken from the thread that it waits for.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # Its many threads would each fill a cache of freed blocks, and so grow the process by a few MiB over many steps.
    if (device := arguments.value("--device")) and device.text.startswith("xla-cpu"):
        os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
    os.environ["TIGHTFIT_PACKAGE_PATH"] = _package_path()
    os.environ["TIGHTFIT_PARQUET_WRITER"] = parquet_output.command()
    # Downloads count toward --max-time.
    os.environ["TIGHTFIT_SECONDS_SPENT"] = f"{time.monotonic() - started:.3f}"
    os.execv(engine, [str(engine), *arguments.words])


def _package_path() -> str:
    """Where the engine looks for the devices' plugins: the user's own choice of folders, then Python's."""
    return os.pathsep.join(folder for folder in [os.environ.get("TIGHTFIT_PACKAGE_PATH"), *sys.path] if folder)


def _resolve_hub_names(arguments: Arguments) -> dict[str, str]:
    """Puts folders in their place, and gives the folder of each name."""
    for flag in ("--model", "--tokenizer"):
        if not arguments.has(flag) and (text := arguments.in_config(flag)):
            arguments.words += [flag, text]
    models = arguments.models()
    if len(models) == 1 and not _is_local(models[0].text):
        os.environ["TIGHTFIT_MODEL_NAME"] = models[0].text
    named = [arguments.value("--tokenizer"), *models, arguments.value("--base-model")]
    remote = [value for value in named if value and not _is_local(value.text)]
    for value in remote:
        if not HUB_NAME.fullmatch(value.text):
            remedy = _suggest_folder(value.text) or "\nPass a model's folder, or a Hub name such as owner/model."
            raise InputError(f"{value.flag}: there is no folder {value.text}.{remedy}")
    revision = _revision(arguments, [value.text for value in models])
    folders = {}
    for value in remote:
        try:
            folder = _download(arguments, value.flag, value.text, revision if value.flag == "--model" else None)
        except InputError as error:
            raise InputError(f"{value.flag}: {error}{_suggest_folder(value.text)}") from error
        arguments.replace(value, folder)
        folders[value.text] = str(folder)
    if models and not arguments.has("--base-model"):
        # The config's base goes with the config's model.
        is_configs_model = arguments.in_config("--model") in (None, models[0].text)
        bases = _download_bases(arguments, arguments.in_config("--base-model") if is_configs_model else None)
        if len(models) == 1 and bases:
            arguments.words += ["--base-model", *bases.values()]
        folders |= bases
    return folders


def _revision(arguments: Arguments, models: list[str]) -> str | None:
    if not (value := arguments.value("--revision")):
        # The config's revision goes with the config's model.
        return arguments.in_config("--revision") if models == [arguments.in_config("--model")] else None
    if sum(not _is_local(model) for model in models) != 1:
        raise InputError("--revision: is for a --model with exactly one Hub name.\nLeave it out.")
    return value.text


def _download_bases(arguments: Arguments, chosen: str | None) -> dict[str, str]:
    """A base that is a folder, or no Hub name, is left for the engine to open or refuse."""
    folders: dict[str, str] = {}
    for model in arguments.models():
        base = base_of(Path(model.text))
        if base and chosen and chosen != base.name:
            base = Base(chosen, None)
        if base is None or _is_local(base.name) or not HUB_NAME.fullmatch(base.name):
            continue
        try:
            folder = str(_download(arguments, "--base-model", base.name, base.revision))
        except InputError as error:
            raise InputError(f"--model: the adapter's base: {error}\n--base-model names another copy of it.") from error
        if folders.setdefault(base.name, folder) != folder:
            raise InputError(f"--model: the adapters are for different revisions of {base.name}.\nUse them one by one.")
    return folders


def _download(arguments: Arguments, flag: str, name: str, revision: str | None = None) -> Path:
    # The client's faster downloader takes as much memory as it likes.
    if arguments.asks_for("--memory"):
        os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    # Importing the Hub's client takes longer than the engine takes to start.
    from tightfit import hub

    quiet = arguments.asks_for("--quiet")
    if quiet or not sys.stderr.isatty():
        hub.silence()
    folder = hub.fetch_small_files(name, revision)
    if flag == "--base-model":
        os.environ["TIGHTFIT_BASE_MODEL_NAME"] = name
    if flag != "--tokenizer" and _reads_weights(arguments, folder) and not hub.has_weights(folder):
        if not is_adapter(folder):
            check_config(name, folder)
        if not quiet:
            print(f"downloading {name}", file=sys.stderr)
        hub.fetch_weights(name, folder)
    return folder


def _reads_weights(arguments: Arguments, folder: Path) -> bool:
    if arguments.command == "tokenize":
        return False
    # Only an adapter's weights tell the shape of its head, and they are small.
    return is_adapter(folder) or (arguments.command != "plan" and not arguments.asks_for("--random-init"))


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
    if "TIGHTFIT_EVENTS" in os.environ:
        print("\x1e" + json.dumps({"answer": {"status": status, "output": "", "error": message}}), file=sys.stderr)
    elif any(name in os.environ for name in RANK_COUNTS) and os.access(engine := engine_path(), os.X_OK):
        # The other ranks wait for this one, and only the engine can reach them.
        os.execv(engine, [str(engine), "failed", str(status), printable(message)])
    else:
        print("error: " + printable(message).replace("\n", "\n       "), file=sys.stderr)
    sys.exit(status)
