"""How long tuning and blending a million rows take."""

import json
import random

from bench.dna import untrained
from bench.full_size import TINY
from bench.measure import measure, train
from bench.options import Options
from bench.rounds import aligned
from bench.workloads import SEQUENCE, SMALL_DNA

ROWS, BASES, RUNS = 1_000_000, 16, 3
METRICS = ["auc", "loss", "f1"]


def time_blend(options: Options) -> tuple[str, bool]:
    """Tiny models learn from short DNA, whose label follows its share of G and C."""
    model, table = options.out / "blend-model", options.out / "blend-rows.csv"
    model.mkdir(parents=True, exist_ok=True)
    config = json.loads((options.in_data(SMALL_DNA) / "config.json").read_text(encoding="utf-8"))
    (model / "config.json").write_text(json.dumps(config | TINY), encoding="utf-8")
    draw, count = random.Random(0), options.rows or ROWS
    with table.open("w", encoding="utf-8") as file:
        file.write(f"{SEQUENCE},label\n")
        for _ in range(count):
            bases = "".join(draw.choices("ACGT", k=BASES))
            file.write(f"{bases},{int(bases.count('G') + bases.count('C') + draw.gauss(0, 2) > 11)}\n")

    runs = [options.out / f"blend-run-{number}" for number in range(RUNS)]
    job = [*untrained(options, model), "--train", table, "--text", SEQUENCE, "--label", "label", "--folds", 2]
    for number, run in enumerate(runs):
        train(options, run, *job, "--max-steps", 500, "--split-seed", number, "--export", "none")
    rows = [["metric", "seconds", "peak MiB"]]
    for metric in METRICS:
        flags = ["--metric", metric, "--out", options.out / "blend", "--overwrite", "--json"]
        done = measure("tightfit", "blend", *runs, *flags)
        rows.append([metric, f"{done.seconds:.1f}", f"{done.peak_bytes / 2**20:,.0f}"])
    return "\n".join([f"a blend of {RUNS} runs of {count:,} rows", *aligned(rows)]), True
