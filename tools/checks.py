"""Carries out `./run test`. It goes on after a failed check, so that one run shows everything that is wrong."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tools.engine import build, provide_build_tools
from tools.environments import TEST
from tools.linters import linters
from tools.shell import ROOT, TaskError, announce
from tools.suites import PARTS, PYTHON_TESTS, Part, run_ctest, run_pytest
from tools.tidy import tidy


class Results:
    """Holds each phase's time, and the names of the checks that have failed."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.failed: list[str] = []

    def phase(self, name: str, action: Callable[[], object]) -> None:
        start = time.monotonic()
        try:
            action()
        finally:
            self.seconds[name] = time.monotonic() - start

    def check(self, name: str, action: Callable[[], object]) -> None:
        try:
            self.phase(name, action)
        except TaskError as error:
            print(error, flush=True)
            self.failed.append(name)


def test_parts(names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in PARTS]:
        raise TaskError(f"there is no part {unknown[0]}.\nName some of {', '.join(PARTS)}.")
    _test({name: PARTS[name] for name in names or PARTS})


def test_layers(names: Sequence[str]) -> None:
    _test({name: layer_part(name) for name in names})


def layer_part(name: str) -> Part:
    """Gives the quick tests in tests/NAME if there is such a folder, or else those in tests/python/NAME."""
    name = name.strip("/").removeprefix("tests/")
    tests, python_tests = ROOT / "tests", ROOT / PYTHON_TESTS
    in_cpp = {file.relative_to(tests).parts[0] for file in tests.rglob("*_test.cpp")}
    in_python = {file.parent.name for file in python_tests.glob("*/test_*.py")}
    # The subfolders of one folder share a program.
    if (top := name.partition("/")[0]) in in_cpp:
        labels = ["--label-regex", f"^tests/{top}/", "--label-exclude", "slow"]
        return Part(name, targets=[f"tests/{top}/all"], ctest=labels)
    if (folder := name.removeprefix("python/")) in in_python:
        return Part(name, needs=PARTS["quick"].needs, pytest=["-m", "not slow", f"{PYTHON_TESTS}/{folder}"])
    folders = [*sorted(in_cpp), *sorted(f"python/{folder}" for folder in in_python)]
    remedy = (
        f"For that part, run `./run test --full {name}`." if name in PARTS else f"Name some of {', '.join(folders)}."
    )
    raise TaskError(f"tests/ has no folder of tests named {name}.\n{remedy}")


def _test(parts: dict[str, Part]) -> None:
    times, failed = [], []
    for name, part in parts.items():
        announce(f"testing {name}")
        results = Results()
        start = time.monotonic()
        _run(part, results)
        phases = ", ".join(f"{phase} {spent:.0f}s" for phase, spent in results.seconds.items())
        times.append(f"{name} took {time.monotonic() - start:.0f}s, in phases that overlap: {phases}")
        failed += [f"{check} in {name}" for check in results.failed]
    for line in times:
        announce(line)
    if failed:
        remedy = "\n`./run format` mends the layout." if any("format" in name for name in failed) else ""
        raise TaskError(f"these checks failed: {', '.join(failed)}.{remedy}")
    announce("all checks passed")


def _run(part: Part, results: Results) -> None:
    def install() -> None:
        for provide in [TEST.provide, *part.needs]:
            provide()

    def install_and_lint() -> None:
        if part.pytest is not None:
            results.phase("test environments", install)
        if part.lints:
            for name, linter in linters().items():
                results.check(name, linter)

    results.phase("build tools", provide_build_tools)
    # Downloads and most linters use one core at most, so they go on beside other work.
    with ThreadPoolExecutor(1) as beside:
        prepared = beside.submit(install_and_lint)
        results.phase("build", partial(build, part.preset, *part.targets))
        prepared.result()
        tidied = beside.submit(results.check, "clang-tidy", tidy) if part.lints else None
        if part.ctest is not None:
            results.check("CTest", partial(run_ctest, part.preset, part.ctest))
        if part.pytest is not None:
            results.check("pytest", partial(run_pytest, part.preset, part.pytest))
        if tidied:
            tidied.result()
