"""The time of a whole `predict`, start-up included, beside PyTorch's and ONNX Runtime's."""

import csv
from pathlib import Path

from bench.generated_text import write_table
from bench.measure import Measurement, common_flags, measure, precision
from bench.options import Options
from bench.rounds import aligned, ratios, with_spread
from bench.workloads import MAX_LENGTH, PREDICTION_MODEL, PREDICTION_ROWS, PREDICTION_TABLE, TEXT, first_rows
from tools.plugins import ONNX
from tools.shell import TaskError, announce

# Wide enough for bf16, so it catches only gross faults. The report gives the gaps themselves.
MOST_LOGIT_GAP = 0.05


def compare_prediction(options: Options) -> str:
    table, source = _table(options)
    model = options.out / "predict-model"
    ONNX.provide()
    if not (model / "config.json").exists():
        announce("predict: saving a classifier, and exporting it to ONNX")
        measure("bench.peer_predictor", "save", "--source", PREDICTION_MODEL, "--model", model)
    threads = ["--threads", options.threads] if options.threads else []
    shared = ["--model", model, "--data", table, "--text", TEXT, "--max-length", MAX_LENGTH]
    peer = ["bench.peer_predictor", "predict", *shared, "--precision", precision(options), *threads]
    sides: dict[str, list[object]] = {
        "tightfit": ["tightfit", "predict", *shared, "--output", "logit", "--json", *common_flags(options)],
        "PyTorch": [*peer, "--runtime", "torch"],
        "ONNX Runtime": [*peer, "--runtime", "onnx"],
    }
    runs: dict[str, list[Measurement]] = {side: [] for side in sides}
    files = {side: options.out / f"predictions-{number}.csv" for number, side in enumerate(sides)}
    for number in range(options.rounds):
        for side, (module, *arguments) in sides.items():
            announce(f"predict, round {number + 1}: {side}")
            runs[side].append(measure(str(module), *arguments, "--out", files[side]))

    logits = {side: _last_column(file) for side, file in files.items()}
    gaps = {side: max(abs(a - b) for a, b in zip(logits["tightfit"], logits[side], strict=True)) for side in sides}
    if max(gaps.values()) > MOST_LOGIT_GAP:
        raise TaskError(f"the sides' logits differ from tightfit's by {gaps}.")
    seconds = {side: [run.seconds for run in runs[side]] for side in sides}
    faster_peer = list(map(min, seconds["PyTorch"], seconds["ONNX Runtime"]))
    rows = [["", "seconds", "peak GiB", "largest gap in a logit"]]
    for side in sides:
        peaks = [run.peak_bytes / 2**30 for run in runs[side]]
        rows.append([side, with_spread(seconds[side], ".1f"), with_spread(peaks, ".2f"), f"{gaps[side]:.1e}"])
    rows.append(["times the faster", with_spread(ratios(faster_peer, seconds["tightfit"]), ".2f")])
    return "\n".join([f"predict: {PREDICTION_MODEL}, {len(logits['tightfit']):,} rows of {source}", *aligned(rows)])


def _table(options: Options) -> tuple[Path, str]:
    rows, copy = options.rows or PREDICTION_ROWS, options.out / "predict.csv"
    if (options.data / PREDICTION_TABLE).exists():
        return first_rows(options.data / PREDICTION_TABLE, rows, copy), PREDICTION_TABLE
    write_table(copy, rows)
    return copy, f"generated text (the data folder has no {PREDICTION_TABLE})"


def _last_column(path: Path) -> list[float]:
    with path.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [float(row[-1]) for row in rows]
