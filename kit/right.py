"""Whether a device learns what the CPU learns, on tiny models."""

import csv
import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kit.inputs import DISENTANGLED, Config, sizes, write_model, write_table, write_tokenizer
from kit.processes import Failure
from kit.timing import BASE, job_flags
from kit.trial import Check, Part, Run, Trial, gibibytes

WORDS = 200
TINY = sizes(hidden=64, heads=4, intermediate=96, layers=2, words=WORDS) | {
    "initializer_range": 0.1,
    "max_position_embeddings": 1200,
}
DECODER = TINY | {"num_key_value_heads": 2, "head_dim": 16}
FAMILIES = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], TINY),
    "mpnet": TINY,
    "electra": TINY | {"embedding_size": 32},
    "distilbert": {
        "dim": 64,
        "n_heads": 4,
        "hidden_dim": 96,
        "n_layers": 2,
        "vocab_size": WORDS,
        "initializer_range": 0.1,
    },
    "deberta-v2": TINY | DISENTANGLED | {"position_buckets": 12, "max_relative_positions": 40},
    "modernbert": TINY | {"local_attention": 10, "global_attn_every_n_layers": 2},
    "esm": TINY | {"mask_token_id": 4, "token_dropout": True, "position_embedding_type": "rotary"},
    **dict.fromkeys(["llama", "qwen2", "qwen3"], DECODER),
    "mistral": DECODER | {"sliding_window": 12},
    "gemma2": DECODER | {"sliding_window": 12, "attn_logit_softcapping": 0.5, "query_pre_attn_scalar": 16},
    "gemma3_text": DECODER | {"sliding_window": 12, "sliding_window_pattern": 2, "query_pre_attn_scalar": 16},
    "phi3": DECODER | {"partial_rotary_factor": 0.75},
    "gpt2": TINY,
}

STEPS = 8
# At the usual epsilon, Adam would take a whole step on a gradient that is only rounding.
OPTIMISATION = ["--max-steps", STEPS, "--batch-size", 8, "--eps", 1e-4, "--warmup", 0, "--valid-fraction", 0]
RATE = 2e-3
# The most that an error may be of what the steps have changed. A device that made no update would have 1.
BOUNDS = {"f32": 0.002, "f16": 0.02, "bf16": 0.1}
# A plan leaves the rest of the pool for what the allocator wastes.
POOL_SHARE = 0.95


@dataclass(frozen=True)
class Job:
    family: str
    flags: Sequence[object] = ()
    device_flags: Sequence[object] = ()
    longest: int = 60  # words in a row; one row in eight is that long
    pretrains: bool = False

    def run(self, trial: Trial, name: str, *flags: object, rate: float = RATE, **variables: str) -> Run:
        config: Config = FAMILIES[self.family] | {"model_type": self.family}
        model = ["--model", write_model(trial.folder / "tiny", config), "--random-init"]
        model += ["--tokenizer", write_tokenizer(trial.folder / "tiny-tokenizer", WORDS)]
        data = ["--train", self.table(trial, 0), "--text", "text", "--max-length", self.longest + 2]
        data += [] if self.pretrains else ["--label", "score", "--test", self.table(trial, 1)]
        words = [*model, *data, *OPTIMISATION, "--lr", rate, *self.flags, *flags]
        return trial.train(name, *words, command="pretrain" if self.pretrains else "train", variables=variables)

    def table(self, trial: Trial, seed: int) -> Path:
        path = trial.folder / f"tiny-{seed}.csv"
        return write_table(
            path, 32, WORDS, lambda draw: self.longest if draw.random() < 1 / 8 else draw.randint(2, 40), seed
        )

    def on_cpu(self, trial: Trial) -> tuple[Run, Run]:
        """The run to compare with, and the same run with no updates."""
        flags = ["--device", "cpu", "--precision", "f32", "--threads", 1]
        return self.run(trial, "cpu", *flags), self.run(trial, "still", *flags, rate=0)


def predictions_in(table: Path) -> list[float]:
    with table.open(newline="") as file:
        return [float(row["score"]) for row in csv.DictReader(file)]


def figures_of(run: Run) -> dict[str, list[float]]:
    figures = {
        "losses": [step["loss"] for step in run.steps],
        "gradient norms": [step["grad_norm"] for step in run.steps],
    }
    table = run.folder / "test_predictions.csv"
    return figures | ({"predictions": predictions_in(table)} if table.exists() else {})


def judge(got: dict[str, list[float]], expected: Run, still: Run, precision: str) -> str:
    wanted, start = figures_of(expected), figures_of(still)
    errors = {key: math.dist(got[key], wanted[key]) / math.dist(start[key], wanted[key]) for key in got}
    text = ", ".join(f"{key} {error:.1e}" for key, error in errors.items()) + f" (at most {BOUNDS[precision]})"
    if not all(error <= BOUNDS[precision] for error in errors.values()):
        raise Failure(text)
    return text


def learns(trial: Trial, job: Job, precision: str) -> str:
    got = job.run(trial, "device", "--device", trial.device.name, "--precision", precision, *job.device_flags)
    return judge(figures_of(got), *job.on_cpu(trial), precision)


def predicts(trial: Trial, precision: str) -> str:
    job, out = Job("xlm-roberta"), trial.folder / "predictions.csv"
    expected, still = job.on_cpu(trial)
    flags = ["--model", expected.folder, "--data", job.table(trial, 1), "--out", out, "--overwrite"]
    trial.processes.module("tightfit", "predict", *flags, "--device", trial.device.name, "--precision", precision)
    return judge({"predictions": predictions_in(out)}, expected, still, precision)


def resumes(trial: Trial, precision: str) -> str:
    job, flags = Job("bert"), ["--device", trial.device.name, "--precision", precision]
    shutil.rmtree(trial.folder / "resumed", ignore_errors=True)
    if job.run(trial, "resumed", *flags, "--max-time", "0.01s").summary["finished"]:
        raise Failure("--max-time did not stop the run.")
    return judge(figures_of(job.run(trial, "resumed", *flags, "--resume")), *job.on_cpu(trial), precision)


def loads_cached_programs(trial: Trial) -> str:
    job, flags = Job("bert"), ["--device", trial.device.name, "--precision", "f32"]
    job.run(trial, "device", *flags)
    again = job.run(trial, "device", *flags)
    if count := again.summary["compilations"]:
        raise Failure(f"the second run compiled {count} programs.")
    return judge(figures_of(again), *job.on_cpu(trial), "f32")


def keeps_its_plan(trial: Trial, share: float | None) -> str:
    """With a `share`, the budget is that much of what the fastest plan takes."""
    flags = [*job_flags(trial, BASE, batch_size=64, steps=4), "--device", trial.device.name]
    if share:
        fastest = trial.processes.module("tightfit", "plan", *flags, "--json").result["device_bytes"]
        flags += ["--device-memory", f"{int(share * fastest / 1024)}KiB"]
    # The compiler tries out kernels in the same pool, so the peak is that of a run which compiles nothing.
    trial.train("memory", *flags)
    run = trial.train("memory", *flags)
    plan, peak = run.file("plan.json"), run.summary.get("peak_device_bytes")
    used = "the plugin gives no peak" if peak is None else f"used {peak / plan['device_bytes']:.1%} of that"
    text = f"planned {gibibytes(plan['device_bytes'])} on the device, {used}; "
    text += f"planned {gibibytes(plan['host_bytes'])} on the host, used {gibibytes(run.peak_bytes)}; {plan['schedule']}"
    if (peak or 0) > plan["device_bytes"] / POOL_SHARE or run.peak_bytes > plan["host_bytes"]:
        raise Failure(text)
    return text


def _in_both_precisions(trial: Trial, jobs: dict[str, Job]) -> Iterator[Check]:
    for precision in (trial.device.sixteen_bits[0], "f32"):
        for name, job in jobs.items():
            yield f"{name}, {precision}", partial(learns, trial, job, precision)


def _families(trial: Trial, names: Sequence[str]) -> Iterator[Check]:
    return _in_both_precisions(trial, {name: Job(name) for name in names})


def _methods(trial: Trial) -> Iterator[Check]:
    lora = ["--lora", 4, "--export", "none"]
    jobs = {
        "LoRA": Job("llama", lora),
        "LoRA with dropout, on 4 bits": Job("llama", [*lora, "--lora-dropout", 0.1, "--quantize", "nf4"]),
        "pre-training": Job("bert", pretrains=True),
        "LAMB": Job("bert", ["--optimizer", "lamb"]),
    }
    return _in_both_precisions(trial, jobs)


def _long_rows(trial: Trial) -> Iterator[Check]:
    for precision in [*trial.device.sixteen_bits[::-1], "f32"]:
        for family in ("bert", "llama"):
            yield f"{family}, 1,100 tokens, {precision}", partial(learns, trial, Job(family, longest=1100), precision)


def _runs(trial: Trial) -> Iterator[Check]:
    if trial.device.kind != "cpu":
        yield "the compile cache", partial(loads_cached_programs, trial)
    for precision in ["f32", *trial.device.sixteen_bits]:
        yield f"predict, {precision}", partial(predicts, trial, precision)
        yield f"resuming, {precision}", partial(resumes, trial, precision)
    for layout in ["sharded-optimizer", "fully-sharded"] if trial.device.count > 1 else []:
        yield layout, partial(learns, trial, Job("bert", device_flags=["--layout", layout]), "f32")


def _memory(trial: Trial) -> Iterator[Check]:
    yield "the default budget", partial(keeps_its_plan, trial, None)
    yield "a tight budget", partial(keeps_its_plan, trial, 0.8)


PARTS: dict[str, Part] = {
    "right-berts": partial(_families, names=["bert", "roberta", "xlm-roberta", "camembert", "distilbert", "electra"]),
    "right-encoders": partial(_families, names=["deberta-v2", "modernbert", "esm", "mpnet"]),
    "right-decoders": partial(
        _families, names=["llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "gpt2"]
    ),
    "right-methods": _methods,
    "right-long": _long_rows,
    "right-runs": _runs,
    "right-memory": _memory,
}
