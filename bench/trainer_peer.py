"""Tagging and multiple choice with Transformers' Trainer. Prints its score and its speed as a JSON object."""

import argparse
import contextlib
import csv
import json
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from seqeval.metrics import f1_score

Example = dict[str, Any]
IGNORED = -100


def read_rows(path: Path) -> list[Example]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.split("\n") if line]
    if path.suffix == ".csv":
        return list(csv.DictReader(text.splitlines(keepends=True)))
    sentences = [[line.split("\t") for line in block.split("\n")] for block in re.split(r"\n\s*\n", text.strip())]
    return [{"words": [line[0] for line in lines], "tags": [line[-1] for line in lines]} for lines in sentences]


def tagged(row: Example, tokenizer: Any, options: argparse.Namespace) -> tuple[Example, list[str | None]]:
    """A word's first token has its tag. With spans, every token has one."""
    if "words" in row:
        encoding = tokenizer(row["words"], is_split_into_words=True, truncation=True)
        words = encoding.word_ids()
        pairs = zip(words, [None, *words], strict=False)
        return dict(encoding), [None if word in (None, before) else row["tags"][word] for word, before in pairs]
    encoding = tokenizer(row[options.text], return_offsets_mapping=True, truncation=True)
    offsets = encoding.pop("offset_mapping")
    tags: list[str | None] = ["O" if start < end else None for start, end in offsets]
    for first, last, kind in row[options.label]:
        inside = [token for token, (start, end) in enumerate(offsets) if start < last and end > first]
        for token in inside:
            tags[token] = ("B-" if token == inside[0] else "I-") + kind
    return dict(encoding), tags


def tagging(options: argparse.Namespace, tokenizer: Any, tables: list[list[Example]]) -> dict[str, Any]:
    encoded = [[tagged(row, tokenizer, options) for row in table] for table in tables]
    names = sorted({tag for table in encoded for _, tags in table for tag in tags if tag})
    train, valid = (
        [inputs | {"labels": [names.index(tag) if tag else IGNORED for tag in tags]} for inputs, tags in table]
        for table in encoded
    )

    def score(result: Any) -> dict[str, float]:
        rows = list(zip(result.label_ids, result.predictions.argmax(-1), strict=True))
        actual = [[names[tag] for tag in labels[labels != IGNORED]] for labels, _ in rows]
        predicted = [[names[tag] for tag in found[labels != IGNORED]] for labels, found in rows]
        return {"score": f1_score(actual, predicted)}

    return {
        "model": transformers.AutoModelForTokenClassification.from_pretrained(options.model, num_labels=len(names)),
        "train_dataset": train,
        "eval_dataset": valid,
        "data_collator": transformers.DataCollatorForTokenClassification(tokenizer),
        "compute_metrics": score,
    }


def choosing(options: argparse.Namespace, tokenizer: Any, tables: list[list[Example]]) -> dict[str, Any]:
    def example(row: Example) -> Example:
        choices = [row[name] for name in options.choices]
        encoding = tokenizer([row[options.text]] * len(choices), choices, truncation=True)
        return dict(encoding) | {"label": options.choices.index(row[options.label])}

    return {
        "model": transformers.AutoModelForMultipleChoice.from_pretrained(options.model),
        "train_dataset": list(map(example, tables[0])),
        "eval_dataset": list(map(example, tables[1])),
        "data_collator": transformers.DataCollatorForMultipleChoice(tokenizer),
        "compute_metrics": lambda result: {"score": np.mean(result.predictions.argmax(-1) == result.label_ids)},
    }


def train_and_score(options: argparse.Namespace, folder: str) -> dict[str, object]:
    transformers.set_seed(options.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    tables = [read_rows(options.train)[: options.rows], read_rows(options.valid)]
    parts = (choosing if options.choices else tagging)(options, tokenizer, tables)
    arguments = transformers.TrainingArguments(
        folder,
        num_train_epochs=options.epochs,
        learning_rate=options.lr,
        per_device_train_batch_size=options.batch_size,
        warmup_steps=0.1,
        weight_decay=0.01,
        # Batches of like lengths need very little padding. With choices, Trainer would measure their count.
        train_sampling_strategy="random" if options.choices else "group_by_length",
        bf16=options.precision == "bf16",
        use_cpu=True,
        seed=options.seed,
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(args=arguments, **parts)
    started = time.perf_counter()
    trainer.train()
    seconds = time.perf_counter() - started
    ids = [row["input_ids"] for row in parts["train_dataset"]]
    tokens = sum(sum(map(len, row)) if options.choices else len(row) for row in ids)
    return {
        "score": float(trainer.evaluate()["eval_score"]),
        "tokens": options.epochs * tokens,
        "train_seconds": seconds,
        "name": f"PyTorch {torch.__version__}, Transformers {transformers.__version__}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--valid", type=Path, required=True)
    parser.add_argument("--text")
    parser.add_argument("--label")
    parser.add_argument("--choices", nargs="+")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--keep", choices=["last"])
    parser.add_argument("--device", choices=["cpu"])
    parser.add_argument("--precision", choices=["f32", "bf16"], required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if options.threads:
        torch.set_num_threads(options.threads)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        report = train_and_score(options, folder)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
