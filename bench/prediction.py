"""The time and the error of a whole `predict`, start-up included, beside PyTorch, ONNX Runtime and OpenVINO."""

import csv
from pathlib import Path
from statistics import mean

from bench.generated_text import write_table
from bench.measure import Measurement, common_flags, measure, peers_precision
from bench.options import Options
from bench.rounds import aligned, ratios, with_spread
from bench.workloads import MAX_LENGTH, PREDICTION, TEXT, PredictionWorkload, first_rows
from tools.plugins import ONNX, OPENVINO
from tools.shell import TaskError, announce

# It is in f32 on every processor.
STANDARD = "ONNX Runtime"
# Wide enough for bf16 and our int8, so it catches only gross faults. The report gives the gaps themselves.
MOST_MEAN_GAP = 0.02
# Of any one row, for a side in f32 or int16.
MOST_FINE_GAP = 0.0125


def compare_prediction(name: str, options: Options) -> str:
    workload = PREDICTION[name]
    table, source = _table(workload, options)
    model = options.out / f"predict-{name}"
    ONNX.provide()
    OPENVINO.provide()
    if not (model / "config.json").exists():
        announce(f"{name}: saving the classifier in each runtime's format")
        measure("bench.peer_predictor", "save", "--source", workload.model, "--model", model)
    sides = _sides(["--model", model, "--data", table, "--text", TEXT, "--max-length", MAX_LENGTH], options)
    runs: dict[str, list[Measurement]] = {side: [] for side in sides}
    files = {side: options.out / f"predictions-{number}.csv" for number, side in enumerate(sides)}
    for number in range(options.rounds):
        for side, (module, *arguments) in sides.items():
            announce(f"{name}, round {number + 1}: {side}")
            runs[side].append(measure(str(module), *arguments, "--out", files[side]))

    standard = _last_column(files[STANDARD])
    gaps = {side: [abs(a - b) for a, b in zip(standard, _last_column(files[side]), strict=True)] for side in sides}
    if wrong := [side for side in sides if _is_wrong(side, gaps[side], options)]:
        raise TaskError(f"the probabilities of {' and '.join(wrong)} differ from those of {STANDARD}.")
    return "\n".join([f"{name}: {workload.model}, {len(standard):,} rows of {source}", *_figures(runs, gaps)])


def _is_wrong(side: str, gaps: list[float], options: Options) -> bool:
    if side.startswith(STANDARD):
        return False
    is_fine = "int8" not in side and peers_precision(options) == "f32"
    return mean(gaps) > MOST_MEAN_GAP or (is_fine and max(gaps) > MOST_FINE_GAP)


def _sides(flags: list[object], options: Options) -> dict[str, list[object]]:
    threads = ["--threads", options.threads] if options.threads else []
    ours = ["tightfit", "predict", *flags, "--json"]
    peer = ["bench.peer_predictor", "predict", *flags, "--precision", peers_precision(options), *threads, "--runtime"]
    return {
        "PyTorch": [*peer, "torch"],
        "OpenVINO": [*peer, "openvino"],
        STANDARD: [*peer, "onnx"],
        "tightfit": [*ours, *common_flags(options)],
        f"{STANDARD}, int8": [*peer, "onnx-int8"],
        f"{STANDARD}, int8 by channel": [*peer, "onnx-int8-by-channel"],
        "tightfit, int8": [*ours, *common_flags(options, "int8")],
    }


def _figures(runs: dict[str, list[Measurement]], gaps: dict[str, list[float]]) -> list[str]:
    seconds = {side: [run.seconds for run in own] for side, own in runs.items()}
    rows = [["", "seconds", "tightfit's speed over it", "peak GiB", "mean gap in a probability", "largest"]]
    for side, own in runs.items():
        ours = seconds["tightfit, int8" if "int8" in side else "tightfit"]
        ratio = "" if side.startswith("tightfit") else with_spread(ratios(seconds[side], ours), ".2f")
        peak = with_spread([run.peak_bytes / 2**30 for run in own], ".2f")
        rows.append(
            [side, with_spread(seconds[side], ".1f"), ratio, peak, f"{mean(gaps[side]):.1e}", f"{max(gaps[side]):.1e}"]
        )
    return [*aligned(rows), f"  Gaps are from {STANDARD} in f32. A side in int8 is compared with tightfit in int8."]


def _table(workload: PredictionWorkload, options: Options) -> tuple[Path, str]:
    rows, copy = options.rows or workload.rows, options.out / "predict.csv"
    if (options.data / workload.table).exists():
        return first_rows(options.data / workload.table, rows, copy), workload.table
    write_table(copy, rows)
    return copy, f"generated text (the data folder has no {workload.table})"


def _last_column(path: Path) -> list[float]:
    with path.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [float(row[-1]) for row in rows]
