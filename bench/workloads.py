"""What is measured."""

import csv
import itertools
import random
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

# The speed workloads train for one epoch on the first rows of this table.
SPEED_TABLE = "jigsaw/train_10k.csv"
TEXT = "comment_text"
LABEL = "toxic"
MAX_LENGTH = 192
BATCH_SIZE = 16
LONG_BATCH_SIZE = 4
RATE = 2e-5
MODERNBERT = "answerdotai/ModernBERT-base"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"

# The DNA workloads start from random weights. These are within the data folder.
FLORABERT = "configs/florabert"
SMALL_DNA = "configs/small-dna"
DNA_TOKENIZER = "florabert-tokenizer"
PROMOTER_TABLES = [
    "promoters/strength_leaf.tsv",
    "promoters/strength_leaf_proto.csv",
    "promoters/maize_tissue_fpkm.csv",
]
SEQUENCE = "sequence"
DNA_MAX_LENGTH = 256


@dataclass(frozen=True)
class SpeedWorkload:
    model: str
    rows: int
    lora: int | None = None  # the rank
    dna: bool = False  # `model` is a config, and the rows are random bases
    long: int | None = None  # the most tokens in a row, each of which joins several comments
    tokenizer: str | None = None  # with one, `model` is a config within the data folder


@dataclass(frozen=True)
class QualityWorkload:
    model: str
    train: str  # within the data folder
    valid: str | None  # None holds out every fifth row, from the first
    flags: str
    metric: str
    floor: float | None  # leaves room for the seed; None is the peer's score, less PEERS_MARGIN
    rows: int | None = None
    valid_rows: int | None = None
    dna: bool = False  # `model` is a config


@dataclass(frozen=True)
class PredictionWorkload:
    model: str  # it gets a new head if it has none
    table: str  # within the data folder
    rows: int


SPEED = {
    "minilm": SpeedWorkload("sentence-transformers/all-MiniLM-L6-v2", rows=1600),
    "base": SpeedWorkload("FacebookAI/xlm-roberta-base", rows=640),
    "large": SpeedWorkload("FacebookAI/xlm-roberta-large", rows=320),
    "llama": SpeedWorkload(SMOLLM2, rows=320),
    "lora": SpeedWorkload(SMOLLM2, rows=320, lora=16),
    "dna": SpeedWorkload(FLORABERT, rows=192, dna=True),
    "deberta": SpeedWorkload("configs/deberta-v3-base", rows=48, long=1024, tokenizer=MODERNBERT),
    "modernbert": SpeedWorkload(MODERNBERT, rows=32, long=2048),
}


PREDICTION = {
    "sst2": PredictionWorkload(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english", "jigsaw/en_val_1k.csv", 1000
    ),
    "xlm-r": PredictionWorkload(SPEED["base"].model, "jigsaw/validation.csv", 8000),
}

GRADIENTS = {
    **{name: SPEED[name].model for name in ("minilm", "base", "large", "llama", "modernbert")},
    "distilbert": "distilbert/distilbert-base-uncased",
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

RANKS_PARTS = ["speed", "memory"]
RANKS_BATCH_SIZE = 64
RANKS_MEMORY_ROWS = 64

TPU_ROWS = 10_000

STREAMED_ROWS = 32
STREAMED_MEMORY = "1.5GiB"

FULL_SIZE_PARTS = ["start", "tokenize", "epoch"]
FULL_SIZE_ROWS = 722_000

TABLE_FORMATS = ["csv", "tsv", "csv.gz", "zip", "jsonl", "json", "parquet", "arrow", "xlsx"]
TABLE_ROWS = 200_000
TABLE_TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"

GAINS = ["thresholds", "cut-points", "ensembles", "reverse-complement"]
PRETRAINING_WORKLOAD = "promoter"
PRETRAINING_FLAGS = "--epochs 3 --batch-size 64 --lr 5e-4"


def first_rows(table: Path, count: int, copy: Path) -> Path:
    copy.parent.mkdir(parents=True, exist_ok=True)
    with table.open(newline="", encoding="utf-8") as source, copy.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows(itertools.islice(csv.reader(source), 1 + count))
    return copy


def long_rows(table: Path, count: int, tokens: int, copy: Path) -> Path:
    """Their lengths are spread evenly, from a sixteenth of `tokens` to a little more than all."""
    characters_a_token = 4.5
    sizes = [characters_a_token * tokens * (1 / 16 + number / count) for number in range(count)]
    random.Random(0).shuffle(sizes)
    copy.parent.mkdir(parents=True, exist_ok=True)
    with table.open(newline="", encoding="utf-8") as source, copy.open("w", newline="", encoding="utf-8") as out:
        comments, writer = itertools.cycle(csv.DictReader(source)), csv.writer(out)
        writer.writerow([TEXT, LABEL])
        for number, size in enumerate(sizes):
            text = ""
            while len(text) < size:
                text += next(comments)[TEXT] + " "
            writer.writerow([text[: int(size)], number % 2])
    return copy


def split_by_fifths(table: Path, folder: Path) -> tuple[Path, Path]:
    """Writes the training rows and the held-out ones of a table that has a row a line."""
    header, *lines = table.read_text(encoding="utf-8").splitlines()
    folder.mkdir(parents=True, exist_ok=True)
    train, valid = (folder / f"{table.stem}-{part}{table.suffix}" for part in ("train", "valid"))
    kept = [line for number, line in enumerate(lines) if number % 5]
    for path, rows in ((train, kept), (valid, lines[::5])):
        path.write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    return train, valid


def _jigsaw(model: str, floor: float | None, more_flags: str = "", question: str = "") -> QualityWorkload:
    text = f"--template {shlex.quote(question)}" if question else f"--text {TEXT}"
    flags = f"{text} --label {LABEL} --max-length {MAX_LENGTH} --epochs 1 {more_flags}"
    return QualityWorkload(model, SPEED_TABLE, "jigsaw/validation.csv", flags, "auc", floor, rows=4000)


PEERS_MARGIN = 0.02
TOXIC_QUESTION = f"Comment: {{{TEXT}}}\nIs this comment toxic? Answer Yes or No."
QUALITY = {
    "jigsaw-small": _jigsaw("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", floor=0.88),
    "jigsaw-base": _jigsaw("FacebookAI/xlm-roberta-base", floor=0.88),
    "jigsaw-base-bf16": _jigsaw("FacebookAI/xlm-roberta-base", floor=0.88, more_flags="--lr 2e-5 --state bf16"),
    "jigsaw-large": replace(
        _jigsaw("FacebookAI/xlm-roberta-large", floor=0.91, more_flags="--lr 2e-5 --memory 5.5GiB"),
        rows=2000,
        valid_rows=2000,
    ),
    "jigsaw-lora": replace(
        _jigsaw(SMOLLM2, floor=0.90, more_flags="--lora 16"), valid="jigsaw/en_val_1k.csv", rows=2000
    ),
    "jigsaw-lora-nf4": replace(
        _jigsaw(SMOLLM2, floor=0.90, more_flags="--lora 16 --quantize nf4"), valid="jigsaw/en_val_1k.csv", rows=2000
    ),
    "jigsaw-lora-words": replace(
        _jigsaw(SMOLLM2, floor=0.90, more_flags="--lora 16 --chat --label-words No Yes", question=TOXIC_QUESTION),
        valid="jigsaw/en_val_1k.csv",
        rows=2000,
    ),
    "jigsaw-modernbert": replace(
        _jigsaw(MODERNBERT, floor=None, more_flags="--lr 5e-5"), valid="jigsaw/en_val_1k.csv", rows=2000
    ),
    "banking": QualityWorkload(
        "sentence-transformers/all-MiniLM-L6-v2",
        "banking77/train.csv",
        "banking77/test.csv",
        "--text text --label category --max-length 64",
        "accuracy",
        floor=0.895,
    ),
    "promoter": QualityWorkload(
        SMALL_DNA,
        PROMOTER_TABLES[0],
        None,
        f"--text {SEQUENCE} --label enrichment",
        "r2",
        floor=0.29,
        dna=True,
    ),
}


@dataclass(frozen=True)
class TaskWorkload:
    """Its tables are train and dev, in the folder of its name."""

    model: str
    suffix: str
    columns: str
    metric: str
    margin: float  # by which its score may lie below Trainer's
    schedule: str = "--epochs 2 --batch-size 16"
    also_in_bf16: bool = False  # with --state bf16


TASKS_FLAGS = "--lr 5e-5 --keep last"
TASKS = {
    "wnut17": TaskWorkload("distilbert/distilbert-base-uncased", ".conll", "", "f1", 0.02, also_in_bf16=True),
    "ncbi-disease": TaskWorkload(
        "distilbert/distilbert-base-uncased",
        ".jsonl",
        "--text text --label spans",
        "f1",
        0.02,
        schedule="--epochs 1 --batch-size 4",
    ),
    "codah": TaskWorkload(
        "sentence-transformers/all-MiniLM-L6-v2",
        ".csv",
        "--text prompt --choices A B C D --label answer",
        "accuracy",
        0.03,
    ),
}
DOCUMENTS = "documents"
