"""How far a real model's gradients are from f32's, in int16 and in bf16."""

import csv
import itertools
import json
import os
import subprocess
from pathlib import Path
from statistics import median

from bench.options import Options
from bench.rounds import aligned, ratios, with_spread
from bench.speed import speed_table
from bench.workloads import BATCH_SIZE, GRADIENTS, LABEL, MAX_LENGTH, TEXT
from tools.shell import TaskError, announce

ROUNDED = ("int16", "bf16")
LEAST_RATIO = 4
MODEL_FILES = ["*.json", "model.safetensors"]


def compare_gradients(name: str, options: Options) -> tuple[str, bool]:
    """Each round takes the next batch, since a model can be far more sensitive on one than on another."""
    from huggingface_hub import snapshot_download

    model = Path(snapshot_download(GRADIENTS[name], allow_patterns=MODEL_FILES, ignore_patterns="*/*"))
    table, source = speed_table(options, options.rounds * BATCH_SIZE)
    rounds = []
    for number in range(options.rounds):
        announce(f"{name}, batch {number + 1}")
        rounds.append(_errors_of_a_batch({"model": str(model), "rows": _rows(model, table, number)}, options.out))

    medians = {precision: [median(errors[precision]) for errors in rounds] for precision in ROUNDED}
    rows = [["", "error of the median matrix", "of the worst"]]
    for precision in ROUNDED:
        worst = [max(errors[precision]) for errors in rounds]
        rows.append([precision, with_spread(medians[precision], ".1e"), with_spread(worst, ".1e")])
    closer = ratios(medians["bf16"], medians["int16"])
    rows.append(["times closer", with_spread(closer, ".1f")])
    heading = f"{name}: {GRADIENTS[name]}, batches of {BATCH_SIZE} rows of {source}"
    return "\n".join([heading, *aligned(rows)]), median(closer) >= LEAST_RATIO


def _errors_of_a_batch(job: dict[str, object], out: Path) -> dict[str, list[float]]:
    """Every precision has the same head and the same dropout."""
    files = {one: _gradients(job | {"precision": one}, out / f"gradients-{one}") for one in ("f32", *ROUNDED)}
    errors = {precision: _errors(files[precision], files["f32"]) for precision in ROUNDED}
    for file in files.values():
        file.unlink()
    return errors


def _rows(model: Path, table: Path, batch: int) -> list[dict[str, object]]:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_LENGTH)
    rows: list[dict[str, object]] = []
    with table.open(newline="", encoding="utf-8") as file:
        for row in itertools.islice(csv.DictReader(file), batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE):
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
