"""Builds the sdist and the wheel, and checks that the wheel may be published."""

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
    tag = wheel.stem.rpartition("-")[2]
    if f'consistent with the following platform tag: "{tag}"' not in verdict:
        raise TaskError(f"auditwheel does not find the wheel to be {tag}.\n{verdict}")
