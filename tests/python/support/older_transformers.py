"""Run under Transformers 4.57: prints the logits that its pipeline gives for each folder, as JSON."""

import json
import sys

import transformers


def logits_of(folder, rows):
    try:
        pipeline = transformers.pipeline("text-classification", folder, trust_remote_code=True, device="cpu")
        scored = pipeline(rows, top_k=None, function_to_apply="none")
    except Exception as error:
        return repr(error)
    return [[entry["score"] for entry in sorted(row, key=lambda entry: entry["label"])] for row in scored]


if __name__ == "__main__":
    assert transformers.__version__.startswith("4.57.")
    print(json.dumps({folder: logits_of(folder, rows) for folder, rows in json.load(sys.stdin).items()}))
