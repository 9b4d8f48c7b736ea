"""Scores on real data, against their floors."""

import shlex
from pathlib import Path

from bench.dna import untrained
from bench.measure import train, train_peer
from bench.options import Options
from bench.workloads import PEERS_MARGIN, QUALITY, first_rows, split_by_fifths
from tools.shell import announce


def tables_of(name: str, options: Options) -> tuple[Path, Path]:
    """To train on and to score on."""
    workload = QUALITY[name]
    table = options.in_data(workload.train)
    if workload.valid is None:
        return split_by_fifths(table, options.out)
    valid = options.in_data(workload.valid)
    if workload.valid_rows:
        valid = first_rows(valid, workload.valid_rows, options.out / f"{name}-valid.csv")
    return table, valid


def score(name: str, options: Options, pretrained: Path | None = None, more_flags: str = "") -> tuple[str, bool]:
    """Returns the workload's line of the report, and whether it reached its floor. `pretrained` replaces its model."""
    workload = QUALITY[name]
    table, valid = tables_of(name, options)
    model: list[object] = ["--model", pretrained or workload.model]
    if pretrained:
        name += "-pretrained"
    elif workload.dna:
        model = untrained(options, options.in_data(workload.model))
    rows = options.rows or workload.rows
    flags = [*model, "--train", table, "--valid", valid, *shlex.split(workload.flags), *more_flags.split()]
    out = options.out / f"{name}-seed-{options.seed}"

    announce(name)
    run = train(options, out, *flags, *(["--rows", rows] if rows else []))
    value = run.report["metrics"][workload.metric]
    if (floor := workload.floor) is None:
        announce(f"{name}: the peer")
        peer = train_peer(options, *flags, "--rows", rows)
        floor = round(peer.report[workload.metric] - PEERS_MARGIN, 4)
    reached = value >= floor
    verdict = "reached" if reached else "MISSED"
    return (
        f"{name}: {workload.metric} {value:.4f}, floor {floor} {verdict}; "
        f"peak {run.peak_bytes / 2**30:.2f} GiB, seed {options.seed}, {out}",
        reached,
    )
