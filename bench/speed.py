"""Tokens a second and peak memory, beside the peer on the same rows."""

from pathlib import Path

from bench.dna import BASES, TARGETS, table_of_columns, untrained
from bench.generated_text import write_table
from bench.measure import measure, precision, train
from bench.options import Options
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
blocks' matrices x tokens/s, or 4 x under LoRA."""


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

    announce(f"{name}: tightfit")
    steps = ["--valid-fraction", 0, "--epochs", 1, "--lr", RATE]
    ours = train(options, options.out / name, *both, *steps)
    announce(f"{name}: the peer")
    threads = ["--threads", options.threads] if options.threads else []
    peer = measure("bench.peer", *both, "--precision", precision(options), "--seed", options.seed, *threads)
    tokens = ours.report["tokens"]
    if tokens != peer.report["tokens"]:
        raise TaskError(f"tightfit trained on {tokens} tokens and the peer on {peer.report['tokens']}.")

    def line(side: str, speed: float, peak_bytes: int) -> str:
        gigaflops = (4 if workload.lora else 6) * peer.report["block_parameters"] * speed / 1e9
        return f"  {side:<10}{speed:>10,.0f}{gigaflops:>16.0f}{peak_bytes / 2**30:>10.2f}"

    our_speed = tokens / ours.report["train_seconds"]
    peer_speed = peer.report["timed_tokens"] / peer.report["timed_seconds"]
    return "\n".join(
        [
            f"{name}: {workload.model}, {rows:,} rows of {source}, {tokens:,} tokens",
            f"  {'':<10}{'tokens/s':>10}{'useful GFLOP/s':>16}{'peak GiB':>10}",
            line("tightfit", our_speed, ours.peak_bytes),
            line("peer", peer_speed, peer.peak_bytes) + f"   {peer.report['name']}, {peer.report['threads']} threads",
            f"  {'ratio':<10}{our_speed / peer_speed:>9.2f}x{'':>16}{ours.peak_bytes / peer.peak_bytes:>10.0%}",
        ]
    )


def speed_table(options: Options, rows: int) -> tuple[Path, str]:
    real = options.data / SPEED_TABLE
    if real.exists():
        return real, SPEED_TABLE
    generated = options.out / "generated.csv"
    write_table(generated, rows)
    return generated, f"generated text (the data folder has no {SPEED_TABLE})"
