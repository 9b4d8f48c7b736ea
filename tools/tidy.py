"""Runs clang-tidy on every source, and remembers the clean ones by their content."""

import functools
import hashlib
import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.engine import build_folder
from tools.environments import BUILD, TEST
from tools.shell import CORES, HUGE_PAGES, ROOT, TaskError, announce, call

FOLDER = build_folder("release")
CLEAN_RESULTS = FOLDER / "tidy-clean"
# Highway's kernels include themselves once for each instruction set, and reading one is enough.
COMMAND = [str(TEST.program("clang-tidy")), "--quiet", f"-p={FOLDER}", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC"]
# Nearly every source includes these, and parsing them takes about a third of its time.
COMMON_HEADERS = (
    "algorithm array chrono cmath filesystem functional future map memory numeric optional set span string variant "
    "vector fmt/format.h fmt/ranges.h"
)
PRECOMPILED = FOLDER / "tidy-headers.pch"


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
    if pending:
        _precompile_headers()
    with ThreadPoolExecutor(CORES) as pool:
        failures = sum(not clean for clean in pool.map(_check, pending))
    if failures:
        raise TaskError(f"clang-tidy has findings in {failures} of the sources.")


def _precompile_headers() -> None:
    header = PRECOMPILED.with_suffix(".h")
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()))
    target = "x86_64-conda-linux-gnu"
    toolchain = [f"--target={target}", f"--gcc-toolchain={BUILD.prefix}", f"--sysroot={BUILD.prefix / target}/sysroot"]
    flags = ["-std=c++20", "-DNDEBUG", "-isystem", str(BUILD.prefix / "include"), "-fpch-instantiate-templates"]
    call(TEST.program("clang++-22"), *toolchain, *flags, "-x", "c++-header", header, "-o", PRECOMPILED)


def _check(source: Source) -> bool:
    # It runs beside the tests, and takes only the time that they leave.
    command = ["nice", "-n", "19", *COMMAND, str(source.path)]
    # Precompiled headers need the flags that they were made with.
    if not re.search(r" -f(openmp|PIC)\b", source.compile_command):
        command += ["--extra-arg=-O0", "--extra-arg=-include-pch", f"--extra-arg={PRECOMPILED}"]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | HUGE_PAGES
    )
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
