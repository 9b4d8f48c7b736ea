"""Times Hugging Face `tokenizers` on a table of DNA, and compares its ids with ours. Prints a JSON object."""

import argparse
import csv
import itertools
import json
import os
import time
from pathlib import Path

import tokenizers

from bench.workloads import SEQUENCE

# Enough to keep every core busy, and few enough that their encodings stay small.
BATCH_ROWS = 4096


def compare(folder: Path, table: Path, our_ids: Path) -> dict[str, object]:
    tokenizer = tokenizers.ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
    end, start = ((token, tokenizer.token_to_id(token)) for token in ("</s>", "<s>"))
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(end, start)
    seconds, different_rows = 0.0, 0
    with table.open(newline="", encoding="utf-8") as rows, our_ids.open(encoding="utf-8") as lines:
        texts = (row[SEQUENCE] for row in csv.DictReader(rows, delimiter="\t"))
        ours = (json.loads(line)["input_ids"] for line in lines)
        while batch := list(itertools.islice(texts, BATCH_ROWS)):
            began = time.perf_counter()
            encodings = tokenizer.encode_batch(batch)
            seconds += time.perf_counter() - began
            different_rows += sum(encoding.ids != next(ours, None) for encoding in encodings)
        different_rows += sum(1 for _ in ours)
    return {"seconds": seconds, "different_rows": different_rows, "name": f"tokenizers {tokenizers.__version__}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--ids", type=Path, required=True)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    if options.threads:
        os.environ["RAYON_NUM_THREADS"] = str(options.threads)
    print(json.dumps(compare(options.tokenizer, options.data, options.ids)))


if __name__ == "__main__":
    main()
