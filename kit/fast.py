"""Tokens a second and memory on one device, beside PyTorch at its best."""

import importlib.util
from collections.abc import Iterator, Sequence
from functools import partial

from kit.processes import Failure, OutOfTime
from kit.timing import BASE, DEBERTA, DECODER, LARGE, MAX_LENGTH, MODERNBERT, Model, Race, Speed
from kit.trial import Check, Trial, gibibytes

MOST_BATCH_SIZE = 1024
# About what PyTorch saves in 16 bits for each token and layer, by the width. The attention of DeBERTa saves more.
BYTES_A_FEATURE = 64


class Pairing:
    """Keeps tightfit's figures for the checks of PyTorch that follow."""

    def __init__(self, race: Race) -> None:
        self.race = race
        self._ours: Speed | None = None

    def ours(self, *flags: object) -> str:
        self.race.run(*flags)
        # A run that compiles has the peak of the compiler's own trials.
        run = self.race.run(*flags)
        self._ours, plan = self.race.speed_of(run), run.file("plan.json")
        text = f"{self._ours}; planned {gibibytes(plan['device_bytes'])}; {plan['schedule']}"
        if "traffic_bytes" not in plan:
            return text
        kernels, traffic = (plan[key] // plan["steps"] for key in ("kernels", "traffic_bytes"))
        return f"{text}; {kernels:,} kernels and {gibibytes(traffic)} a step"

    def peer(self, flags: Sequence[object], may_give_up: bool = False) -> str:
        if self._ours is None:
            raise Failure("there is no run of tightfit to compare with.")
        if self.race.model.lora and not importlib.util.find_spec("peft"):
            return "there is no peer, since PEFT is not installed"
        try:
            return self.race.beside(self._ours, flags)
        except (OutOfTime, Failure) as fault:
            if may_give_up or "out of memory" in str(fault).lower():
                return f"it did not finish: {fault}"
            raise


def filling_batch_size(trial: Trial, model: Model) -> int:
    """The largest power of two for which PyTorch is likely to have room."""
    if trial.small:
        return 32
    config = model.config
    hidden, layers = config["hidden_size"], config["num_hidden_layers"]
    parameters = hidden * (config["vocab_size"] + layers * (4 * hidden + 3 * config["intermediate_size"]))
    room = (trial.device.memory or 0) - parameters * (2 if model.lora else 18)
    row = MAX_LENGTH * layers * hidden * BYTES_A_FEATURE * (2 if model.lora or model is DEBERTA else 1)
    batch_size = 32
    while batch_size < MOST_BATCH_SIZE and 2 * batch_size * row <= room:
        batch_size *= 2
    return batch_size


def _checks(trial: Trial, model: Model) -> Iterator[Check]:
    device = trial.device
    steps = (10, 5) if trial.small else (100, 20)
    pairings = [
        Pairing(Race(trial, model, size, count))
        for size, count in zip((16, filling_batch_size(trial, model)), steps, strict=True)
    ]
    flags = ["--device", device.kind if device.kind == "cuda" else "cpu"]
    # PyTorch would run on the host, and that is no peer for a TPU.
    has_peer = device.kind != "tpu"
    for pairing in pairings:
        name = f"{'a small ' * trial.small}{model.name}, batch {pairing.race.batch_size}"
        yield f"{name}, tightfit", partial(pairing.ours, "--device", device.single)
        if has_peer:
            yield f"{name}, PyTorch", partial(pairing.peer, flags)
    # Last, since it may take all the time that is left. On the processor it needs a compiler, and is slower.
    if device.kind == "cuda":
        yield "batch 16, torch.compile", partial(pairings[0].peer, [*flags, "--compile"], may_give_up=True)


MODELS = {"base": BASE, "large": LARGE, "deberta": DEBERTA, "modernbert": MODERNBERT, "lora": DECODER}
PARTS = {f"fast-{name}": partial(_checks, model=model) for name, model in MODELS.items()}
