"""`pip install` into a bare environment gives a command that needs neither the checkout nor its build tools."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools.demo import TRAIN
from tools.shell import ROOT, git_paths

pytestmark = pytest.mark.slow

SYSTEM_LIBRARY = re.compile(r"lib(c|dl|m|mvec|pthread|rt)\.so")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree's files, committed in a folder that the test may delete."""
    folder = tmp_path / "source"
    for path in filter(Path.exists, git_paths("ls-files", "--cached", "--others", "--exclude-standard")):
        copy = folder / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        output_of("git", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["folder", "git URL, with no conda client"])
def test_the_installed_command_trains_alone(repository, tmp_path, source):
    venv = tmp_path / "venv"
    output_of(sys.executable, "-m", "venv", venv)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("TIGHTFIT_", "PYTHON"))}
    requirement = "."
    if source != "folder":
        requirement = f"git+{repository.as_uri()}"
        # No compiler or CMake either.
        programs = tmp_path / "programs"
        programs.mkdir()
        for name in ("git", "sh", "uname"):
            (programs / name).symlink_to(shutil.which(name))
        environment["PATH"] = str(programs)
    output_of(venv / "bin/pip", "install", "--no-cache-dir", requirement, cwd=repository, env=environment)

    shutil.move(repository / "examples", tmp_path)
    shutil.rmtree(repository)
    summary = output_of(venv / "bin/tightfit", *TRAIN.split(), "--json", cwd=tmp_path, env=environment)
    assert json.loads(summary)["metrics"]["accuracy"] > 0.8

    (packages,) = venv.glob("lib/python3.??/site-packages")
    (wheel_record,) = packages.glob("tightfit-*.dist-info/WHEEL")
    assert "Tag: py3-none-linux_x86_64" in wheel_record.read_text()
    native = packages / "tightfit/native"
    libraries = dict(re.findall(r"(lib\S+) => (\S+)", output_of("ldd", native / "bin/tightfit-engine")))
    outside = {name for name, path in libraries.items() if Path(path).resolve().parent != (native / "lib").resolve()}
    assert {"libstdc++.so.6", "libgomp.so.1"} <= libraries.keys()
    assert all(map(SYSTEM_LIBRARY.match, outside)), outside
