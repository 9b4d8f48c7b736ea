"""Five folds of a large model in one small budget."""

from bench.measure import train
from bench.options import Options
from bench.speed import speed_table
from bench.workloads import FOLDS, FOLDS_MEMORY, FOLDS_ROWS, LABEL, MAX_LENGTH, SPEED, TEXT
from tools.shell import announce


def cross_validate(options: Options) -> tuple[str, bool]:
    """Returns the report's line, and whether the run finished within its plan."""
    rows = options.rows or FOLDS_ROWS
    table, source = speed_table(options, rows)
    data = ["--train", table, "--rows", rows, "--text", TEXT, "--label", LABEL, "--max-length", MAX_LENGTH]
    loop = ["--folds", FOLDS, "--epochs", 1, "--memory", FOLDS_MEMORY]

    announce("folds")
    run = train(options, options.out / "folds", "--model", SPEED["large"].model, *data, *loop)
    planned = run.report["planned_host_bytes"]
    peaks = ", ".join(f"{fold['peak_host_bytes'] / 2**30:.3f}" for fold in run.report["folds"])
    return (
        f"folds: {rows} rows of {source}; peak {run.peak_bytes / 2**30:.2f} GiB, {run.peak_bytes / planned:.1%} of the "
        f"plan, in {FOLDS_MEMORY}; after each fold {peaks} GiB",
        run.report["finished"] and run.peak_bytes <= planned,
    )
