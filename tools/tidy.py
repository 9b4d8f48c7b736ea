"""Runs clang-tidy on every source, and remembers the clean ones by their content."""

import functools
import hashlib
import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.engine import build_folder
from tools.environments import BUILD, TEST
from tools.shell import CORES, ROOT, TaskError, announce, call

FOLDER = build_folder("release")
CLEAN_RESULTS = FOLDER / "tidy-clean"
# Highway's kernels include themselves once for each instruction set, and reading one is enough.
COMMAND = [str(TEST.program("clang-tidy")), "--quiet", f"-p={FOLDER}", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC"]


@dataclass(frozen=True)
class Source:
    path: Path
    compile_command: str
    inputs: frozenset[Path]  # itself and the project's headers that it includes


def tidy() -> None:
    """Needs a finished release build, whose records say what each source includes."""
    sources = _built_sources()
    CLEAN_RESULTS.mkdir(exist_ok=True)
    pending = [source for source in sources if not _clean_mark(source).exists()]
    announce(f"clang-tidy: {len(sources)} sources, {len(sources) - len(pending)} known to be clean")
    with ThreadPoolExecutor(CORES) as pool:
        failures = sum(not clean for clean in pool.map(_check, pending))
    if failures:
        raise TaskError(f"clang-tidy has findings in {failures} of the sources.")


def _check(source: Source) -> bool:
    # It runs beside the tests, and takes only the time that they leave.
    command = ["nice", "-n", "19", *COMMAND, str(source.path)]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode == -signal.SIGINT:
        raise KeyboardInterrupt  # Python raises it only in the main thread, which would wait for every other source.
    if result.returncode == 0:
        _clean_mark(source).touch()
    else:
        # Names a header by its own path, not the link's.
        print(re.sub(rf"{re.escape(str(FOLDER))}/layers/[^/]+/", f"{ROOT}/src/", result.stdout), end="", flush=True)
    return result.returncode == 0


def _built_sources() -> list[Source]:
    # Ninja lists each object file, then what it was made from, indented.
    inputs: dict[Path, frozenset[Path]] = {}
    for record in call(BUILD.program("ninja"), "-C", FOLDER, "-t", "deps", quiet=True).strip().split("\n\n"):
        title, *names = record.splitlines()
        paths = (_resolve(name.strip()) for name in names)
        inputs[FOLDER / title.partition(": #")[0]] = frozenset(path for path in paths if path)
    return [
        Source(Path(entry["file"]), entry["command"], inputs[FOLDER / entry["output"]])
        for entry in json.loads((FOLDER / "compile_commands.json").read_text())
    ]


@functools.cache
def _resolve(name: str) -> Path | None:
    """Follows the layers' links to a file of the project. Installed headers give None."""
    path = (FOLDER / name).resolve()
    return None if path.is_relative_to(BUILD.prefix) else path


def _clean_mark(source: Source) -> Path:
    files = [ROOT / ".clang-tidy", BUILD.package_list, TEST.package_list, *sorted(source.inputs)]
    key = "\n".join([*COMMAND, source.compile_command, *map(_digest, files)])
    return CLEAN_RESULTS / hashlib.sha256(key.encode()).hexdigest()


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
