"""What the DNA workloads share: a model with random weights, and tables of random bases."""

import random
from collections.abc import Iterator
from pathlib import Path

from bench.options import Options
from bench.workloads import DNA_TOKENIZER, SEQUENCE

BASES = 1000
TARGETS = [f"tissue_{number}" for number in range(8)]
LIST_LABEL = "labels"


def untrained(options: Options, config: Path) -> list[object]:
    """The flags of such a model, for either side."""
    return ["--model", config, "--tokenizer", options.in_data(DNA_TOKENIZER), "--random-init"]


def random_rows(count: int) -> Iterator[tuple[str, list[float]]]:
    """A shorter table is the start of a longer one. The targets are skewed, as gene expression is."""
    generator = random.Random(0)
    for _ in range(count):
        sequence = generator.randbytes(BASES).translate(b"ACGT" * 64).decode()
        level = generator.lognormvariate(2, 1.5)
        yield sequence, [round(level * generator.lognormvariate(0, 0.5), 6) for _ in TARGETS]


def table_of_columns(folder: Path, rows: int) -> Path:
    lines = (",".join([sequence, *map(str, targets)]) for sequence, targets in random_rows(rows))
    return _written_once(folder / f"dna-{rows}.csv", ",".join([SEQUENCE, *TARGETS]), lines)


def table_of_lists(folder: Path, rows: int) -> Path:
    lines = (f"{sequence}\t{targets}" for sequence, targets in random_rows(rows))
    return _written_once(folder / f"dna-{rows}.tsv", f"{SEQUENCE}\t{LIST_LABEL}", lines)


def _written_once(path: Path, header: str, lines: Iterator[str]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with partial.open("w", encoding="utf-8") as file:
            file.write(header + "\n")
            file.writelines(line + "\n" for line in lines)
        partial.rename(path)
    return path
