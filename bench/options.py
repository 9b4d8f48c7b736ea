"""The command line of `./run bench`."""

import argparse
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bench.small_jobs import ENCODERS, SMALL_JOBS
from bench.start_up import STARTS
from bench.workloads import (
    BATCH_SIZE,
    BUDGET_WORKLOAD,
    DOCUMENTS,
    FULL_SIZE_PARTS,
    GAINS,
    GRADIENTS,
    PREDICTION,
    QUALITY,
    RANKS_PARTS,
    SPEED,
    TABLE_FORMATS,
    TASKS,
)
from tools.shell import ROOT, TaskError

DEFAULT_DATA = ROOT.parent / "shared/data"
RIVALS = ["baselines", "trainer", "grid"]


@dataclass(frozen=True)
class Mode:
    """Something to measure instead of the speed of training. Its flag is its key in `MODES`."""

    summary: str
    names: Collection[str]
    takes_names: bool = True
    takes_device: bool = False


TRAINING = Mode("", SPEED, takes_device=True)
MODES = {
    "quality": Mode("train tightfit alone and compare its scores with their floors", QUALITY, takes_device=True),
    "defaults": Mode("score the default settings on small jobs, beside their rivals", SMALL_JOBS, takes_device=True),
    "tasks": Mode("tagging and multiple choice beside Trainer", [*TASKS, DOCUMENTS]),
    "gains": Mode("what thresholds, blends, --ema, --teacher and --augment gain", GAINS),
    "blend": Mode("the time to tune and blend a million rows", ["blend"], takes_names=False),
    "budgets": Mode("plot the speed of `large` against its memory", [BUDGET_WORKLOAD], takes_names=False),
    "predict": Mode("the time of `predict` beside PyTorch, ONNX Runtime and OpenVINO", PREDICTION),
    "gradients": Mode("how close the gradients of int16 and of bf16 are to f32", GRADIENTS),
    "streamed": Mode("LoRA on 3B random weights in 1.5 GiB; needs 20 GB of disk", ["streamed"], takes_names=False),
    "four-bits": Mode(
        "LoRA on 3B and 7B random weights in 4 bits; needs 16 GB of memory", ["four-bits"], takes_names=False
    ),
    "folds": Mode("five folds of `large` in 5.5 GiB; needs 20 GB of disk", ["folds"], takes_names=False),
    "ranks": Mode("two ranks beside one process", RANKS_PARTS),
    "tpu-cycles": Mode("the TPU compiler's estimates for `large` and for JAX", ["cycles"], takes_names=False),
    "full-size": Mode("722,000 rows of DNA; needs 2 GB of disk", FULL_SIZE_PARTS),
    "pretraining": Mode(
        "`promoter` with and without masked-LM training first", ["pretraining"], takes_names=False, takes_device=True
    ),
    "tables": Mode("how the time to read each format grows with its rows", TABLE_FORMATS),
    "start-up": Mode("the time to import the package and to print --help", STARTS),
}


@dataclass(frozen=True)
class Options:
    names: list[str]
    mode: str | None  # of `MODES`
    data: Path
    out: Path
    seed: int
    seeds: int
    models: list[str]
    beside: list[str]
    rows: int | None
    rounds: int
    threads: int | None
    precision: str
    device: str

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("cuda")

    def in_data(self, name: str) -> Path:
        """A file or folder that nothing can stand in for."""
        path = self.data / name
        if not path.exists():
            raise TaskError(f"there is no {path}.\nPass --data with a folder that has {name}; see CONTRIBUTING.md.")
        return path


def parse_options(arguments: list[str]) -> Options:
    parser = argparse.ArgumentParser(prog="./run bench", description="Measure speed and memory beside PyTorch.")
    add = parser.add_argument
    add("names", nargs="*", help=f"of {', '.join(SPEED)}, or of those that a flag lists [all]")
    instead = parser.add_mutually_exclusive_group()
    for flag, mode in MODES.items():
        summary = f"instead, {mode.summary}" + (f": {', '.join(mode.names)}" if mode.takes_names else "")
        instead.add_argument(f"--{flag}", dest="mode", action="store_const", const=flag, help=summary)
    add("--data", type=Path, default=DEFAULT_DATA, help="the folder of the tables and configs [../shared/data]")
    add("--out", type=Path, default=ROOT / "runs/bench", help="where each run's folder is kept [runs/bench]")
    add("--seed", type=int, default=0, help="[0]")
    add("--seeds", type=int, default=3, help="with --defaults or --gains, how many seeds each score is the mean of [3]")
    add("--models", nargs="+", default=ENCODERS, help="with --defaults [all-MiniLM-L6-v2 and distilbert-base-uncased]")
    add("--beside", nargs="*", choices=RIVALS, default=RIVALS, help="with --defaults, the rivals to run [all]")
    add("--rows", type=int, help="train on this many rows: a quick check, not a measurement")
    add("--rounds", type=int, default=3, help="how often the sides of a speed comparison take turns [3]")
    add("--threads", type=int, help="for both sides [each side's own default]")
    add(
        "--precision",
        choices=["auto", "f32", "int16"],
        default="auto",
        help="with f32 or int16, the peer takes f32 [auto]",
    )
    add("--device", default="cpu", help="where to train, such as cuda; the peer then has one GPU, else the CPU [cpu]")
    options = parser.parse_args(arguments)

    mode = MODES.get(options.mode, TRAINING)
    if options.names and not mode.takes_names:
        parser.error(f"--{options.mode} takes no name.")
    for name in options.names:
        if name not in mode.names:
            flags = [f"--{flag}" for flag, other in MODES.items() if other.takes_names and name in other.names]
            hint = f" It needs {' or '.join(flags)}." if flags and options.mode is None else ""
            parser.error(f"{name} is not one of {', '.join(mode.names)}.{hint}")
    if options.data != DEFAULT_DATA and not options.data.is_dir():
        parser.error(f"--data: there is no folder {options.data}.")
    if options.rows is not None and options.rows <= BATCH_SIZE:
        parser.error(f"--rows must be more than one batch ({BATCH_SIZE}), since the peer's first step is not timed.")
    if options.threads is not None and options.threads < 1:
        parser.error("--threads must be at least 1.")
    if min(options.rounds, options.seeds) < 1:
        parser.error("--rounds and --seeds must be at least 1.")
    if options.device != "cpu" and not mode.takes_device:
        parser.error("--device is for the speed workloads, --quality, --defaults and --pretraining.")
    if options.device.startswith("cuda") and not shutil.which("nvidia-smi"):
        parser.error("--device: there is no nvidia-smi on the path, so this machine seems to have no NVIDIA driver.")
    options.names = options.names or list(mode.names)
    return Options(**vars(options))
