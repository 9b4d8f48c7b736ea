"""Packs the trial kit: the engine with its libraries, the Python package, and the kit's own code."""

import shutil
import tarfile
import tempfile
from pathlib import Path

from tools.engine import build, build_folder
from tools.environments import BUILD
from tools.licences import gather_licences
from tools.package import DIST
from tools.shell import ROOT, TaskError, announce, call

NAME = "tightfit-kit"
MOST_BYTES = 40 * 2**20
# The peer, and what it imports.
OF_BENCH = ["__init__.py", "peer.py", "workloads.py"]
START = """import runpy

runpy.run_module("kit", run_name="__main__")
"""


def lay_out_kit(folder: Path) -> None:
    """The engine must have been built."""
    sources_only = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "python/tightfit", folder / "tightfit", ignore=sources_only)
    shutil.copytree(ROOT / "kit", folder / "kit", ignore=sources_only)
    (folder / "bench").mkdir()
    for name in OF_BENCH:
        shutil.copy(ROOT / "bench" / name, folder / "bench")
    shutil.copy(ROOT / "LICENSE", folder)
    shutil.copy(ROOT / "docs/reference/trial-kit.md", folder / "README.md")
    (folder / "__main__.py").write_text(START)
    native = folder / "tightfit/native"
    install = ["--install", str(build_folder("release")), "--component", "engine", "--prefix", str(native)]
    call(BUILD.program("cmake"), *install, quiet=True)
    gather_licences(BUILD.prefix, native / "licences")


def pack_kit(destination: Path = DIST) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        lay_out_kit(Path(scratch, NAME))
        announce("packing the kit")
        packed = Path(scratch, f"{NAME}.tar.xz")
        with tarfile.open(packed, "w:xz", preset=2) as archive:
            archive.add(Path(scratch, NAME), NAME)
        if (size := packed.stat().st_size) >= MOST_BYTES:
            raise TaskError(f"the kit has {size:,} bytes, and must have under {MOST_BYTES:,}.")
        destination.mkdir(exist_ok=True)
        announce(f"{destination / packed.name}: {size / 2**20:.1f} MiB")
        return Path(shutil.move(packed, destination / packed.name))


def kit() -> None:
    build("release", "tightfit-engine")
    pack_kit()
