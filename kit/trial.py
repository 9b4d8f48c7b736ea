"""What every part is given."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kit.machine import Device
from kit.processes import Processes

# A name, and a function that returns what it found or raises a Failure.
Check = tuple[str, Callable[[], str]]


@dataclass(frozen=True)
class Run:
    folder: Path
    summary: dict[str, Any]
    peak_bytes: int

    @property
    def steps(self) -> list[dict[str, Any]]:
        lines = map(json.loads, (self.folder / "log.jsonl").read_text(encoding="utf-8").splitlines())
        return [line for line in lines if "tokens" in line]

    def file(self, name: str) -> dict[str, Any]:
        return dict(json.loads((self.folder / name).read_bytes()))


@dataclass(frozen=True)
class Trial:
    folder: Path
    processes: Processes
    device: Device
    small: bool

    def train(
        self, name: str, *flags: object, command: str = "train", variables: Mapping[str, str] | None = None
    ) -> Run:
        out = self.folder / name
        anew = [] if "--resume" in flags else ["--overwrite"]
        done = self.processes.module(
            "tightfit", command, *flags, "--out", out, *anew, "--json", "--quiet", variables=variables
        )
        return Run(out, done.result, done.peak_bytes)


Part = Callable[[Trial], Iterator[Check]]


def gibibytes(count: int) -> str:
    return f"{count / 2**30:.2f} GiB"
