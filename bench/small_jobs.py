"""The small tables on which the defaults are judged."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

from bench.workloads import PROMOTER_TABLES, SEQUENCE, TEXT

ENCODERS = ["sentence-transformers/all-MiniLM-L6-v2", "distilbert/distilbert-base-uncased"]
TEST_ROWS = 1000


@dataclass(frozen=True)
class SmallJob:
    train: str  # within the data folder
    test: str | None  # None takes other rows of `train`
    metric: str
    text: tuple[str, ...] = ("text",)
    labels: tuple[str, ...] = ("y",)
    rows: int | None = None  # drawn at random
    dna: bool = False  # the model is the small DNA encoder, with random weights
    max_length: int = 64


def _prepared(name: str, metric: str, text: tuple[str, ...] = ("text",)) -> dict[str, SmallJob]:
    return {name: SmallJob(f"small-jobs/{name}/train.csv", f"small-jobs/{name}/test.csv", metric, text)}


SMALL_JOBS = {
    **_prepared("banking-10-shot", "accuracy"),
    **_prepared("sms-300", "f1"),
    **_prepared("jigsaw-500", "accuracy"),
    **_prepared("sts-500", "spearman", ("text", "text2")),
    "multilabel-1000": SmallJob(
        "jigsaw/en_train_1k.csv", "jigsaw/en_val_1k.csv", "auc", (TEXT,), ("toxic", "obscene", "insult")
    ),
    "banking-2000": SmallJob("banking77/train.csv", "banking77/test.csv", "accuracy", labels=("category",), rows=2000),
    "promoter-2000": SmallJob(PROMOTER_TABLES[0], None, "r2", (SEQUENCE,), ("enrichment",), rows=2000, dna=True),
}


def cut_tables(job: SmallJob, source: Path, stem: Path) -> tuple[Path, Path]:
    """Draws the job's training rows at random, and writes them and some of the other rows as two CSV files."""
    with source.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, delimiter="\t" if source.suffix == ".tsv" else ",")
    random.Random(0).shuffle(rows)
    stem.parent.mkdir(parents=True, exist_ok=True)
    train, test = (stem.with_name(f"{stem.name}-{part}.csv") for part in ("train", "test"))
    for path, part in ((train, rows[: job.rows]), (test, rows[job.rows :][:TEST_ROWS])):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *part])
    return train, test
