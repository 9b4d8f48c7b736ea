"""What is measured."""

from dataclasses import dataclass

# The speed workloads train for one epoch on the first rows of this table.
SPEED_TABLE = "jigsaw/train_10k.csv"
TEXT = "comment_text"
LABEL = "toxic"
MAX_LENGTH = 192
BATCH_SIZE = 16
RATE = 2e-5


@dataclass(frozen=True)
class SpeedWorkload:
    model: str
    rows: int


@dataclass(frozen=True)
class QualityWorkload:
    model: str
    train: str  # within the data folder
    valid: str
    flags: str
    metric: str
    floor: float  # leaves room for the seed
    rows: int | None = None


SPEED = {
    "minilm": SpeedWorkload("sentence-transformers/all-MiniLM-L6-v2", rows=1600),
    "base": SpeedWorkload("FacebookAI/xlm-roberta-base", rows=640),
    "large": SpeedWorkload("FacebookAI/xlm-roberta-large", rows=320),
}


def _jigsaw(model: str, rate: float, floor: float) -> QualityWorkload:
    flags = f"--text {TEXT} --label {LABEL} --max-length {MAX_LENGTH} --epochs 1 --lr {rate}"
    return QualityWorkload(model, SPEED_TABLE, "jigsaw/validation.csv", flags, "auc", floor, rows=4000)


QUALITY = {
    "jigsaw-small": _jigsaw("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", rate=5e-5, floor=0.88),
    "jigsaw-base": _jigsaw("FacebookAI/xlm-roberta-base", rate=2e-5, floor=0.88),
    "banking": QualityWorkload(
        "sentence-transformers/all-MiniLM-L6-v2",
        "banking77/train.csv",
        "banking77/test.csv",
        "--text text --label category --max-length 64 --epochs 3 --batch-size 32 --lr 2e-4",
        "accuracy",
        floor=0.895,
    ),
}
