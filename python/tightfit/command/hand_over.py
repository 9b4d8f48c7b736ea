"""This module provides what a job needs, and then replaces the process with the engine."""

import fcntl
import json
import os
import signal
import sys
import tempfile
import time
from typing import NoReturn

from tightfit.command import parquet_output
from tightfit.command.downloads import download_models
from tightfit.engine import Question, engine_path
from tightfit.errors import Error, InputError, printable
from tightfit.manifest import Failure, Manifest
from tightfit.needs import Needs
from tightfit.tables.conversion import convert_for_this_process


def hand_over(words: list[str], question: Question, frames: str | None, started: float) -> NoReturn:
    """The engine gets the words unchanged, and then the manifest. The `question` asks it for the job's needs."""
    manifest = Manifest(frames=json.loads(frames or "{}"), python_listens=frames is not None)
    engine = engine_path()
    if not os.access(engine, os.X_OK):
        remedy = "Install tightfit again, or set TIGHTFIT_ENGINE to a built one."
        _stop_without_the_engine(f"the engine is not at {engine}.\n{remedy}", manifest)
    try:
        _provide(Needs(**question.answer()), manifest)
    except Error as error:
        manifest.failure = _failure(2 if isinstance(error, InputError) else 1, str(error))
    except MemoryError as error:
        manifest.failure = _failure(3, str(error) or "there is not enough memory.\nRaise --memory.")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    # OpenMP reads this as it loads. By default a waiting thread spins for milliseconds, which on a shared core is time
    # taken from the thread that it waits for.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    manifest.package_folders = [os.fspath(folder) for folder in sys.path if folder]
    manifest.parquet_writer = parquet_output.command()
    manifest.seconds_spent = time.monotonic() - started
    try:
        os.execv(engine, [str(engine), *words, f"--manifest={_inherited_file(manifest.to_json())}"])
    except OSError as error:
        remedy = "Check the limits that `ulimit -a` lists."
        _stop_without_the_engine(f"the engine cannot be started ({error.strerror}).\n{remedy}", manifest)


def _provide(needs: Needs, manifest: Manifest) -> None:
    manifest.piped_files = needs.piped_files
    if manifest.python_listens:
        _tell_python("settings", {"out": needs.out, "resources": needs.resources})
    # glibc's cache of small freed blocks splits the heap's holes, which over many folds grows a process by MiBs.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
    manifest.downloads, model_folders = download_models(needs)
    if needs.chat_sources:
        # Only these jobs pay for importing Jinja.
        from tightfit.command.chat_templates import chat_frames

        manifest.chat_frames = chat_frames(needs.chat_sources, manifest.downloads)
    # The models come first, since their configs may name the columns to convert.
    manifest.tables, manifest.conversion_bytes = convert_for_this_process(needs, model_folders)


def _failure(status: int, message: str) -> Failure:
    """The message may quote a path that is not UTF-8."""
    return Failure(status=status, message=message.encode(errors="backslashreplace").decode())


def _inherited_file(content: str) -> str:
    """Gives the path of a nameless file that survives `execv`. It needs no writable folder, if Python has memfds."""
    has_memfds = hasattr(os, "memfd_create")
    with os.fdopen(os.memfd_create("manifest"), "wb") if has_memfds else tempfile.TemporaryFile() as file:
        file.write(content.encode())
        # It must not take the place of a standard stream that is closed.
        return f"/proc/self/fd/{fcntl.fcntl(file, fcntl.F_DUPFD, 3)}"


def _tell_python(kind: str, content: object) -> None:
    """This has the form of the engine's own events (src/console/python_events.h)."""
    print("\x1e" + json.dumps({kind: content}), file=sys.stderr, flush=True)


def _stop_without_the_engine(message: str, manifest: Manifest) -> NoReturn:
    if manifest.python_listens:
        _tell_python("answer", {"status": 1, "output": "", "error": message})
    else:
        print("error: " + printable(message).replace("\n", "\n       "), file=sys.stderr)
    sys.exit(1)
