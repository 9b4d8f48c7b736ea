"""Predicts a table in PyTorch, ONNX Runtime or OpenVINO. Each imports only what it needs, since start-up is timed."""

import argparse
import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

# Rows are sorted by length, so a batch pads very little.
BATCH_SIZE = 16
INPUTS = ["input_ids", "attention_mask"]


def save(options: argparse.Namespace) -> None:
    """A stock classifier of two classes, in the form that each side loads fastest."""
    import openvino
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(options.source).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.source)
    tokenizer.save_pretrained(options.model)
    example = tokenizer(["a row", "a longer row, so that the first is padded"], padding=True, return_tensors="pt")
    torch.onnx.export(
        model,
        tuple(example[name] for name in INPUTS),
        options.model / "model.onnx",
        input_names=INPUTS,
        output_names=["logits"],
        dynamic_axes={name: {0: "rows", 1: "tokens"} for name in INPUTS},
        dynamo=False,
    )
    quantize_dynamic(options.model / "model.onnx", options.model / "onnx-int8.onnx")
    # Its defaults have one scale for a whole weight, and can saturate without VNNI. These settings are more exact.
    quantize_dynamic(
        options.model / "model.onnx", options.model / "onnx-int8-by-channel.onnx", per_channel=True, reduce_range=True
    )
    openvino.save_model(
        openvino.Core().read_model(options.model / "model.onnx"), options.model / "model.xml", compress_to_fp16=False
    )
    # Last, since its config marks the folder as whole.
    model.save_pretrained(options.model)


def in_torch(options: argparse.Namespace) -> Callable[[dict[str, Any]], Any]:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    if options.threads:
        torch.set_num_threads(options.threads)
    dtype = torch.bfloat16 if options.precision == "bf16" else torch.float32
    model = transformers.AutoModelForSequenceClassification.from_pretrained(options.model, dtype=dtype).eval()

    def logits(batch: dict[str, Any]) -> Any:
        with torch.inference_mode():
            return model(**{name: torch.from_numpy(array) for name, array in batch.items()}).logits.float().numpy()

    return logits


def in_onnx(options: argparse.Namespace) -> Callable[[dict[str, Any]], Any]:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = options.threads or 0
    file = options.model / ("model.onnx" if options.runtime == "onnx" else f"{options.runtime}.onnx")
    session = onnxruntime.InferenceSession(file, settings, providers=["CPUExecutionProvider"])
    return lambda batch: session.run(["logits"], batch)[0]


def in_openvino(options: argparse.Namespace) -> Callable[[dict[str, Any]], Any]:
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": options.precision, "INFERENCE_NUM_THREADS": options.threads or 0}
    model = openvino.Core().compile_model(options.model / "model.xml", "CPU", settings)
    return lambda batch: model(batch)[0]


RUNTIMES = {
    "torch": in_torch,
    "onnx": in_onnx,
    "onnx-int8": in_onnx,
    "onnx-int8-by-channel": in_onnx,
    "openvino": in_openvino,
}


def predict(options: argparse.Namespace) -> None:
    logits_of = RUNTIMES[options.runtime](options)
    tokenizer = tokenizers.Tokenizer.from_file(str(options.model / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(options.max_length)
    with options.data.open(newline="", encoding="utf-8") as file:
        rows = [row.ids for row in tokenizer.encode_batch([row[options.text] for row in csv.DictReader(file)])]
    pad = json.loads((options.model / "config.json").read_text(encoding="utf-8"))["pad_token_id"]
    order = np.argsort([-len(row) for row in rows])
    logits = np.zeros((len(rows), 2))
    for start in range(0, len(rows), BATCH_SIZE):
        chosen = order[start : start + BATCH_SIZE]
        longest = len(rows[chosen[0]])
        ids = np.array([rows[i] + [pad] * (longest - len(rows[i])) for i in chosen])
        logits[chosen] = logits_of({"input_ids": ids, "attention_mask": (ids != pad).astype(np.int64)})
    np.savetxt(options.out, 1 / (1 + np.exp(logits[:, 0] - logits[:, 1])), header="probability", comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["save", "predict"])
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--source")
    parser.add_argument("--runtime", choices=RUNTIMES)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--text")
    parser.add_argument("--max-length", type=int)
    parser.add_argument("--precision", choices=["f32", "bf16"])
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    (save if options.job == "save" else predict)(options)
    print("{}")


if __name__ == "__main__":
    main()
