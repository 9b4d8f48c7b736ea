"""The command line of `./run bench`."""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.small_jobs import ENCODERS, SMALL_JOBS
from bench.start_up import STARTS
from bench.workloads import (
    BATCH_SIZE,
    BUDGET_WORKLOAD,
    FULL_SIZE_PARTS,
    GRADIENTS,
    PREDICTION,
    QUALITY,
    RANKS_PARTS,
    SPEED,
    TABLE_FORMATS,
)
from tools.shell import ROOT, TaskError

DEFAULT_DATA = ROOT.parent / "shared/data"
RIVALS = ["baselines", "trainer", "grid"]


@dataclass(frozen=True)
class Options:
    names: list[str]
    quality: bool
    defaults: bool
    budgets: bool
    predict: bool
    gradients: bool
    streamed: bool
    folds: bool
    ranks: bool
    tpu_cycles: bool
    full_size: bool
    pretraining: bool
    tables: bool
    start_up: bool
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
    others = f"with --quality, of {', '.join(QUALITY)}; with --full-size, of {', '.join(FULL_SIZE_PARTS)}"
    others += f"; with --defaults, of {', '.join(SMALL_JOBS)}; with --predict, of {', '.join(PREDICTION)}"
    others += f"; with --gradients, of {', '.join(GRADIENTS)}"
    add("names", nargs="*", help=f"of {', '.join(SPEED)}; {others} [all]")
    add("--quality", action="store_true", help="instead, train tightfit alone and compare its scores with their floors")
    add(
        "--defaults", action="store_true", help="instead, score the default settings on small jobs, beside their rivals"
    )
    add("--budgets", action="store_true", help="instead, plot the speed of `large` against its memory")
    add(
        "--predict",
        action="store_true",
        help="instead, the time of `predict` beside PyTorch, ONNX Runtime and OpenVINO",
    )
    add("--gradients", action="store_true", help="instead, how close the gradients of int16 and of bf16 are to f32")
    add("--streamed", action="store_true", help="instead, LoRA on 3B random weights in 1.5 GiB; needs 20 GB of disk")
    add("--folds", action="store_true", help="instead, five folds of `large` in 5.5 GiB; needs 20 GB of disk")
    add("--ranks", action="store_true", help=f"instead, two ranks beside one process: {' and '.join(RANKS_PARTS)}")
    add("--tpu-cycles", action="store_true", help="instead, the TPU compiler's estimates for `large` and for JAX")
    add("--full-size", action="store_true", help="instead, 722,000 rows of DNA; needs 2 GB of disk")
    add("--pretraining", action="store_true", help="instead, `promoter` with and without masked-LM training first")
    add("--tables", action="store_true", help="instead, how the time to read each format grows with its rows")
    add("--start-up", action="store_true", help="instead, the time to import the package and to print --help")
    add("--data", type=Path, default=DEFAULT_DATA, help="the folder of the tables and configs [../shared/data]")
    add("--out", type=Path, default=ROOT / "runs/bench", help="where each run's folder is kept [runs/bench]")
    add("--seed", type=int, default=0, help="[0]")
    add("--seeds", type=int, default=3, help="with --defaults, how many seeds each score is the mean of [3]")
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

    known = list(QUALITY if options.quality else FULL_SIZE_PARTS if options.full_size else SPEED)
    if options.defaults:
        known = list(SMALL_JOBS)
    if options.predict:
        known = list(PREDICTION)
    if options.gradients:
        known = list(GRADIENTS)
    if options.tables:
        known = TABLE_FORMATS
    if options.ranks:
        known = RANKS_PARTS
    if options.start_up:
        known = list(STARTS)
    for name in options.names:
        if name not in known:
            hint = (
                " It needs --quality."
                if name in QUALITY
                else " It needs --full-size."
                if name in FULL_SIZE_PARTS
                else ""
            )
            parser.error(f"{name} is not one of {', '.join(known)}.{hint}")
    if options.data != DEFAULT_DATA and not options.data.is_dir():
        parser.error(f"--data: there is no folder {options.data}.")
    if options.rows is not None and options.rows <= BATCH_SIZE:
        parser.error(f"--rows must be more than one batch ({BATCH_SIZE}), since the peer's first step is not timed.")
    if options.threads is not None and options.threads < 1:
        parser.error("--threads must be at least 1.")
    if min(options.rounds, options.seeds) < 1:
        parser.error("--rounds and --seeds must be at least 1.")
    on_the_cpu = (
        "budgets",
        "predict",
        "gradients",
        "streamed",
        "folds",
        "ranks",
        "tpu_cycles",
        "full_size",
        "tables",
        "start_up",
    )
    if options.device != "cpu" and any(getattr(options, mode) for mode in on_the_cpu):
        parser.error("--device is for the speed workloads, --quality, --defaults and --pretraining.")
    if options.device.startswith("cuda") and not shutil.which("nvidia-smi"):
        parser.error("--device: there is no nvidia-smi on the path, so this machine seems to have no NVIDIA driver.")
    modes = {
        BUDGET_WORKLOAD: options.budgets,
        "streamed": options.streamed,
        "folds": options.folds,
        "cycles": options.tpu_cycles,
        "pretraining": options.pretraining,
    }
    own = [name for name, chosen in modes.items() if chosen]
    with_names = (
        options.predict,
        options.gradients,
        options.quality,
        options.defaults,
        options.ranks,
        options.full_size,
        options.tables,
        options.start_up,
    )
    if len(own) + sum(with_names) > 1:
        parser.error("each flag that measures something else instead excludes the others.")
    if own and options.names:
        parser.error("--budgets, --streamed, --folds, --tpu-cycles and --pretraining take no name.")
    options.names = options.names or own or known
    return Options(**vars(options))
