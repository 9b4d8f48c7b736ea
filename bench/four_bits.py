"""LoRA on 4-bit weights: its speed beside resident 16-bit ones, and a 7B model in a small budget."""

import json

from bench.measure import Measurement, read_log, train
from bench.options import Options
from bench.speed import speed_table
from bench.workloads import BATCH_SIZE, LABEL, MAX_LENGTH, SPEED, TEXT
from tools.shell import announce

LEAST_SPEED = 0.85
MEMORY_OF_7B = "4.5GiB"
STEPS = 3


def _run(options: Options, shape: str, name: str, *flags: object) -> tuple[Measurement, float, str]:
    """Returns the run, its tokens a second, and its schedule."""
    rows = options.rows or STEPS * BATCH_SIZE
    table, _ = speed_table(options, rows)
    # Any tokenizer will do whose ids the model has.
    model = ["--model", options.in_data(f"configs/{shape}"), "--random-init", "--tokenizer", SPEED["minilm"].model]
    data = ["--train", table, "--rows", rows, "--text", TEXT, "--label", LABEL, "--valid-fraction", 0]
    steps = ["--max-length", MAX_LENGTH, "--batch-size", BATCH_SIZE, "--epochs", 1, "--lr", 1e-4, "--warmup", 0]
    announce(f"{shape}, {name}")
    out = options.out / f"{shape}-{name}"
    run = train(options, out, *model, *data, *steps, "--lora", 16, "--export", "none", "--no-checkpoint", *flags)
    timed = [step for step in read_log(out) if "tokens" in step]
    speed = sum(step["tokens"] for step in timed) / sum(step["seconds"] for step in timed)
    return run, speed, json.loads((out / "plan.json").read_bytes())["schedule"]


def _line(name: str, run: Measurement, speed: float, schedule: str) -> str:
    peak = f"peak {run.peak_bytes / 2**30:.2f} GiB, {run.peak_bytes / run.report['planned_host_bytes']:.1%} of the plan"
    return f"{name}: {speed:.1f} tokens/s; {peak}; {schedule}"


def compare_four_bits(options: Options) -> tuple[str, bool]:
    """Returns the report's lines, and whether the runs met their targets."""
    wide = _run(options, "open-llama-3b", "16-bits")
    narrow = _run(options, "open-llama-3b", "nf4", "--quantize", "nf4")
    large = _run(options, "llama-7b", "nf4", "--quantize", "nf4", "--memory", MEMORY_OF_7B)
    share = narrow[1] / wide[1]
    lines = [_line("3B, 16 bits", *wide), _line("3B, NF4", *narrow), _line(f"7B, NF4, in {MEMORY_OF_7B}", *large)]
    keep_to_plan = all(
        run.peak_bytes <= run.report["planned_host_bytes"] and "from their files" not in schedule
        for run, _, schedule in (wide, narrow, large)
    )
    lines.append(f"NF4 has {share:.0%} of the speed of 16 bits, of at least {LEAST_SPEED:.0%}")
    return "\n".join(lines), keep_to_plan and share >= LEAST_SPEED
