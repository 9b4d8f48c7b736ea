"""Runs the programs that make up a task."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Compilers touch hundreds of MiB in small pieces, and are faster if malloc asks for huge pages.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


class TaskError(Exception):
    """Ends a task. The message says what went wrong; a second line gives the remedy."""

    def __str__(self) -> str:
        return "error: " + super().__str__().replace("\n", "\n       ")


def announce(step: str) -> None:
    print(f"==> {step}", file=sys.stderr, flush=True)


def call(*command: str | Path, variables: Mapping[str, str] | None = None, quiet: bool = False) -> str:
    """Runs a command in the checkout. A quiet one's standard output is returned, and shown only if it fails."""
    result = subprocess.run(
        command, cwd=ROOT, env={**os.environ, **(variables or {})}, stdout=subprocess.PIPE if quiet else None, text=True
    )
    output = result.stdout or ""
    if result.returncode != 0:
        print(output, end="", file=sys.stderr)
        shown = shlex.join(str(word).removeprefix(f"{ROOT}/") for word in command)
        raise TaskError(
            f"`{shown if len(shown) < 160 else shown[:160] + '...'}` ended with status {result.returncode}."
        )
    return output


def git_paths(command: str, *arguments: str) -> list[Path]:
    """The files that a git command lists."""
    return [ROOT / name for name in call("git", command, "-z", *arguments, quiet=True).split("\0") if name]
