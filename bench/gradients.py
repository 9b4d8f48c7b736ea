"""How far a real model's gradients are from f32's, in int16 and in bf16."""

import csv
import itertools
import json
import os
import subprocess
from pathlib import Path
from statistics import median

from bench.options import Options
from bench.rounds import aligned
from bench.speed import speed_table
from bench.workloads import BATCH_SIZE, GRADIENTS, LABEL, MAX_LENGTH, TEXT
from tools.shell import TaskError, announce

LEAST_RATIO = 4
MODEL_FILES = ["*.json", "model.safetensors"]


def compare_gradients(name: str, options: Options) -> tuple[str, bool]:
    """Takes one step's gradients in each precision, with the same head and the same dropout."""
    from huggingface_hub import snapshot_download

    model = Path(snapshot_download(GRADIENTS[name], allow_patterns=MODEL_FILES, ignore_patterns="*/*"))
    table, source = speed_table(options, BATCH_SIZE)
    job = {"model": str(model), "rows": _rows(model, table)}
    files = {}
    for precision in ("f32", "int16", "bf16"):
        announce(f"{name}: gradients in {precision}")
        files[precision] = _gradients(job | {"precision": precision}, options.out / f"gradients-{precision}")
    errors = {precision: _errors(files[precision], files["f32"]) for precision in ("int16", "bf16")}
    for file in files.values():
        file.unlink()

    ratio = median(errors["bf16"]) / median(errors["int16"])
    rows = [["", "median error", "worst"]]
    rows += [[precision, f"{median(own):.1e}", f"{max(own):.1e}"] for precision, own in errors.items()]
    rows.append(["times closer", f"{ratio:.1f}", f"{max(errors['bf16']) / max(errors['int16']):.1f}"])
    heading = f"{name}: {GRADIENTS[name]}, {len(errors['int16'])} matrices, {BATCH_SIZE} rows of {source}"
    return "\n".join([heading, *aligned(rows)]), ratio >= LEAST_RATIO


def _rows(model: Path, table: Path) -> list[dict[str, object]]:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_LENGTH)
    rows: list[dict[str, object]] = []
    with table.open(newline="", encoding="utf-8") as file:
        for row in itertools.islice(csv.DictReader(file), BATCH_SIZE):
            ids, label = tokenizer.encode(row[TEXT]).ids, float(row[LABEL])
            rows.append({"ids": ids, "second_segment": len(ids), "targets": [1 - label, label]})
    return rows


def _gradients(job: object, out: Path) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    (out / "job.json").write_text(json.dumps(job), encoding="utf-8")
    probe = Path(os.environ["TIGHTFIT_ENGINE"]).with_name("tightfit-probe")
    if status := subprocess.run([probe, out / "job.json", out, "--gradients-only"], check=False).returncode:
        raise TaskError(f"{probe.name} ended with status {status}.")
    return out / "gradients.safetensors"


def _errors(rounded: Path, exact: Path) -> list[float]:
    """For each matrix outside the embeddings, the norm of its difference over its own norm."""
    from numpy.linalg import norm
    from safetensors import safe_open

    with safe_open(rounded, "numpy") as got, safe_open(exact, "numpy") as expected:
        names = [name for name in expected.keys() if "embed" not in name]  # noqa: SIM118
        pairs = ((got.get_tensor(name), expected.get_tensor(name)) for name in names)
        return [float(norm(ours - right) / norm(right)) for ours, right in pairs if right.ndim == 2]
