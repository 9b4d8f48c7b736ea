"""Installs the wheels that the build and the tests need, PJRT plugins mostly, each into a folder of its own."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.environments import COMMAND, TOOLS, install_once
from tools.shell import TaskError, announce, call


@dataclass(frozen=True)
class Plugin:
    requirement: str
    folder: Path
    with_dependencies: bool = False

    def provide(self) -> bool:
        """Installs the wheel unless it is there already, and says whether it did."""
        return install_once(self.folder, self.requirement, self.requirement, self._install)

    def provide_if_possible(self) -> None:
        """For one that some indexes do not serve. It says so, and the tests that need it skip."""
        try:
            self.provide()
        except TaskError as error:
            announce(f"no {self.requirement}, so its tests will skip: {error.args[0].splitlines()[0]}")

    def _install(self) -> None:
        # The system's Python may have no pip. Nor need this one, but it can always make an environment that has.
        COMMAND.provide()
        with tempfile.TemporaryDirectory() as scratch:
            call(COMMAND.program("python"), "-m", "venv", scratch)
            options = ["--quiet", "--disable-pip-version-check", "--target", str(self.folder)]
            options += [] if self.with_dependencies else ["--no-deps"]
            call(f"{scratch}/bin/python", "-m", "pip", "install", *options, *self.requirement.split())


# Every build takes the C API's header from this one.
XLA_CPU = Plugin("xla-cpu-pjrt==0.0.1", TOOLS / "plugins/xla-cpu")
LIBTPU = Plugin("libtpu", TOOLS / "plugins/libtpu")
# The version in Kaggle's image.
OLD_LIBTPU = Plugin("libtpu==0.0.17", TOOLS / "plugins/libtpu-0.0.17")
CUDA = Plugin("jax-cuda12-plugin[with-cuda]", TOOLS / "plugins/cuda", with_dependencies=True)
CUDA_13 = Plugin("jax-cuda13-plugin[with-cuda]", TOOLS / "plugins/cuda-13", with_dependencies=True)
# The version in Kaggle's and Colab's images. It takes NVIDIA's libraries from the folder of CUDA.
OLD_CUDA = Plugin("jax-cuda12-pjrt==0.7.2", TOOLS / "plugins/cuda-0.7.2")
# A peer of `./run bench --predict`, which the manual's export needs too. The test environment has what else these need.
ONNX = Plugin("onnxruntime onnx ml_dtypes", TOOLS / "plugins/onnx")
# Its one further dependency only sends telemetry, and is left out.
OPENVINO = Plugin("openvino", TOOLS / "plugins/openvino")
# The peer of `./run bench --tpu-cycles`.
JAX = Plugin("jax jaxlib ml_dtypes opt_einsum", TOOLS / "plugins/jax")
# Enough for its reader of event files, without the gRPC and the servers that the whole package would bring.
TENSORBOARD = Plugin("tensorboard absl-py", TOOLS / "plugins/tensorboard")
# The oracle for weights in 4 bits. The test environment has what else it needs.
BITSANDBYTES = Plugin("bitsandbytes>=0.50", TOOLS / "plugins/bitsandbytes")
# The last of Transformers 4, which must read our exports too. The test environment has what else it needs.
OLD_TRANSFORMERS = Plugin(
    "transformers==4.57.6 tokenizers==0.22.2 huggingface_hub==0.36.2", TOOLS / "plugins/transformers-4"
)
