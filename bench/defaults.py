"""The scores of the default settings, beside two linear baselines, Trainer's defaults and a grid."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from bench.dna import untrained
from bench.measure import measure, train
from bench.options import Options
from bench.small_jobs import SMALL_JOBS, cut_tables
from bench.workloads import SMALL_DNA
from tools.shell import announce

# These two train on all the rows, as the baselines do. The defaults hold a tenth out.
TRAINER = "--lr 5e-5 --batch-size 8 --epochs 3 --warmup 0 --weight-decay 0 --valid-fraction 0"
GRID = [f"--lr {rate} --epochs {epochs} --valid-fraction 0" for rate in ("5e-5", "1e-4", "2e-4") for epochs in (3, 8)]

MOST_SHORTFALL = 0.02
LEAST_MEAN_LEAD = 0.04


@dataclass(frozen=True)
class Trial:
    """One job with one model."""

    name: str
    model: str
    tables: tuple[Path, Path]
    options: Options

    def baseline(self, *flags: str) -> float:
        return float(measure("bench.baselines", self.name, *self.tables, *flags).report["score"])

    def scores(self, side: str, flags: str = "") -> tuple[list[float], float]:
        """Returns each seed's score, and the seconds of the slowest run."""
        job, options = SMALL_JOBS[self.name], self.options
        model = untrained(options, options.in_data(self.model)) if job.dna else ["--model", self.model]
        data = ["--train", self.tables[0], "--test", self.tables[1], "--text", *job.text, "--label", *job.labels]
        rest = ["--max-length", job.max_length, "--export", "none", "--quiet", *flags.split()]
        rows = ["--rows", options.rows] if options.rows else []
        runs = []
        for seed in range(options.seed, options.seed + options.seeds):
            out = options.out / "defaults" / f"{self.name}-{Path(self.model).name}-{side}-seed-{seed}"
            runs.append(train(replace(options, seed=seed), out, *model, *data, *rest, *rows))
            announce(f"{out.name}: {runs[-1].report['test_metrics'][job.metric]:.4f} in {runs[-1].seconds:.0f} s")
        return [run.report["test_metrics"][job.metric] for run in runs], max(run.seconds for run in runs)


@dataclass(frozen=True)
class Outcome:
    line: str
    over_baseline: float | None
    over_grid: float | None


def tables_of(name: str, options: Options) -> tuple[Path, Path]:
    job = SMALL_JOBS[name]
    table = options.in_data(job.train)
    table, others = cut_tables(job, table, options.out / "defaults" / name) if job.rows else (table, table)
    return table, options.in_data(job.test) if job.test else others


def judge(trial: Trial) -> Outcome:
    job, beside = SMALL_JOBS[trial.name], trial.options.beside
    scores, seconds = trial.scores("defaults")
    each = ", ".join(f"{score:.3f}" for score in scores)
    parts = [f"defaults {mean(scores):.3f} ({each}; at most {seconds:.0f} s)"]
    baselines = {}
    if "baselines" in beside:
        baselines["TF-IDF"] = trial.baseline()
        if not job.dna:
            baselines["frozen model"] = trial.baseline("--frozen", trial.model)
        parts += [f"{name} {score:.3f}" for name, score in baselines.items()]
    if "trainer" in beside:
        parts.append(f"Trainer's defaults {mean(trial.scores('trainer', TRAINER)[0]):.3f}")
    grid = {}
    if "grid" in beside:
        grid = {flags: mean(trial.scores(f"grid-{number}", flags)[0]) for number, flags in enumerate(GRID)}
        parts.append(f"the grid's best {max(grid.values()):.3f} ({max(grid, key=grid.__getitem__)})")
    line = f"{trial.name}, {Path(trial.model).name}, {job.metric}: {', '.join(parts)}"
    announce(line)
    return Outcome(line, *(mean(scores) - max(rivals.values()) if rivals else None for rivals in (baselines, grid)))


def compare_defaults(options: Options) -> tuple[str, bool]:
    """Returns the report, and whether the defaults reached their targets."""
    outcomes = []
    for name in options.names:
        tables = tables_of(name, options)
        for model in [SMALL_DNA] if SMALL_JOBS[name].dna else options.models:
            outcomes.append(judge(Trial(name, model, tables, options)))
    verdicts = {}
    if leads := [outcome.over_baseline for outcome in outcomes if outcome.over_baseline is not None]:
        verdicts[f"the least lead over the better baseline is {min(leads):+.3f}"] = min(leads) >= -MOST_SHORTFALL
        verdicts[f"the mean lead over it is {mean(leads):+.3f}"] = mean(leads) >= LEAST_MEAN_LEAD
    if leads := [outcome.over_grid for outcome in outcomes if outcome.over_grid is not None]:
        verdicts[f"the mean lead over the grid's best is {mean(leads):+.3f}"] = mean(leads) >= -MOST_SHORTFALL
    lines = [f"{text}: {'reached' if reached else 'MISSED'}" for text, reached in verdicts.items()]
    return "\n".join([*(outcome.line for outcome in outcomes), *lines]), all(verdicts.values())
