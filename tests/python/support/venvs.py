"""Makes bare virtual environments and copies of the repository, for the tests that install the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tools.shell import ROOT, git_paths

SYSTEM_LIBRARY = re.compile(r"lib(c|dl|m|mvec|pthread|rt)\.so")
TRAIN_FROM_A_FRAME = f"""
import importlib.util, pandas, tightfit
assert not importlib.util.find_spec("torch")
tickets = pandas.read_csv({str(ROOT / "examples/tickets.csv")!r})
run = tightfit.train(model="sentence-transformers/all-MiniLM-L6-v2", train=tickets, text="message", label="team",
                     valid_fraction=0.2, pooling="mean", epochs=5, lr=2e-4, out="run")
assert run.metrics["accuracy"] > 0.8
assert run.predict(["Where is my parcel?"])["team"][0] == "delivery"
"""


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


class Venv:
    def __init__(self, folder, python=sys.executable):
        self.folder = folder
        output_of(python, "-m", "venv", folder / "venv")
        of_the_tests = ("TIGHTFIT_", "PYTHON", "XLA_FLAGS")
        self.variables = {key: text for key, text in os.environ.items() if not key.startswith(of_the_tests)}
        self.variables["PATH"] = f"{folder / 'venv/bin'}:{os.environ['PATH']}"

    def run(self, *command, cwd=None, **variables):
        return output_of(*command, cwd=cwd or self.folder, env=self.variables | variables)

    def check(self):
        self.run("pip", "install", "pandas")
        self.run("python", "-c", TRAIN_FROM_A_FRAME)
        assert "train" in self.run("tightfit", "--help")
        (native,) = self.folder.glob("venv/lib/python3.??/site-packages/tightfit/native")
        libraries = dict(re.findall(r"(lib\S+) => (\S+)", output_of("ldd", native / "bin/tightfit-engine")))
        outside = {name for name, path in libraries.items() if Path(path).resolve().parent != native.resolve() / "lib"}
        assert {"libstdc++.so.6", "libgomp.so.1"} <= libraries.keys()
        assert all(map(SYSTEM_LIBRARY.match, outside)), outside


def copy_of_the_repository(folder):
    for path in filter(Path.exists, git_paths("ls-files", "--cached", "--others", "--exclude-standard")):
        copy = folder / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        output_of("git", *arguments, cwd=folder)
    return folder
