"""Tagging and multiple choice beside Transformers' Trainer, and how tagging's time grows with the documents."""

from dataclasses import dataclass

from bench.measure import Measurement, common_flags, measure, peers_precision, train
from bench.options import Options
from bench.rounds import aligned
from bench.workloads import DOCUMENTS, TASKS, TASKS_FLAGS
from tools.shell import announce

LEAST_SPEED_RATIO, MOST_MEMORY_RATIO = 1.5, 1 / 3
FEW_DOCUMENTS, MOST_TIME_RATIO = 59, 11
DOCUMENTS_BUDGET_MIB = 512


@dataclass(frozen=True)
class Side:
    name: str
    score: float
    run: Measurement

    def speed(self) -> float:
        return float(self.run.report["tokens"] / self.run.report["train_seconds"])

    def cells(self) -> list[str]:
        return [self.name, f"{self.score:.4f}", f"{self.speed():,.0f}", f"{self.run.peak_bytes / 2**20:,.0f}"]


def compare_task(name: str, options: Options) -> tuple[str, bool]:
    """Returns the report, and whether the scores and a tagger's speed and memory met their bounds."""
    if name == DOCUMENTS:
        return grow_documents(options)
    task = TASKS[name]
    tables = [options.in_data(f"{name}/{part}{task.suffix}") for part in ("train", "dev")]
    job = ["--model", task.model, "--train", tables[0], "--valid", tables[1], *task.columns.split()]
    job += ["--rows", options.rows] if options.rows else []

    def ours(title: str, folder: str, *flags: str) -> Side:
        announce(f"{name}: {title}")
        run = train(options, options.out / f"{name}-{folder}", *job, *flags)
        return Side(title, run.report["metrics"][task.metric], run)

    shared = f"{task.schedule} {TASKS_FLAGS}"
    same = ours("tightfit, the same flags", "same", *shared.split())
    announce(f"{name}: Trainer")
    common = [*common_flags(options, peers_precision(options)), "--seed", options.seed]
    run = measure("bench.trainer_peer", *job, *shared.split(), *common)
    peer = Side(f"Trainer ({run.report['name']})", run.report["score"], run)
    narrow = [ours("with --state bf16 too", "bf16", *shared.split(), "--state", "bf16")] if task.also_in_bf16 else []
    default = ours("tightfit, no flags", "default")

    speed, memory = same.speed() / peer.speed(), same.run.peak_bytes / peer.run.peak_bytes
    is_well = same.score >= peer.score - task.margin and default.score >= peer.score
    is_well &= task.metric != "f1" or (speed >= LEAST_SPEED_RATIO and memory <= MOST_MEMORY_RATIO)
    lines = [
        f"{name}: {task.model}, {shared}",
        *aligned(
            [["", task.metric, "tokens/s", "peak MiB"], *(side.cells() for side in (peer, same, *narrow, default))]
        ),
        f"  with the same flags, {speed:.2f} times the speed in {memory:.2f} of the memory",
    ]
    return "\n".join(lines), is_well


def grow_documents(options: Options) -> tuple[str, bool]:
    """Trains on some abstracts, each of several windows, and on ten times as many."""
    table, runs = options.in_data("ncbi-disease/train.jsonl"), []
    for count in (FEW_DOCUMENTS, 10 * FEW_DOCUMENTS):
        announce(f"{DOCUMENTS}: {count}")
        flags = [
            "--model",
            TASKS["codah"].model,
            "--train",
            table,
            "--rows",
            count,
            *TASKS["ncbi-disease"].columns.split(),
        ]
        flags += ["--max-length", 128, "--epochs", 1, "--memory", f"{DOCUMENTS_BUDGET_MIB}MiB"]
        runs.append(train(options, options.out / f"documents-{count}", *flags))
    ratio = runs[1].seconds / runs[0].seconds
    rows = [
        [f"{run.report['tokens']:,} tokens", f"{run.seconds:.1f} s", f"{run.peak_bytes / 2**20:,.0f} MiB"]
        for run in runs
    ]
    title = f"{DOCUMENTS}: ten times as many take {ratio:.1f} times as long, in {DOCUMENTS_BUDGET_MIB} MiB"
    fits = all(run.peak_bytes <= DOCUMENTS_BUDGET_MIB * 2**20 for run in runs)
    return "\n".join([title, *aligned(rows)]), fits and ratio <= MOST_TIME_RATIO
