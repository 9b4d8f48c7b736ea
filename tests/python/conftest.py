"""Fixtures for the tests that drive the engine from outside."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from cli_support import Commands
from mpi_support import FAMILIES, Launcher

ROOT = Path(__file__).resolve().parents[2]
ENGINE = Path(os.environ.get("TIGHTFIT_ENGINE", ROOT / "build/release/bin/tightfit-engine")).resolve()
CPU_PLUGIN = ROOT / ".tools/plugins/xla-cpu/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so"
# These folders have the files that take longest. They go first, so that the workers finish together.
LONGEST_FOLDERS = ("devices", "learner", "train", "ranks", "python_api", "models")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in LONGEST_FOLDERS)


@pytest.fixture(scope="session", autouse=True)
def one_thread_for_pytorch():
    """Tiny models only lose time to more. OMP_NUM_THREADS would reach the engine too."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def machine_without_accelerators(tmp_path_factory):
    """The engine sees no TPU or GPU, so `auto` is the CPU everywhere. It has XLA's CPU plugin, and a new cache."""
    session = tmp_path_factory.getbasetemp()
    # pytest-xdist's workers share the cache, so that each XLA program is compiled once.
    cache = (session.parent if "PYTEST_XDIST_WORKER" in os.environ else session) / "engine-cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIGHTFIT_SYSTEM_ROOT", str(tmp_path_factory.mktemp("system")))
        patch.setenv("TIGHTFIT_CACHE", str(cache))
        # Without LLVM's optimiser, XLA compiles in half the time. Its own passes and its buffers stay the same.
        patch.setenv("XLA_FLAGS", "--xla_backend_optimization_level=0")
        patch.setenv("TIGHTFIT_PJRT_CPU", str(CPU_PLUGIN))
        for name in ("TIGHTFIT_PJRT_TPU", "TPU_LIBRARY_PATH"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def without_network():
    for command in (["unshare", "-n"], ["unshare", "-rn"]):
        try:
            if subprocess.run([*command, "true"], capture_output=True, check=False).returncode == 0:
                return command
        except OSError:
            break
    pytest.skip("there is no way to run without a network")


@pytest.fixture
def optimizing_xla(monkeypatch):
    """XLA compiles as it does for a user."""
    monkeypatch.delenv("XLA_FLAGS")


@pytest.fixture(scope="session")
def engine():
    """The engine's path, for a test that needs its own pipes, terminal or signals."""
    assert ENGINE.is_file(), f"{ENGINE} is missing: build it, or set TIGHTFIT_ENGINE"
    return ENGINE


def runner(*start, **defaults):
    """Gives a function that runs a program, checks its exit status and returns the CompletedProcess."""

    def run(*args, status=0, **options):
        command = [str(part) for part in (*start, *args)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **defaults | options)
        assert done.returncode == status, f"{' '.join(command)}\nexited with {done.returncode}:\n{done.stderr}"
        return done

    return run


@pytest.fixture(scope="session")
def tightfit(engine):
    """Runs the engine."""
    return runner(engine)


@pytest.fixture(scope="session")
def launcher_variables(engine, machine_without_accelerators):
    return os.environ | {"TIGHTFIT_ENGINE": str(engine), "PYTHONPATH": str(ROOT / "python")}


@pytest.fixture(scope="session")
def command(launcher_variables):
    """Runs the whole command, which converts Parquet, Arrow and workbooks before it becomes the engine."""
    return runner(sys.executable, "-m", "tightfit", env=launcher_variables)


@pytest.fixture(scope="session")
def hub_model():
    """Gives the local folder of a Hub model's config, tokenizer and, if wanted, safetensors."""
    from huggingface_hub import snapshot_download

    def fetch(name, weights=True):
        wanted = ["*.json", "*.txt", *(["*.safetensors"] if weights else [])]
        return Path(snapshot_download(name, allow_patterns=wanted, ignore_patterns=["*/*"]))

    return fetch


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets that may lie beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    from tiny_models import make_tiny_model

    return make_tiny_model(tmp_path_factory.mktemp("bert"), "bert")


@pytest.fixture
def cli(tightfit, tiny_bert, tmp_path):
    """The commands, with a tiny model and a small table as their defaults."""
    return Commands(tightfit, tiny_bert, tmp_path)


@pytest.fixture
def api(engine, cli, monkeypatch):
    """The Python package, with the defaults of `cli`."""
    from api_support import Calls

    monkeypatch.setenv("TIGHTFIT_ENGINE", str(engine))
    with Calls(cli) as calls:
        yield calls


@pytest.fixture(params=FAMILIES)
def mpi(request, engine, monkeypatch):
    """Each MPI's launcher in turn."""
    return Launcher(request.param, engine, monkeypatch)


@pytest.fixture
def disk(engine):
    """A folder that is not in memory, as the temporary one may be."""
    if subprocess.check_output(["stat", "-f", "-c", "%T", engine.parent], text=True).strip() in ("tmpfs", "ramfs"):
        pytest.skip("the build is not on a disk")
    with tempfile.TemporaryDirectory(dir=engine.parent) as folder:
        yield Path(folder)


@pytest.fixture
def probe(engine, tmp_path_factory):
    """Runs tests/probe on a model and a batch, and gives the folder that it wrote."""
    from model_parity import run_probe

    return lambda *given, **job: run_probe(engine, tmp_path_factory.mktemp("probe"), *given, **job)
