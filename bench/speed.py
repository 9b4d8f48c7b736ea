"""Tokens a second and peak memory, beside the peer on the same rows."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.ceiling import gemm_ceiling
from bench.dna import BASES, TARGETS, table_of_columns, untrained
from bench.generated_text import write_table
from bench.measure import Measurement, train, train_peer
from bench.options import Options
from bench.rounds import aligned, ratios, with_spread
from bench.workloads import (
    BATCH_SIZE,
    DNA_MAX_LENGTH,
    LABEL,
    LONG_BATCH_SIZE,
    MAX_LENGTH,
    RATE,
    SEQUENCE,
    SPEED,
    SPEED_TABLE,
    TEXT,
    long_rows,
)
from tools.shell import TaskError, announce

METHOD = """\
Speed is real tokens (no padding) over the time in training steps. All of tightfit's steps are timed; the peer's first
is left out, as its warm-up. Memory is the process's peak resident size. Useful FLOP/s is 6 x the parameters in the
blocks' matrices x tokens/s, or 4 x under LoRA. The GEMM ceiling is oneDNN alone on one block's products, at the mean
tokens of a step and in the peer's precision, so int16 can pass it. The sides take turns. A figure is the median of the
rounds, and in brackets are the least and the greatest; a ratio is taken within each round."""


@dataclass(frozen=True)
class Round:
    ours: Measurement
    peer: Measurement
    ceiling: float | None = None  # FLOP/s
    planned_device_bytes: int = 0


def compare(name: str, options: Options) -> str:
    """Returns the workload's part of the report."""
    workload = SPEED[name]
    rows = options.rows or workload.rows
    if workload.dna:
        model = untrained(options, options.in_data(workload.model))
        table, source = table_of_columns(options.out, rows), f"{BASES:,} random bases"
        columns = ["--text", SEQUENCE, "--label", *TARGETS, "--task", "regression", "--max-length", DNA_MAX_LENGTH]
    else:
        model = ["--model", workload.model, *(["--lora", workload.lora] if workload.lora else [])]
        table, source = speed_table(options, rows)
        columns = ["--text", TEXT, "--label", LABEL, "--max-length", workload.long or MAX_LENGTH]
    if workload.tokenizer:
        model = ["--model", options.in_data(workload.model), "--tokenizer", workload.tokenizer, "--random-init"]
    if workload.long:
        table, source = long_rows(table, rows, workload.long, options.out / f"{name}.csv"), f"{source}, joined"
    batch_size = LONG_BATCH_SIZE if workload.long else BATCH_SIZE
    both = [*model, "--train", table, "--rows", rows, *columns, "--batch-size", batch_size]

    rounds = [_take_turns(name, number, both, options) for number in range(options.rounds)]
    heading = f"{name}: {workload.model}, {rows:,} rows of {source}, {rounds[0].ours.report['tokens']:,} tokens"
    config = json.loads((options.out / name / "config.json").read_text(encoding="utf-8"))
    heading += f", tightfit in {config['precision']}"
    return "\n".join([heading, *_figures(rounds, passes=2 if workload.lora else 3)])


def _take_turns(name: str, number: int, flags: list[object], options: Options) -> Round:
    announce(f"{name}, round {number + 1}: tightfit")
    ours = train(options, options.out / name, *flags, "--valid-fraction", 0, "--epochs", 1, "--lr", RATE)
    announce(f"{name}, round {number + 1}: the peer")
    peer = train_peer(options, *flags)
    tokens = ours.report["tokens"]
    if tokens != peer.report["tokens"]:
        raise TaskError(f"tightfit trained on {tokens} tokens and the peer on {peer.report['tokens']}.")
    if options.device != "cpu":
        plan = json.loads((options.out / name / "plan.json").read_text(encoding="utf-8"))
        return Round(ours, peer, planned_device_bytes=plan["device_bytes"])
    frozen = bool(SPEED[name].lora)
    return Round(ours, peer, gemm_ceiling(peer.report["block_shapes"], tokens // ours.report["steps"], frozen, options))


def _figures(rounds: list[Round], passes: int) -> list[str]:
    about_peer = rounds[0].peer.report
    flops_a_token = 2 * passes * about_peer["block_parameters"]
    speeds = {
        "tightfit": [turn.ours.report["tokens"] / turn.ours.report["train_seconds"] for turn in rounds],
        "peer": [turn.peer.report["timed_tokens"] / turn.peer.report["timed_seconds"] for turn in rounds],
    }
    peaks = {
        "tightfit": median(turn.ours.peak_bytes for turn in rounds),
        "peer": median(turn.peer.peak_bytes for turn in rounds),
    }
    ceilings = [turn.ceiling for turn in rounds if turn.ceiling]
    rows = [["", "tokens/s", "peak GiB", "useful GFLOP/s", *(["of the ceiling"] if ceilings else [])]]
    for side, own in speeds.items():
        flops = [speed * flops_a_token for speed in own]
        row = [side, with_spread(own, ",.0f"), f"{peaks[side] / 2**30:.2f}", f"{median(flops) / 1e9:,.0f}"]
        rows.append(row + ([with_spread(ratios(flops, ceilings), ".0%")] if ceilings else []))
    rows.append(["ratio", with_spread(ratios(*speeds.values()), ".2f"), f"{peaks['tightfit'] / peaks['peer']:.0%}"])
    lines = aligned(rows)
    if ceilings:
        lines.append(f"  The GEMM ceiling is {with_spread([rate / 1e9 for rate in ceilings], ',.0f')} GFLOP/s.")
    if about_peer["device_bytes"]:
        ours, theirs = rounds[0].planned_device_bytes / 2**30, about_peer["device_bytes"] / 2**30
        lines.append(f"  On a GPU, tightfit planned {ours:.2f} GiB and the peer reserved {theirs:.2f}.")
    return [*lines, f"  The peer is {about_peer['name']}, with {about_peer['threads']} threads."]


def speed_table(options: Options, rows: int) -> tuple[Path, str]:
    real = options.data / SPEED_TABLE
    if real.exists():
        return real, SPEED_TABLE
    generated = options.out / "generated.csv"
    write_table(generated, rows)
    return generated, f"generated text (the data folder has no {SPEED_TABLE})"
