"""A stand-in for the Jigsaw table, with rows of like lengths."""

import csv
import random
from pathlib import Path

from bench.workloads import LABEL, TEXT

# Each is one token for every model measured.
WORDS = (
    "the of and to in is you that it for was on are as with they at be this have from or one had by but not what all"
)


def write_table(path: Path, rows: int) -> None:
    generator = random.Random(0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([TEXT, LABEL])
        for row in range(rows):
            # Cut at 192 tokens, these average about 67, as the real comments do.
            length = 1 + int(generator.lognormvariate(3.85, 1.0))
            writer.writerow([" ".join(generator.choices(WORDS.split(), k=length)), row % 2])
