"""One epoch in PyTorch and Transformers, at their best on a CPU. Prints what it timed as a JSON object."""

import argparse
import csv
import itertools
import json
import math
import time
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, RATE, TEXT

# A binary task has one logit with binary cross-entropy, as in tightfit.
PROBLEMS = {"binary": "multi_label_classification", "regression": "regression"}


def auc_on(options: argparse.Namespace, model: Any, tokenizer: Any) -> float:
    from sklearn.metrics import roc_auc_score

    with options.valid.open(newline="", encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: len(row[options.text]))
    model.eval()
    logits = []
    for start in range(0, len(rows), options.batch_size):
        texts = [row[options.text] for row in rows[start : start + options.batch_size]]
        batch = tokenizer(texts, truncation=True, max_length=options.max_length, padding=True, return_tensors="pt")
        with torch.no_grad(), torch.autocast("cpu", dtype=torch.bfloat16, enabled=options.precision == "bf16"):
            logits += model(**batch).logits[:, 0].tolist()
    return float(roc_auc_score([float(row[options.label[0]]) for row in rows], logits))


def train_one_epoch(options: argparse.Namespace) -> dict[str, object]:
    bf16, lora = options.precision == "bf16", options.lora
    with options.train.open(newline="", encoding="utf-8") as file:
        rows = list(itertools.islice(csv.DictReader(file), options.rows))
    config = transformers.AutoConfig.from_pretrained(
        options.model, num_labels=len(options.label), problem_type=PROBLEMS[options.task]
    )
    # The config says what kind a tokenizer is that has only its vocabulary and merges.
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.tokenizer or options.model, config=config)
    ids = tokenizer([row[options.text] for row in rows], truncation=True, max_length=options.max_length)["input_ids"]
    # Batches of like lengths need very little padding.
    order = get_length_grouped_indices([len(row) for row in ids], options.batch_size, mega_batch_mult=50)

    classifier = transformers.AutoModelForSequenceClassification
    # Left to itself it takes SDPA, which DeBERTa lacks.
    settings = {"config": config, "dtype": torch.float32}
    model = (
        classifier.from_config(**settings)
        if options.random_init
        else classifier.from_pretrained(options.model, **settings)
    )
    model.train()
    model.config.pad_token_id = tokenizer.pad_token_id
    model.config.use_cache = False
    in_blocks = [weight for key, weight in model.named_parameters() if ".layer" in key and weight.ndim == 2]
    if lora:
        # PEFT keeps its adapters in f32 beside frozen weights in bf16.
        adapters = peft.LoraConfig(task_type="SEQ_CLS", r=lora, lora_alpha=2 * lora, target_modules="all-linear")
        model = peft.get_peft_model(model.to(torch.bfloat16 if bf16 else torch.float32), adapters)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if options.checkpointing:
        model.gradient_checkpointing_enable()
    matrices = [parameter for parameter in trained if parameter.ndim > 1]
    vectors = [parameter for parameter in trained if parameter.ndim == 1]
    groups = [{"params": matrices, "weight_decay": 0.01}, {"params": vectors, "weight_decay": 0.0}]
    optimizer = torch.optim.AdamW(groups, lr=options.lr, fused=True)
    steps = math.ceil(len(order) / options.batch_size)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, math.ceil(steps / 10), steps)

    step_tokens, step_seconds = [], []
    for start in range(0, len(order), options.batch_size):
        chosen = order[start : start + options.batch_size]
        batch = tokenizer.pad({"input_ids": [ids[i] for i in chosen]}, return_tensors="pt")
        labels = torch.tensor([[float(rows[i][label]) for label in options.label] for i in chosen])
        began = time.perf_counter()
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=bf16):
            loss = model(**batch, labels=labels).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        step_seconds.append(time.perf_counter() - began)
        step_tokens.append(sum(len(ids[i]) for i in chosen))

    return {
        "auc": auc_on(options, model, tokenizer) if options.valid else None,
        "tokens": sum(step_tokens),
        "timed_tokens": sum(step_tokens[1:]),
        "timed_seconds": sum(step_seconds[1:]),
        "block_parameters": sum(weight.numel() for weight in in_blocks),
        "name": f"PyTorch {torch.__version__}, Transformers {transformers.__version__}",
        "threads": torch.get_num_threads(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--tokenizer")
    parser.add_argument("--random-init", action="store_true")
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--valid", type=Path)
    parser.add_argument("--epochs", type=int, choices=[1])
    parser.add_argument("--batch-size", type=int, default=BATCH_SIZE)
    parser.add_argument("--lr", type=float, default=RATE)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--text", default=TEXT)
    parser.add_argument("--label", nargs="+", default=[LABEL])
    parser.add_argument("--task", choices=list(PROBLEMS), default="binary")
    parser.add_argument("--max-length", type=int, default=MAX_LENGTH)
    parser.add_argument("--precision", choices=["f32", "bf16"], required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--checkpointing", action="store_true")
    parser.add_argument("--lora", type=int)
    options = parser.parse_args()

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(options.seed)
    if options.threads:
        torch.set_num_threads(options.threads)
    print(json.dumps(train_one_epoch(options)))


if __name__ == "__main__":
    main()
