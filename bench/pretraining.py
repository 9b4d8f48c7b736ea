"""Masked-LM training on the promoters, and what it does to their score."""

import csv
from pathlib import Path

from bench.dna import untrained
from bench.measure import read_log, train
from bench.options import Options
from bench.quality import score, tables_of
from bench.workloads import PRETRAINING_FLAGS, PRETRAINING_WORKLOAD, PROMOTER_TABLES, QUALITY, SEQUENCE
from tools.shell import announce

# Soon enough for the first evaluation to show where the loss starts.
STEPS_BETWEEN_EVALUATIONS = 50
# The defaults would treat random and pre-trained weights differently, and only the weights are to be compared.
FINE_TUNING_FLAGS = "--epochs 3 --batch-size 32 --lr 2e-4"


def pretrain_and_score(options: Options) -> tuple[str, bool]:
    """Returns the report, and whether the held-out masked loss fell and both scores reached their floor."""
    model = untrained(options, options.in_data(QUALITY[PRETRAINING_WORKLOAD].model))
    sequences = unscored_sequences(options)[: options.rows]
    table = options.out / "promoter-sequences.csv"
    table.write_text("\n".join([SEQUENCE, *sequences, ""]), encoding="utf-8")
    out = options.out / f"pretraining-seed-{options.seed}"

    announce("pretraining")
    flags = ["--train", table, "--text", SEQUENCE, "--eval-every", STEPS_BETWEEN_EVALUATIONS]
    run = train(options, out, *model, *flags, *PRETRAINING_FLAGS.split(), command="pretrain")
    first = next(line for line in read_log(out) if "metrics" in line)
    before, after = first["metrics"], run.report["metrics"]
    scores = [score(PRETRAINING_WORKLOAD, options, start, FINE_TUNING_FLAGS) for start in (None, out / "model")]
    lines = [
        f"pretraining: {len(sequences):,} sequences, {PRETRAINING_FLAGS}, {run.seconds:.0f} s, {out}",
        f"  held out, after step {first['step']} and as kept after {run.report['steps']:,}: "
        f"masked loss {before['loss']:.4f} and {after['loss']:.4f}, "
        f"accuracy {before['masked_accuracy']:.4f} and {after['masked_accuracy']:.4f}",
        *(text for text, _ in scores),
    ]
    return "\n".join(lines), after["loss"] < before["loss"] and all(reached for _, reached in scores)


def unscored_sequences(options: Options) -> list[str]:
    """Those of all the tables, once each, but for any that the score holds out."""
    _, valid = tables_of(PRETRAINING_WORKLOAD, options)
    held_out = set(_sequences_in(valid))
    every = dict.fromkeys(sequence for name in PROMOTER_TABLES for sequence in _sequences_in(options.in_data(name)))
    return [sequence for sequence in every if sequence not in held_out]


def _sequences_in(table: Path) -> list[str]:
    with table.open(newline="", encoding="utf-8") as file:
        return [row[SEQUENCE] for row in csv.DictReader(file, delimiter="\t" if table.suffix == ".tsv" else ",")]
