"""Runs one side of a comparison in a process of its own, and measures it from outside."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.options import Options
from tools.environments import GPU
from tools.shell import TaskError


@dataclass(frozen=True)
class Measurement:
    report: dict[str, Any]  # the JSON object that the process printed, if any
    peak_bytes: int
    started: float  # Unix seconds
    seconds: float


def measure(module: str, *arguments: object, cache: Path | None = None, python: Path | None = None) -> Measurement:
    """A child's peak starts from its parent's size, so this process must stay small: it never imports PyTorch."""
    command = [str(python or sys.executable), "-m", module, *map(str, arguments)]
    variables = os.environ | ({"TIGHTFIT_CACHE": str(cache)} if cache else {})
    started = time.time()
    # A launcher reaches its ranks through a descriptor.
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables, close_fds=False) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode < 0:
        raise TaskError(f"{module} was ended by signal {-process.returncode}.\nIf that is 9, memory may have run out.")
    if process.returncode != 0:
        raise TaskError(f"{module} ended with status {process.returncode}.")
    return Measurement(json.loads(output or "{}"), usage.ru_maxrss * 1024, started, time.time() - started)


def train(
    options: Options, out: Path, *flags: object, command: str = "train", cache: Path | None = None
) -> Measurement:
    """Through the `tightfit` command, so that the peak covers its Python step too."""
    common = [*common_flags(options), "--seed", options.seed]
    return measure("tightfit", command, *flags, *common, "--out", out, "--overwrite", "--json", cache=cache)


def train_peer(options: Options, *flags: object) -> Measurement:
    common = [*common_flags(options, peers_precision(options)), "--seed", options.seed]
    return measure("bench.peer", *flags, *common, python=GPU.program("python") if options.on_gpu else None)


def common_flags(options: Options, precision: str | None = None) -> list[object]:
    threads = ["--threads", options.threads] if options.threads else []
    return ["--device", options.device, "--precision", precision or options.precision, *threads]


def read_log(run: Path) -> Iterator[dict[str, Any]]:
    with (run / "log.jsonl").open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def peers_precision(options: Options) -> str:
    """Without native bf16 the peer uses f32: its emulated bf16 is so slow that it would fake a ratio."""
    if options.device != "cpu":
        return options.precision
    native = {"avx512_bf16", "amx_bf16"} & set(_cpu_field("flags").split())
    return "bf16" if native and options.precision == "auto" else "f32"


def describe_machine(options: Options) -> str:
    flags = _cpu_field("flags").split()
    widest = next((name for name in ("amx_bf16", "avx512_bf16", "avx512f", "avx2") if name in flags), "no avx2")
    processor = f"{_cpu_field('model name')} (family {_cpu_field('cpu family')}, model {_cpu_field('model')}, {widest})"
    threads = f", {options.threads} threads" if options.threads else ""
    device = f", --device {options.device}" if options.device != "cpu" else ""
    return (
        f"{processor}, {len(os.sched_getaffinity(0))} logical cores{threads}{device}, --precision {options.precision}"
    )


def _cpu_field(name: str) -> str:
    fields = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return next((value.strip() for key, _, value in fields if key.strip() == name), "unknown")
