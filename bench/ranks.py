"""What a second rank brings: speed, and less memory on each."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from bench.measure import Measurement, common_flags, train
from bench.options import Options
from bench.rounds import ratios, with_spread
from bench.speed import speed_table
from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, RANKS_BATCH_SIZE, RANKS_MEMORY_ROWS, RATE, SPEED, TEXT
from tools.environments import MPICH
from tools.shell import TaskError, announce

RANKS = 2


def compare_ranks(name: str, options: Options) -> str:
    MPICH.provide()
    options = replace(options, threads=options.threads or 1)
    return _speed(options) if name == "speed" else _memory(options)


def _speed(options: Options) -> str:
    flags = _flags("minilm", options.rows or SPEED["minilm"].rows, RANKS_BATCH_SIZE, options)
    one, two = [], []
    for number in range(options.rounds):
        announce(f"ranks, round {number + 1}")
        one.append(_tokens_a_second(train(options, options.out / "one-rank", *flags)))
        two.append(_tokens_a_second(_train_on_ranks(options, flags)[0]))
    return (
        f"speed: minilm at batch {RANKS_BATCH_SIZE}, --threads {options.threads}; one process "
        f"{with_spread(one, ',.0f')} tokens/s, {RANKS} ranks {with_spread(two, ',.0f')}, "
        f"ratio {with_spread(ratios(two, one), '.2f')}"
    )


def _memory(options: Options) -> str:
    flags = _flags("large", options.rows or RANKS_MEMORY_ROWS, BATCH_SIZE, options)
    announce("ranks, memory")
    one = train(options, options.out / "one-rank", *flags).peak_bytes
    ranks = _train_on_ranks(options, [*flags, "--layout", "fully-sharded"])
    peaks = ", ".join(f"{rank.peak_bytes / 2**30:.2f} GiB ({rank.peak_bytes / one:.0%})" for rank in ranks)
    planned = ranks[0].report["planned_host_bytes"] / 2**30
    return f"memory: large; one process {one / 2**30:.2f} GiB, fully sharded ranks {peaks}, planned {planned:.2f} GiB"


def _flags(workload: str, rows: int, batch_size: int, options: Options) -> list[object]:
    table, _ = speed_table(options, rows)
    data = ["--train", table, "--rows", rows, "--text", TEXT, "--label", LABEL, "--max-length", MAX_LENGTH]
    loop = ["--batch-size", batch_size, "--valid-fraction", 0, "--epochs", 1, "--lr", RATE]
    return ["--model", SPEED[workload].model, *data, *loop]


def _tokens_a_second(run: Measurement) -> float:
    return float(run.report["tokens"] / run.report["train_seconds"])


def _train_on_ranks(options: Options, flags: list[object]) -> list[Measurement]:
    files = [options.out / f"rank-{rank}.json" for rank in range(RANKS)]
    command = ["train", *flags, *common_flags(options), "--seed", options.seed]
    command += ["--out", options.out / "ranks", "--overwrite", "--json"]
    words: list[object] = [MPICH.program("mpiexec")]
    for file in files:
        words += ["-n", 1, sys.executable, "-m", "bench.one_rank", file, *command, ":"]
    if status := subprocess.run(list(map(str, words[:-1])), check=False).returncode:
        raise TaskError(f"mpiexec ended with status {status}.")
    return [_read(file) for file in files]


def _read(file: Path) -> Measurement:
    return Measurement(**json.loads(file.read_text(encoding="utf-8")))
