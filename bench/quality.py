"""Scores on real data, against their floors."""

from bench.measure import train
from bench.options import Options
from bench.workloads import QUALITY
from tools.shell import TaskError, announce


def score(name: str, options: Options) -> tuple[str, bool]:
    """Returns the workload's line of the report, and whether it reached its floor."""
    workload = QUALITY[name]
    tables = [options.data / workload.train, options.data / workload.valid]
    for table in tables:
        if not table.exists():
            raise TaskError(f"there is no {table}, and a score needs the real data.\nPass its folder with --data.")
    rows = options.rows or workload.rows
    flags = ["--model", workload.model, "--train", tables[0], "--valid", tables[1], *workload.flags.split()]
    out = options.out / f"{name}-seed-{options.seed}"

    announce(name)
    value = train(options, out, *flags, *(["--rows", rows] if rows else [])).report["metrics"][workload.metric]
    reached = value >= workload.floor
    verdict = "reached" if reached else "MISSED"
    return (
        f"{name}: {workload.metric} {value:.4f}, floor {workload.floor} {verdict}; seed {options.seed}, {out}",
        reached,
    )
