"""What is measured."""

import csv
import itertools
from dataclasses import dataclass, replace
from pathlib import Path

# The speed workloads train for one epoch on the first rows of this table.
SPEED_TABLE = "jigsaw/train_10k.csv"
TEXT = "comment_text"
LABEL = "toxic"
MAX_LENGTH = 192
BATCH_SIZE = 16
RATE = 2e-5
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class SpeedWorkload:
    model: str
    rows: int
    lora: int | None = None  # the rank


@dataclass(frozen=True)
class QualityWorkload:
    model: str
    train: str  # within the data folder
    valid: str
    flags: str
    metric: str
    floor: float  # leaves room for the seed
    rows: int | None = None
    valid_rows: int | None = None


SPEED = {
    "minilm": SpeedWorkload("sentence-transformers/all-MiniLM-L6-v2", rows=1600),
    "base": SpeedWorkload("FacebookAI/xlm-roberta-base", rows=640),
    "large": SpeedWorkload("FacebookAI/xlm-roberta-large", rows=320),
    "llama": SpeedWorkload(SMOLLM2, rows=320),
    "lora": SpeedWorkload(SMOLLM2, rows=320, lora=16),
}


BUDGET_WORKLOAD = "large"
BUDGET_ROWS = 160
# Each series is named by the command's own flags. The first run is the one that the others are compared with.
BUDGETS = [
    ("tightfit", None),
    ("tightfit", "5.5GiB"),
    ("tightfit --state bf16", "3GiB"),
    ("tightfit --spill-dir", "1GiB"),
]

FOLDS = 5
FOLDS_ROWS = 400
FOLDS_MEMORY = "5.5GiB"

STREAMED_ROWS = 32
STREAMED_MEMORY = "1.5GiB"


def first_rows(table: Path, count: int, copy: Path) -> Path:
    copy.parent.mkdir(parents=True, exist_ok=True)
    with table.open(newline="", encoding="utf-8") as source, copy.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows(itertools.islice(csv.reader(source), 1 + count))
    return copy


def _jigsaw(model: str, rate: float, floor: float, more_flags: str = "") -> QualityWorkload:
    flags = f"--text {TEXT} --label {LABEL} --max-length {MAX_LENGTH} --epochs 1 --lr {rate} {more_flags}"
    return QualityWorkload(model, SPEED_TABLE, "jigsaw/validation.csv", flags, "auc", floor, rows=4000)


QUALITY = {
    "jigsaw-small": _jigsaw("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", rate=5e-5, floor=0.88),
    "jigsaw-base": _jigsaw("FacebookAI/xlm-roberta-base", rate=2e-5, floor=0.88),
    "jigsaw-base-bf16": _jigsaw("FacebookAI/xlm-roberta-base", rate=2e-5, floor=0.88, more_flags="--state bf16"),
    "jigsaw-large": replace(
        _jigsaw("FacebookAI/xlm-roberta-large", rate=2e-5, floor=0.91, more_flags="--memory 5.5GiB"),
        rows=2000,
        valid_rows=2000,
    ),
    "jigsaw-lora": replace(
        _jigsaw(SMOLLM2, rate=2e-4, floor=0.90, more_flags="--lora 16"), valid="jigsaw/en_val_1k.csv", rows=2000
    ),
    "banking": QualityWorkload(
        "sentence-transformers/all-MiniLM-L6-v2",
        "banking77/train.csv",
        "banking77/test.csv",
        "--text text --label category --max-length 64 --epochs 3 --batch-size 32 --lr 2e-4",
        "accuracy",
        floor=0.895,
    ),
}
