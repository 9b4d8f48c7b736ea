"""Speed against memory: one workload under several budgets, beside the peer with and without checkpointing."""

from dataclasses import dataclass
from pathlib import Path

from bench.measure import train, train_peer
from bench.options import Options
from bench.speed import speed_table
from bench.workloads import (
    BATCH_SIZE,
    BUDGET_ROWS,
    BUDGET_WORKLOAD,
    BUDGETS,
    LABEL,
    MAX_LENGTH,
    RATE,
    SPEED,
    TEXT,
    first_rows,
)
from tools.shell import announce

GIB = 2**30
# Enough to fill several micro-batches of evaluation, which is inside the budget too.
VALID_ROWS = 64


@dataclass(frozen=True)
class Point:
    series: str
    label: str
    speed: float
    peak_bytes: int
    planned_bytes: int | None = None


def compare_budgets(options: Options) -> tuple[str, bool]:
    """Returns the report, and whether every plan was kept. Writes the picture beside the runs."""
    workload = SPEED[BUDGET_WORKLOAD]
    rows = options.rows or BUDGET_ROWS
    table, source = speed_table(options, rows)
    both = ["--model", workload.model, "--train", table, "--rows", rows]
    valid = first_rows(table, VALID_ROWS, options.out / "budget-valid.csv")
    ours = [*both, "--valid", valid, "--text", TEXT, "--label", LABEL, "--max-length", MAX_LENGTH]
    ours += ["--epochs", 1, "--batch-size", BATCH_SIZE, "--lr", RATE]

    points = []
    for series, memory in BUDGETS:
        announce(f"{series}, {memory or 'no budget'}")
        flags = [*series.split()[1:], *([options.out / "spill"] if "--spill-dir" in series else [])]
        run = train(options, options.out / "budget", *ours, *flags, *(["--memory", memory] if memory else []))
        speed = run.report["tokens"] / run.report["train_seconds"]
        points.append(Point(series, memory or "no budget", speed, run.peak_bytes, run.report["planned_host_bytes"]))
    for label, extra in (("plain", []), ("checkpointing", ["--checkpointing"])):
        announce(f"the peer, {label}")
        run = train_peer(options, *both, *extra)
        points.append(Point("PyTorch", label, run.report["timed_tokens"] / run.report["timed_seconds"], run.peak_bytes))

    picture = options.out / "budgets.svg"
    _plot(points, f"{workload.model}, batch {BATCH_SIZE}", picture)
    heading = f"  {'':<36}{'tokens/s':>9}{'of first':>10}{'peak GiB':>10}{'of plan':>9}"
    lines = [f"{workload.model}, {rows:,} rows of {source}; the picture is {picture}", heading]
    for point in points:
        share = f"{point.peak_bytes / point.planned_bytes:.1%}" if point.planned_bytes else ""
        figures = f"{point.speed:>9,.1f}{point.speed / points[0].speed:>10.0%}{point.peak_bytes / GIB:>10.2f}{share:>9}"
        lines.append(f"  {f'{point.series}, {point.label}':<36}{figures}")
    return "\n".join(lines), all(point.peak_bytes <= (point.planned_bytes or point.peak_bytes) for point in points)


def _plot(points: list[Point], title: str, path: Path) -> None:
    # Only now, since a child's peak starts from this process's size.
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for series in dict.fromkeys(point.series for point in points):
        own = [point for point in points if point.series == series]
        axes.plot([point.peak_bytes / GIB for point in own], [point.speed for point in own], "o-", label=series)
    axes.set(title=title, xlabel="peak memory, GiB", ylabel="tokens a second", xlim=(0, None))
    axes.set_ylim(0, 1.1 * max(point.speed for point in points))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tightfit"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
