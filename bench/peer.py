"""One epoch in PyTorch and Transformers, at their best. Prints what it timed as a JSON object."""

import argparse
import csv
import itertools
import json
import math
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, RATE, TEXT

# A binary task has one logit with binary cross-entropy, as in tightfit.
PROBLEMS = {"binary": "multi_label_classification", "regression": "regression"}

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}


def settle_device(options: argparse.Namespace) -> None:
    """Turns tightfit's device and precision into PyTorch's."""
    options.device = "cuda" if options.device.startswith("cuda") else "cpu"
    if options.precision == "auto" and options.device == "cuda":
        options.precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "f16"
    options.dtype = DTYPES.get(options.precision, torch.float32)


def autocast(options: argparse.Namespace) -> Any:
    return torch.autocast(options.device, dtype=options.dtype, enabled=options.dtype != torch.float32)


def finished_at(options: argparse.Namespace) -> float:
    if options.device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def auc_on(options: argparse.Namespace, model: Any, tokenizer: Any) -> float:
    from sklearn.metrics import roc_auc_score

    with options.valid.open(newline="", encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: len(row[options.text]))
    model.eval()
    logits = []
    for start in range(0, len(rows), options.batch_size):
        texts = [row[options.text] for row in rows[start : start + options.batch_size]]
        batch = tokenizer(texts, truncation=True, max_length=options.max_length, padding=True, return_tensors="pt")
        with torch.no_grad(), autocast(options):
            logits += model(**batch.to(options.device)).logits[:, 0].tolist()
    return float(roc_auc_score([float(row[options.label[0]]) for row in rows], logits))


def train_one_epoch(options: argparse.Namespace) -> dict[str, object]:
    lora, on_gpu = options.lora, options.device == "cuda"
    with options.train.open(newline="", encoding="utf-8") as file:
        rows = list(itertools.islice(csv.DictReader(file), options.rows))
    config = transformers.AutoConfig.from_pretrained(
        options.model, num_labels=len(options.label), problem_type=PROBLEMS[options.task]
    )
    # The config says what kind a tokenizer is that has only its vocabulary and merges.
    source = options.tokenizer or options.model
    hint = {} if Path(source, "tokenizer_config.json").exists() else {"config": config}
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, **hint)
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
    model.to(options.device).train()
    model.config.pad_token_id = tokenizer.pad_token_id
    model.config.use_cache = False
    in_blocks = {key: weight for key, weight in model.named_parameters() if ".layer" in key and weight.ndim == 2}
    if lora:
        import peft

        # PEFT keeps its adapters in f32 beside frozen weights in 16 bits.
        adapters = peft.LoraConfig(task_type="SEQ_CLS", r=lora, lora_alpha=2 * lora, target_modules="all-linear")
        model = peft.get_peft_model(model.to(options.dtype), adapters)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    for parameter in trained:
        # PEFT leaves the head in 16 bits, and gradients in f16 cannot be unscaled.
        parameter.data = parameter.data.float()
    if options.checkpointing:
        model.gradient_checkpointing_enable()
    matrices = [parameter for parameter in trained if parameter.ndim > 1]
    vectors = [parameter for parameter in trained if parameter.ndim == 1]
    groups = [{"params": matrices, "weight_decay": 0.01}, {"params": vectors, "weight_decay": 0.0}]
    optimizer = torch.optim.AdamW(groups, lr=options.lr, fused=True)
    steps = math.ceil(len(order) / options.batch_size)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimizer, math.ceil(steps / 10), steps + options.warm_up_steps
    )
    scaler = torch.amp.GradScaler(options.device, enabled=options.dtype == torch.float16)

    # Made beforehand, so that a GPU need not be waited for between the steps.
    batches, step_tokens = [], []
    for start in range(0, len(order), options.batch_size):
        chosen = order[start : start + options.batch_size]
        batch = tokenizer.pad({"input_ids": [ids[i] for i in chosen]}, return_tensors="pt")
        batch["labels"] = torch.tensor([[float(rows[i][label]) for label in options.label] for i in chosen])
        batches.append(batch.to(options.device))
        step_tokens.append(sum(len(ids[i]) for i in chosen))

    forward = torch.compile(model, dynamic=True) if options.compile else model
    untimed = options.warm_up_steps or 1
    for number, batch in enumerate(batches[: options.warm_up_steps] + batches):
        with autocast(options):
            loss = forward(**batch).loss
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        scaler.step(optimizer)
        scaler.update()
        schedule.step()
        optimizer.zero_grad()
        if number + 1 == untimed:
            warm_at = finished_at(options)
    timed_seconds = finished_at(options) - warm_at

    return {
        "auc": auc_on(options, model, tokenizer) if options.valid else None,
        "tokens": sum(step_tokens),
        "timed_tokens": sum(step_tokens if options.warm_up_steps else step_tokens[1:]),
        "timed_seconds": timed_seconds,
        "block_parameters": sum(weight.numel() for weight in in_blocks.values()),
        "block_shapes": [list(weight.shape) for key, weight in in_blocks.items() if ".0." in key],
        "device_bytes": torch.cuda.max_memory_reserved() if on_gpu else None,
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
    parser.add_argument("--precision", choices=["auto", *DTYPES], required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--checkpointing", action="store_true")
    parser.add_argument("--lora", type=int)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--warm-up-steps", type=int, default=0, help="take these first, and time the whole epoch")
    options = parser.parse_args()
    settle_device(options)

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(options.seed)
    if options.threads:
        torch.set_num_threads(options.threads)
    print(json.dumps(train_one_epoch(options)))


if __name__ == "__main__":
    main()
