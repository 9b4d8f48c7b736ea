"""The choices that were made without a device, each taken the other way too."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from kit.timing import BASE, Race
from kit.trial import Check, Trial

XLA_FLAGS = {
    "with CUDA graphs": "--xla_gpu_enable_command_buffer=FUSION,CUBLAS,CUBLASLT,CUSTOM_CALL",
    "with excess precision": "--xla_allow_excess_precision=true",
    "without Triton's products": "--xla_gpu_enable_triton_gemm=false",
    "with cuBLASLt": "--xla_gpu_enable_cublaslt=true",
    "without cuBLASLt": "--xla_gpu_enable_cublaslt=false",
    "without autotuning": "--xla_gpu_autotune_level=0",
}


OWN_CHOICES = ["f32-products", "large-micro-batches", "short-queue"]


def _checks(trial: Trial, batch_size: int, steps: int) -> Iterator[Check]:
    race, device = Race(trial, BASE, batch_size, 5 if trial.small else steps), trial.device
    usual: list[float] = []

    def timed(flags: Sequence[object] = (), name: str = device.single, **variables: str) -> str:
        speed = race.speed_of(race.run("--device", name, *flags, variables=variables))
        text = f"{speed.tokens_a_second:,.0f} tokens/s, {speed.precision}"
        if not flags and not variables:
            usual.append(speed.tokens_a_second)
        return f"{text}, {speed.tokens_a_second / usual[0]:.2f} times the defaults" if usual else text

    yield f"batch {batch_size}, the defaults", timed
    if device.kind != "tpu":
        for name, flag in XLA_FLAGS.items():
            yield name, partial(timed, XLA_FLAGS=f"{os.environ.get('XLA_FLAGS', '')} {flag}".strip())
    for choice in OWN_CHOICES:
        yield choice, partial(timed, TIGHTFIT_CHOICE=choice)
    for precision in [one for one in [*device.sixteen_bits, "f32"] if one != device.precision]:
        yield f"--precision {precision}", partial(timed, ["--precision", precision])
    yield "--state bf16", partial(timed, ["--state", "bf16"])
    for layout in ["replicated", "sharded-optimizer", "fully-sharded"] if device.count > 1 else []:
        yield f"{device.name}, {layout}", partial(timed, ["--layout", layout], name=device.name)
    yield "the defaults again, to show the noise", timed


PARTS = {
    "choices-small": partial(_checks, batch_size=16, steps=100),
    "choices-large": partial(_checks, batch_size=256, steps=15),
}
