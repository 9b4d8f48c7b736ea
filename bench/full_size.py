"""A table of DNA that is half as large as the memory budget: how soon a run starts, and how it grows with the rows."""

import json
import shutil
from pathlib import Path

from bench.dna import LIST_LABEL, table_of_lists, untrained
from bench.measure import Measurement, measure, read_log, train
from bench.options import Options
from bench.workloads import DNA_TOKENIZER, FLORABERT, FULL_SIZE_ROWS, SEQUENCE
from tools.shell import announce

MIB = 2**20
COLUMNS = ["--text", SEQUENCE, "--label", LIST_LABEL, "--label-transform", "log1p"]

MEMORY_MIB = 1536
STEPS = 5
# Evaluation is inside the budget too, but a tenth of the table would take hours.
VALID_ROWS = 64
MOST_SECONDS_TO_START = {"cold": 120, "warm": 10}

TINY = {"num_hidden_layers": 1, "hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 1}
MOST_GROWTH_MIB = 60
MOST_TIME_RATIO = 11
MOST_FORECAST_ERROR = 0.2

# A line of the report, and whether it meets its target.
Finding = tuple[str, bool]


def run_part(name: str, options: Options) -> Finding:
    part = {"start": _start, "tokenize": _tokenize, "epoch": _epoch}[name]
    # What is missing is better said before the table is written.
    for needed in (FLORABERT, DNA_TOKENIZER):
        options.in_data(needed)
    try:
        heading, findings = part(options, options.rows or FULL_SIZE_ROWS)
    finally:
        _empty_cache(options)
    lines = [f"  {text}: {'met' if met else 'MISSED'}" for text, met in findings]
    return "\n".join([f"{name}: {heading}", *lines]), all(met for _, met in findings)


def _start(options: Options, rows: int) -> tuple[str, list[Finding]]:
    tables = ["--train", table_of_lists(options.out, rows), "--valid", table_of_lists(options.out, VALID_ROWS)]
    flags = [*untrained(options, options.in_data(FLORABERT)), *tables, *COLUMNS]
    flags += ["--max-steps", STEPS, "--memory", f"{MEMORY_MIB}MiB"]
    out, cache = options.out / "full-size-start", _empty_cache(options)
    findings = []
    for state, most_seconds in MOST_SECONDS_TO_START.items():
        announce(f"start, with a {state} cache")
        run = train(options, out, *flags, cache=cache)
        first = next(read_log(out))
        seconds = first["time"] - first["seconds"] - run.started
        peak, planned = run.peak_bytes / MIB, run.report["planned_host_bytes"] / MIB
        findings += [
            (f"{state} cache: step 1 starts after {seconds:.1f} s, of at most {most_seconds}", seconds <= most_seconds),
            (f"{state} cache: peak {peak:,.0f} MiB, planned {planned:,.0f}, of {MEMORY_MIB:,}", peak <= MEMORY_MIB),
        ]
    return f"{FLORABERT}, {STEPS} steps on {rows:,} rows", findings


def _tokenize(options: Options, rows: int) -> tuple[str, list[Finding]]:
    rows //= 10
    ids = options.out / "full-size-ids.jsonl"
    both = ["--tokenizer", options.in_data(DNA_TOKENIZER), "--data", table_of_lists(options.out, rows)]
    both += ["--threads", options.threads] if options.threads else []
    flags = ["--model", options.in_data(FLORABERT), "--text", SEQUENCE, "--max-length", 0, "--out", ids, "--json"]
    announce("tokenize: tightfit")
    ours = measure("tightfit", "tokenize", *both, *flags, cache=_empty_cache(options))
    announce("tokenize: the peer")
    peer = measure("bench.peer_tokenizer", *both, "--ids", ids).report
    ids.unlink()
    times = f"the whole command {ours.seconds:.1f} s, encode_batch alone in {peer['name']} {peer['seconds']:.1f} s"
    return f"{rows:,} rows, {ours.report['tokens']:,} tokens", [
        (f"{times}; {peer['seconds'] / ours.seconds:.2f}x", ours.seconds <= peer["seconds"]),
        (f"{peer['different_rows']} rows have other ids", peer["different_rows"] == 0),
    ]


def _epoch(options: Options, rows: int) -> tuple[str, list[Finding]]:
    config = json.loads((options.in_data(FLORABERT) / "config.json").read_text(encoding="utf-8"))
    model = options.out / "tiny-dna"
    model.mkdir(parents=True, exist_ok=True)
    (model / "config.json").write_text(json.dumps(config | TINY), encoding="utf-8")
    runs, findings = [], []
    for size in (rows // 10, rows):
        flags = [*untrained(options, model), "--train", table_of_lists(options.out, size), *COLUMNS, "--epochs", 1]
        announce(f"an epoch of {size:,} rows")
        runs.append(train(options, options.out / f"full-size-epoch-{size}", *flags, cache=_empty_cache(options)))
        findings.append(_forecast(size, runs[-1]))
    tenth, whole = runs
    growth, ratio = (whole.peak_bytes - tenth.peak_bytes) / MIB, whole.seconds / tenth.seconds
    peaks = f"peaks of {tenth.peak_bytes / MIB:.0f} and {whole.peak_bytes / MIB:.0f} MiB"
    return f"{TINY['num_hidden_layers']} layer of width {TINY['hidden_size']}, with a cold cache", [
        *findings,
        (f"{peaks}, {growth:.0f} more, of at most {MOST_GROWTH_MIB}", growth <= MOST_GROWTH_MIB),
        (f"{ratio:.1f} times as long, of at most {MOST_TIME_RATIO}", ratio <= MOST_TIME_RATIO),
    ]


def _forecast(rows: int, run: Measurement) -> Finding:
    expected = run.report["expected_seconds"]
    error = expected / run.seconds - 1
    text = f"{rows:,} rows: {run.seconds:.1f} s, expected {expected:.1f} s ({error:+.1%}, of {MOST_FORECAST_ERROR:.0%})"
    return text, abs(error) <= MOST_FORECAST_ERROR


def _empty_cache(options: Options) -> Path:
    cache = options.out / "full-size-cache"
    shutil.rmtree(cache, ignore_errors=True)
    return cache
