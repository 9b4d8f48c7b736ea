"""What tuned decisions, blends, averaged weights, distillation and augmentation gain, on rows that chose nothing."""

import csv
import random
import statistics
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bench.dna import untrained
from bench.measure import common_flags, measure, train
from bench.options import Options
from bench.quality import tables_of
from bench.rounds import aligned
from bench.workloads import QUALITY, SMALL_DNA, SPEED_TABLE, TEXT
from tools.shell import announce

MODEL = ["--model", QUALITY["banking"].model, "--max-length", 64]
JIGSAW_LABELS = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]
JIGSAW_ROWS, JIGSAW_TEST_ROWS = 5000, 2000
STS_ROWS = BANKING_ROWS = 3000
# The second run of a blend or a merge has its seed this much higher.
OTHER_SEED = 100

# Each change has a test score without it and one with it.
Scores = dict[str, tuple[float, float]]


def compare_gains(name: str, options: Options) -> tuple[str, bool]:
    parts: dict[str, Callable[[Options], Scores]] = {
        "thresholds": _thresholds,
        "cut-points": _cut_points,
        "ensembles": _ensembles,
        "reverse-complement": _reverse_complement,
    }
    seeds = []
    for seed in range(options.seed, options.seed + options.seeds):
        announce(f"{name}, seed {seed}")
        seeds.append(parts[name](replace(options, seed=seed, out=options.out / f"{name}-seed-{seed}")))
    rows = [["", "without", "with", "gain for each seed"]]
    for change in seeds[0]:
        pairs = [scores[change] for scores in seeds]
        means = [f"{statistics.mean(side):.4f}" for side in zip(*pairs, strict=True)]
        rows.append([change, *means, " ".join(f"{after - before:+.4f}" for before, after in pairs)])
    return "\n".join([f"{name}: test scores, as means of {options.seeds} seeds", *aligned(rows)]), True


def _thresholds(options: Options) -> Scores:
    header, *rows = _rows_of(options.in_data(SPEED_TABLE))
    table = _write(options.out / "train.csv", [header, *rows[: options.rows or JIGSAW_ROWS]])
    test = _write(options.out / "test.csv", [header, *rows[-JIGSAW_TEST_ROWS:]])
    flags = ["--text", TEXT, "--label", *JIGSAW_LABELS, "--epochs", 2]
    return {"macro F1 of Jigsaw's six labels": _tuned(options, table, test, "f1_macro", *flags)}


def _cut_points(options: Options) -> Scores:
    def rounded(part: str, count: int | None) -> Path:
        rows = [[one, other, str(round(float(score)))] for one, other, score in _rows_of(options.in_data(part))]
        return _write(options.out / Path(part).name, [["one", "other", "grade"], *_sample(rows, count)])

    table, test = rounded("stsb/stsb-en-train.csv", options.rows or STS_ROWS), rounded("stsb/stsb-en-dev.csv", None)
    flags = ["--text", "one", "other", "--label", "grade", "--task", "regression"]
    return {"QWK of rounded STS-B": _tuned(options, table, test, "qwk", *flags)}


def _tuned(options: Options, table: Path, test: Path, metric: str, *flags: object) -> tuple[float, float]:
    job = [*MODEL, "--train", table, "--test", test, "--valid-fraction", 0.25, "--metric", metric, *flags]
    scores = train(options, options.out / "run", *job).report["test_metrics"]
    return scores[metric], scores.get(f"tuned_{metric}", scores[metric])


def _ensembles(options: Options) -> Scores:
    whole, test = tables_of("banking", options)
    header, *rows = _rows_of(whole)
    table = _write(options.out / "train.csv", [header, *_sample(rows, options.rows or BANKING_ROWS)])
    job = [*MODEL, "--train", table, "--test", test, "--text", "text", "--label", "category"]
    job += ["--split-seed", options.seed]
    first, second, blend, merge = (options.out / name for name in ("first", "second", "blend", "merge"))

    def accuracy(out: Path, *flags: object, seed: int = options.seed) -> float:
        return float(train(replace(options, seed=seed), out, *job, *flags).report["test_metrics"]["accuracy"])

    plain = accuracy(first)
    mean = statistics.mean([plain, accuracy(second, seed=options.seed + OTHER_SEED)])
    blended = measure("tightfit", "blend", first, second, "--out", blend, "--overwrite", "--json")
    measure("tightfit", "blend", first, second, "--merge", "--out", merge, "--overwrite", "--json")
    merged = measure("tightfit", "evaluate", "--model", merge, "--data", test, *common_flags(options), "--json")
    return {
        "Banking77's accuracy: a blend of two seeds": (mean, blended.report["test_metrics"]["accuracy"]),
        "their merge": (mean, merged.report["metrics"]["accuracy"]),
        "--ema 0.99": (plain, accuracy(options.out / "ema", "--ema", 0.99)),
        "--teacher, which is that blend": (plain, accuracy(options.out / "student", "--teacher", blend)),
    }


def _reverse_complement(options: Options) -> Scores:
    table, test = tables_of("promoter", options)
    job = [*untrained(options, options.in_data(SMALL_DNA)), "--train", table, "--test", test]
    job += [*QUALITY["promoter"].flags.split(), *(["--rows", options.rows] if options.rows else [])]
    plain, both = (
        train(options, options.out / name, *job, *flags).report["test_metrics"]["r2"]
        for name, flags in (("plain", []), ("both", ["--augment", "reverse-complement"]))
    )
    return {"R2 of the promoters": (plain, both)}


def _rows_of(table: Path) -> list[list[str]]:
    with table.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def _sample(rows: list[list[str]], count: int | None) -> list[list[str]]:
    """Some tables are sorted by their label or their source. Every seed gets the same rows."""
    return random.Random(0).sample(rows, count) if count else rows


def _write(path: Path, rows: list[list[str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path
