"""The formatters, linters and test suites."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.browser import provide_browser
from tools.engine import build, build_folder, engine_path
from tools.environments import BUILD, MPICH, OPEN_MPI, TEST
from tools.plugins import LIBTPU, OLD_LIBTPU, OLD_TRANSFORMERS, TENSORBOARD
from tools.shell import CORES, TaskError, announce, call, git_paths
from tools.tidy import tidy

# Programs that run side by side would take each other's cores while OpenMP spins.
SIDE_BY_SIDE = {"OMP_WAIT_POLICY": "passive"}
# Each may hold a few GiB.
MOST_TEST_WORKERS = 2


def format_code() -> None:
    TEST.provide()
    call(TEST.program("clang-format"), "-i", *_cpp_files())
    call(TEST.program("ruff"), "check", "--quiet", "--select", "I", "--fix")
    call(TEST.program("ruff"), "format", "--quiet")


def test(full: bool) -> None:
    """Goes on after a failed check, so that one run shows everything that is wrong."""
    start = time.monotonic()
    TEST.provide()
    LIBTPU.provide_if_possible()
    TENSORBOARD.provide()
    MPICH.provide()
    if full:
        OPEN_MPI.provide()
        OLD_LIBTPU.provide_if_possible()
        OLD_TRANSFORMERS.provide()
        provide_browser()
    build("release")
    seconds = {"set-up and build": time.monotonic() - start}
    checks: dict[str, Callable[[], object]] = {
        "clang-format": partial(call, TEST.program("clang-format"), "--dry-run", "--Werror", *_cpp_files()),
        "ruff format": partial(call, TEST.program("ruff"), "format", "--check"),
        "ruff check": partial(call, TEST.program("ruff"), "check"),
        "mypy": partial(call, TEST.program("mypy")),
        "clang-tidy": tidy,
        "CTest": partial(_ctest, "release", with_slow=full),
        "pytest": partial(_pytest, "release", "" if full else "not slow"),
    }
    if full:
        checks["ASan and UBSan"] = _test_sanitized

    failed = []
    for name, check in checks.items():
        announce(name)
        start = time.monotonic()
        try:
            check()
        except TaskError as error:
            print(error, flush=True)
            failed.append(name)
        seconds[name] = time.monotonic() - start
    announce(", ".join(f"{name} {spent:.0f}s" for name, spent in seconds.items()))
    if failed:
        remedy = "\n`./run format` mends the layout." if any("format" in name for name in failed) else ""
        raise TaskError(f"these checks failed: {', '.join(failed)}.{remedy}")
    announce("all checks passed")


def _cpp_files() -> list[Path]:
    listed = git_paths("ls-files", "--cached", "--others", "--exclude-standard", "*.cpp", "*.h")
    return [path for path in listed if path.exists()]


def _ctest(preset: str, with_slow: bool) -> None:
    options = [
        "--output-on-failure",
        "--no-tests=error",
        "-j",
        str(CORES),
        *([] if with_slow else ["--label-exclude", "slow"]),
    ]
    call(BUILD.program("ctest"), "--test-dir", build_folder(preset), *options, variables=SIDE_BY_SIDE)


def _pytest(preset: str, markers: str) -> None:
    variables = {"TIGHTFIT_ENGINE": str(engine_path(preset)), "PYTHONNOUSERSITE": "1", **SIDE_BY_SIDE}
    # A file's tests share fixtures, and so stay together.
    workers = ["--numprocesses", str(min(CORES, MOST_TEST_WORKERS)), "--dist", "loadfile"]
    call(TEST.program("python"), "-m", "pytest", "-m", markers, "--durations", "20", *workers, variables=variables)


def _test_sanitized() -> None:
    build("sanitize")
    _ctest("sanitize", with_slow=True)
    _pytest("sanitize", "not slow and not release_only")
