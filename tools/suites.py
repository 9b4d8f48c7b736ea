"""Says which tests each part of `./run test --full` has, and starts CTest and pytest on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tools.browser import provide_browser
from tools.engine import build_folder, engine_path
from tools.environments import BUILD, DOCS, MPICH, OPEN_MPI, TEST
from tools.plugins import BITSANDBYTES, CUDA, CUDA_13, LIBTPU, OLD_CUDA, OLD_LIBTPU, OLD_TRANSFORMERS, ONNX, TENSORBOARD
from tools.shell import CORES, call

# Programs that run side by side would take each other's cores while OpenMP spins.
SIDE_BY_SIDE = {"OMP_WAIT_POLICY": "passive"}
# Each may hold a few GiB.
MOST_TEST_WORKERS = 2

PYTHON_TESTS = "tests/python"
TPU_TESTS = (f"{PYTHON_TESTS}/devices/test_tpu_plans.py",)
CUDA_TESTS = (f"{PYTHON_TESTS}/devices/test_gpu_plans.py",)
KIT_TESTS = (f"{PYTHON_TESTS}/tooling/test_kit.py",)
INSTALL_TESTS = (f"{PYTHON_TESTS}/install",)
MPI_TESTS = (f"{PYTHON_TESTS}/ranks",)
INPUT_TESTS = tuple(f"{PYTHON_TESTS}/{name}" for name in ("text", "data", "model_files", "models", "cli"))
QUICK_AND_SANITIZED = "not slow and not release_only"
# The Python tests start or load these under the sanitizers.
ENGINE_AND_FAKES = ("tightfit-engine", "fake_pjrt", "fake_cuda_driver")
PROGRAMS = (*ENGINE_AND_FAKES, "tightfit-probe", "tightfit-tokenizer-probe", "tightfit-text-probe", "tightfit-fuzz")


@dataclass(frozen=True)
class Part:
    summary: str
    preset: str = "release"
    targets: Sequence[str] = ("all",)
    needs: Sequence[Callable[[], object]] = ()  # Each installs something besides the build and test environments.
    lints: bool = False
    ctest: Sequence[str] | None = None  # These are CTest's options, and None leaves CTest out.
    pytest: Sequence[str] | None = None


def _all_but(*paths: str) -> list[str]:
    return [f"--ignore={path}" for path in paths]


PARTS = {
    "quick": Part(
        "the linters and every test that is not slow, as plain `./run test` runs them",
        needs=[LIBTPU.provide_if_possible, TENSORBOARD.provide, BITSANDBYTES.provide, MPICH.provide, DOCS.provide],
        lints=True,
        ctest=["--label-exclude", "slow"],
        pytest=["-m", "not slow"],
    ),
    "slow": Part(
        "the slow tests that are in none of the next four parts",
        needs=[
            MPICH.provide,
            OPEN_MPI.provide,
            OLD_TRANSFORMERS.provide,
            BITSANDBYTES.provide,
            ONNX.provide,
            provide_browser,
        ],
        ctest=["--label-regex", "slow"],
        pytest=["-m", "slow", *_all_but(*TPU_TESTS, *CUDA_TESTS, *KIT_TESTS, *INSTALL_TESTS)],
    ),
    "tpu": Part(
        "the TPU compiler on full-size models, with two versions of libtpu",
        targets=["tightfit-engine"],
        needs=[LIBTPU.provide_if_possible, OLD_LIBTPU.provide_if_possible],
        pytest=["-m", "slow", *TPU_TESTS],
    ),
    "cuda": Part(
        "the CUDA compiler on full-size models, with three versions of its plugin; it installs 7 GB, and needs no GPU",
        targets=["tightfit-engine"],
        needs=[CUDA.provide, CUDA_13.provide, OLD_CUDA.provide],
        pytest=["-m", "slow", *CUDA_TESTS],
    ),
    "kit": Part(
        "the whole trial kit on xla-cpu, with no network, pyarrow or pandas",
        targets=["tightfit-engine"],
        pytest=["-m", "slow", *KIT_TESTS],
    ),
    "install": Part(
        "each way to install the package and the C++ library; run it before a release",
        targets=["tightfit-engine"],
        pytest=["-m", "slow", *INSTALL_TESTS],
    ),
    "sanitized-cpp": Part("the C++ tests under ASan and UBSan", "sanitize", ctest=[]),
    "sanitized-inputs": Part(
        "the quick Python tests of tables, tokenizers, models and flags, on the sanitized engine",
        "sanitize",
        PROGRAMS,
        needs=[BITSANDBYTES.provide],
        pytest=["-m", QUICK_AND_SANITIZED, *INPUT_TESTS],
    ),
    "sanitized-runs": Part(
        "the other quick Python tests of one process, on the sanitized engine",
        "sanitize",
        PROGRAMS,
        needs=[TENSORBOARD.provide],
        pytest=["-m", QUICK_AND_SANITIZED, *_all_but(*INPUT_TESTS, *MPI_TESTS)],
    ),
    "sanitized-mpi": Part(
        "the tests of several ranks under MPICH, slow ones included, on the sanitized engine",
        "sanitize",
        ENGINE_AND_FAKES,
        needs=[MPICH.provide],
        pytest=["-m", "not release_only", *MPI_TESTS],
    ),
}


def run_ctest(preset: str, options: Sequence[str]) -> None:
    common = ["--test-dir", str(build_folder(preset)), "--output-on-failure", "--no-tests=error", "-j", str(CORES)]
    call(BUILD.program("ctest"), *common, *options, variables=SIDE_BY_SIDE)


def run_pytest(preset: str, options: Sequence[str]) -> None:
    variables = {"TIGHTFIT_ENGINE": str(engine_path(preset)), "PYTHONNOUSERSITE": "1", **SIDE_BY_SIDE}
    # A file's tests share fixtures, and so stay together. conftest.py puts the files in order.
    workers = ["--numprocesses", str(min(CORES, MOST_TEST_WORKERS)), "--dist", "loadfile", "--no-loadscope-reorder"]
    call(TEST.program("python"), "-m", "pytest", "--durations", "20", *workers, *options, variables=variables)
