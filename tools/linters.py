"""Lays out the code, and lists the checks that read it without needing a build."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.environments import TEST
from tools.shell import call, git_paths


def format_code() -> None:
    TEST.provide()
    call(TEST.program("clang-format"), "-i", *_cpp_files())
    call(TEST.program("ruff"), "check", "--quiet", "--select", "I", "--fix")
    call(TEST.program("ruff"), "format", "--quiet")


def linters() -> dict[str, Callable[[], object]]:
    return {
        "clang-format": partial(call, TEST.program("clang-format"), "--dry-run", "--Werror", *_cpp_files()),
        "ruff format": partial(call, TEST.program("ruff"), "format", "--check", quiet=True),
        "ruff check": partial(call, TEST.program("ruff"), "check", quiet=True),
        "mypy": partial(call, TEST.program("mypy"), quiet=True),
    }


def _cpp_files() -> list[Path]:
    listed = git_paths("ls-files", "--cached", "--others", "--exclude-standard", "*.cpp", "*.h")
    return [path for path in listed if path.exists()]
