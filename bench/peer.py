"""One epoch in PyTorch and Transformers, at their best on a CPU. Prints what it timed as a JSON object."""

import argparse
import csv
import itertools
import json
import time
from pathlib import Path

import peft
import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, RATE, TEXT


def train_one_epoch(
    name: str, table: Path, row_count: int, bf16: bool, checkpointing: bool, lora: int | None
) -> dict[str, object]:
    with table.open(newline="", encoding="utf-8") as file:
        rows = list(itertools.islice(csv.DictReader(file), row_count))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ids = tokenizer([row[TEXT] for row in rows], truncation=True, max_length=MAX_LENGTH)["input_ids"]
    # Batches of like lengths need very little padding.
    order = get_length_grouped_indices([len(row) for row in ids], BATCH_SIZE, mega_batch_mult=50)

    # One logit with binary cross-entropy, as tightfit has it.
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, num_labels=1, problem_type="multi_label_classification", attn_implementation="sdpa", dtype=torch.float32
    ).train()
    model.config.pad_token_id = tokenizer.pad_token_id
    model.config.use_cache = False
    in_blocks = [weight for key, weight in model.named_parameters() if ".layer" in key and weight.ndim == 2]
    if lora:
        # PEFT keeps its adapters in f32 beside frozen weights in bf16.
        adapters = peft.LoraConfig(task_type="SEQ_CLS", r=lora, lora_alpha=2 * lora, target_modules="all-linear")
        model = peft.get_peft_model(model.to(torch.bfloat16 if bf16 else torch.float32), adapters)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if checkpointing:
        model.gradient_checkpointing_enable()
    matrices = [parameter for parameter in trained if parameter.ndim > 1]
    vectors = [parameter for parameter in trained if parameter.ndim == 1]
    groups = [{"params": matrices, "weight_decay": 0.01}, {"params": vectors, "weight_decay": 0.0}]
    optimizer = torch.optim.AdamW(groups, lr=RATE, fused=True)

    step_tokens, step_seconds = [], []
    for start in range(0, len(order), BATCH_SIZE):
        chosen = order[start : start + BATCH_SIZE]
        batch = tokenizer.pad({"input_ids": [ids[i] for i in chosen]}, return_tensors="pt")
        labels = torch.tensor([[float(rows[i][LABEL])] for i in chosen])
        began = time.perf_counter()
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=bf16):
            loss = model(**batch, labels=labels).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        step_seconds.append(time.perf_counter() - began)
        step_tokens.append(sum(len(ids[i]) for i in chosen))

    return {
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
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--rows", type=int, required=True)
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
    bf16 = options.precision == "bf16"
    report = train_one_epoch(options.model, options.train, options.rows, bf16, options.checkpointing, options.lora)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
