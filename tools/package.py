"""Builds the sdist and the wheel, and checks that the wheel may be published."""

import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from tools.environments import PACKAGE
from tools.licences import INDEX, NO_TEXT
from tools.shell import ROOT, TaskError, announce, call

DIST = ROOT / "dist"
MOST_WHEEL_BYTES = 100_000_000


def package(folder: Path = DIST) -> None:
    PACKAGE.provide()
    with tempfile.TemporaryDirectory() as scratch:
        announce("building the sdist and the wheel")
        call(PACKAGE.program("python"), "-m", "build", "--sdist", "--wheel", "--outdir", scratch)
        (wheel,) = Path(scratch).glob("*.whl")
        _check(wheel)
        folder.mkdir(exist_ok=True)
        for file in sorted(Path(scratch).iterdir()):
            announce(f"{folder / file.name}: {file.stat().st_size / 1e6:.1f} MB")
            shutil.move(file, folder / file.name)


def _check(wheel: Path) -> None:
    if wheel.stat().st_size > MOST_WHEEL_BYTES:
        raise TaskError(f"the wheel has {wheel.stat().st_size:,} bytes, of at most {MOST_WHEEL_BYTES:,}.")
    with zipfile.ZipFile(wheel) as archive:
        if NO_TEXT in archive.read(f"tightfit/native/licences/{INDEX}").decode():
            raise TaskError("the wheel lacks a library's licence.\nDelete .tools/build, so that it is fetched again.")
    verdict = " ".join(call(PACKAGE.program("auditwheel"), "show", wheel, quiet=True).split())
    # Its own tag is later than ours, since it takes what the bundled C++ runtime provides for the system's.
    needs_only_the_system = 'consistent with the following platform tag: "manylinux_' in verdict
    newest_glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", verdict)))
    if not needs_only_the_system or newest_glibc > int(wheel.stem.rpartition("manylinux_2_")[2].partition("_")[0]):
        raise TaskError(f"the wheel needs more of the system than its tag says.\n{verdict}")
