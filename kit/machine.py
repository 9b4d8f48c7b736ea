"""What the machine has."""

import importlib.metadata
import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from kit.processes import Failure, Processes

PACKAGES = ("torch", "transformers", "peft", "jax-cuda12-pjrt", "jax-cuda13-pjrt", "libtpu", "xla-cpu-pjrt")
WIDE_INSTRUCTIONS = ("avx2", "avx512f", "avx512_bf16", "avx512_vnni", "amx_bf16", "amx_int8")


@dataclass(frozen=True)
class Device:
    name: str  # as --device takes it
    count: int
    memory: int | None
    precision: str  # the default
    cores: int = 1  # that the host lets tightfit use

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    @property
    def single(self) -> str:
        """One of them, as PyTorch gets. A TPU's chips go only together."""
        return self.name if self.kind in ("cpu", "tpu") else f"{self.kind}:1"

    @property
    def sixteen_bits(self) -> list[str]:
        """The 16-bit types that it can be given, the usual one first."""
        if self.kind in ("cpu", "tpu"):
            return ["bf16"]
        return ["bf16", "f16"] if self.precision == "bf16" or self.kind == "xla-cpu" else ["f16"]


def open_device(wanted: str, processes: Processes) -> Device:
    if wanted == "auto":
        found = processes.module("tightfit", "devices", "--json").result
        wanted = found["auto"]
        if wanted == "cpu":
            problems = [f"{one['name']}: {one['problem']}" for one in found["devices"] if one["problem"]]
            remedy = "The part `processor` needs none, and --device xla-cpu tries the kit itself."
            raise Failure("\n".join(["no TPU or GPU can be used.", *problems, remedy]))
    (device,) = processes.module("tightfit", "devices", "--device", wanted, "--json").result["devices"]
    if not device["usable"]:
        raise Failure(f"--device {wanted}: {device['problem']}")
    (cpu,) = processes.module("tightfit", "devices", "--device", "cpu", "--json").result["devices"]
    cores = int(cpu["details"].split()[0])
    return Device(device["name"], device["count"], device["memory"], device["precision"], cores)


def describe_machine(processes: Processes) -> list[str]:
    fields = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    processor = {key.strip(): value.strip() for key, _, value in fields}
    instructions = [name for name in WIDE_INSTRUCTIONS if name in processor.get("flags", "").split()]
    installed = {
        one.name.lower().replace("_", "-"): one.version for one in importlib.metadata.distributions() if one.name
    }
    lines = [
        f"The load was {os.getloadavg()[0]:.1f} at the start. Timings need an idle machine.",
        f"{processor.get('model name')}, {len(os.sched_getaffinity(0))} logical cores, {' '.join(instructions)}",
        ", ".join(
            [
                f"Python {platform.python_version()}",
                *(f"{name} {installed[name]}" for name in PACKAGES if name in installed),
            ]
        ),
    ]
    try:
        if shutil.which("nvidia-smi"):
            query = ["--query-gpu=name,driver_version,memory.total,memory.used", "--format=csv"]
            lines.append(processes.run("nvidia-smi", *query).output)
        lines.append(processes.module("tightfit", "devices").output)
    except Failure as failure:
        lines.append(f"The devices could not be listed: {failure}")
    return lines
