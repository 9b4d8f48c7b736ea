"""Scores on real data, against their floors."""

from bench.measure import train
from bench.options import Options
from bench.workloads import QUALITY, first_rows
from tools.shell import TaskError, announce


def score(name: str, options: Options) -> tuple[str, bool]:
    """Returns the workload's line of the report, and whether it reached its floor."""
    workload = QUALITY[name]
    tables = [options.data / workload.train, options.data / workload.valid]
    for table in tables:
        if not table.exists():
            raise TaskError(f"there is no {table}, and a score needs the real data.\nPass its folder with --data.")
    if workload.valid_rows:
        tables[1] = first_rows(tables[1], workload.valid_rows, options.out / f"{name}-valid.csv")
    rows = options.rows or workload.rows
    flags = ["--model", workload.model, "--train", tables[0], "--valid", tables[1], *workload.flags.split()]
    out = options.out / f"{name}-seed-{options.seed}"

    announce(name)
    run = train(options, out, *flags, *(["--rows", rows] if rows else []))
    value = run.report["metrics"][workload.metric]
    reached = value >= workload.floor
    verdict = "reached" if reached else "MISSED"
    return (
        f"{name}: {workload.metric} {value:.4f}, floor {workload.floor} {verdict}; "
        f"peak {run.peak_bytes / 2**30:.2f} GiB, seed {options.seed}, {out}",
        reached,
    )
