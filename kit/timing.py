"""Times tightfit and PyTorch on the same generated rows, with random weights in the shapes of well-known models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kit.inputs import DISENTANGLED, Config, comment_lengths, sizes, write_model, write_table, write_tokenizer
from kit.processes import Failure
from kit.trial import Run, Trial, gibibytes

MAX_LENGTH = 192
# The tables use no more of a model's vocabulary than this, as English text uses only part of a multilingual one.
MOST_WORDS = 30_000
SMALL = sizes(hidden=64, heads=4, intermediate=128, layers=1, words=500)
SMALL_MAX_LENGTH = 16


@dataclass(frozen=True)
class Model:
    name: str
    config: Config
    lora: int | None = None

    def sized_for(self, trial: Trial) -> Config:
        return self.config | SMALL if trial.small else self.config


XLM_ROBERTA = {"model_type": "xlm-roberta", "max_position_embeddings": 514, "type_vocab_size": 1}
BASE = Model("xlm-roberta-base", XLM_ROBERTA | sizes(768, 12, 3072, 12, 250_002))
LARGE = Model("xlm-roberta-large", XLM_ROBERTA | sizes(1024, 16, 4096, 24, 250_002))
DEBERTA = Model("deberta-v3-base", DISENTANGLED | sizes(768, 12, 3072, 12, 128_100))
MODERNBERT = Model("ModernBERT-base", {"model_type": "modernbert"} | sizes(768, 12, 1152, 22, 50_368))
DECODER = Model(
    "Qwen2.5-0.5B", {"model_type": "qwen2", "num_key_value_heads": 2} | sizes(896, 14, 4864, 24, 151_936), lora=16
)


@dataclass(frozen=True)
class Speed:
    tokens: int
    tokens_a_second: float
    memory: int  # of the device, or else of the process
    precision: str

    def __str__(self) -> str:
        return f"{self.tokens_a_second:,.0f} tokens/s in {gibibytes(self.memory)}, {self.precision}"


def shared_flags(trial: Trial, model: Model, batch_size: int, steps: int) -> list[object]:
    """Those that both sides take."""
    config = model.sized_for(trial)
    words, rows = min(MOST_WORDS, config["vocab_size"]), batch_size * steps
    return [
        *["--model", write_model(trial.folder / "timed", config), "--random-init"],
        *["--tokenizer", write_tokenizer(trial.folder / "tokenizer", words)],
        *["--train", write_table(trial.folder / "comments.csv", rows, words, comment_lengths), "--rows", rows],
        *["--text", "text", "--label", "y", "--max-length", SMALL_MAX_LENGTH if trial.small else MAX_LENGTH],
        *["--batch-size", batch_size, "--epochs", 1, "--lr", 2e-5],
        *(["--lora", model.lora] if model.lora else []),
    ]


def job_flags(trial: Trial, model: Model, batch_size: int, steps: int) -> list[object]:
    return [
        *shared_flags(trial, model, batch_size, steps),
        "--valid-fraction",
        0,
        "--export",
        "none",
        "--no-checkpoint",
    ]


@dataclass(frozen=True)
class Race:
    """One job, which each side warms up for."""

    trial: Trial
    model: Model
    batch_size: int
    steps: int

    def run(self, *flags: object, variables: Mapping[str, str] | None = None) -> Run:
        return self.trial.train(
            "timed-run", *job_flags(self.trial, self.model, self.batch_size, self.steps), *flags, variables=variables
        )

    def speed_of(self, run: Run) -> Speed:
        timed, config = run.steps[max(1, self.steps // 5) :], run.file("config.json")
        speed = sum(step["tokens"] for step in timed) / sum(step["seconds"] for step in timed)
        memory = run.summary.get("peak_device_bytes", run.peak_bytes)
        return Speed(run.summary["tokens"], speed, memory, config["precision"])

    def beside(self, ours: Speed, flags: Sequence[object]) -> str:
        """Runs PyTorch in the same precision, or in f32 beside int16, and compares."""
        precision = "f32" if ours.precision == "int16" else ours.precision
        shared = shared_flags(self.trial, self.model, self.batch_size, self.steps)
        # Its batches go from long to short, so all must be timed. On a GPU it first meets every shape.
        warm_up = self.steps if "cuda" in flags else 1
        words = [*shared, "--precision", precision, "--warm-up-steps", warm_up, *flags]
        done = self.trial.processes.module("bench.peer", *words)
        result = done.result
        speed = result["timed_tokens"] / result["timed_seconds"]
        peer = Speed(result["tokens"], speed, result["device_bytes"] or done.peak_bytes, precision)
        if peer.tokens != ours.tokens:
            raise Failure(f"tightfit trained on {ours.tokens} tokens, and PyTorch on {peer.tokens}.")
        faster, memory = ours.tokens_a_second / peer.tokens_a_second, ours.memory / peer.memory
        return f"{peer}; tightfit has {faster:.2f} times its speed in {memory:.0%} of its memory"
