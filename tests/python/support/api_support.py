"""Calls and processes, for the tests of the Python API."""

import time
from contextlib import ExitStack
from pathlib import Path

import tightfit
from cli_support import reviews

EXACT = {"precision": "f32", "threads": 1}


class Calls(ExitStack):
    """`Commands` in Python. It closes the runs that it gave."""

    def __init__(self, cli):
        super().__init__()
        self.rows = reviews(40)
        self.out = cli.folder / "python-run"
        self.defaults = {"model": cli.model, "train": self.rows, "text": "text", "label": "liked", "out": self.out}
        self.defaults |= {"epochs": 1, "lr": 1e-3, "quiet": True, **EXACT}

    def train(self, **options):
        return self.enter_context(tightfit.train(**self.defaults | options))

    def plan(self, **options):
        return tightfit.plan(**self.defaults | options)

    def load(self, model, **options):
        return self.enter_context(tightfit.load(model, **EXACT | options))


def children(process="self"):
    return {
        int(child) for file in Path(f"/proc/{process}/task").glob("*/children") for child in file.read_text().split()
    }


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] in "ZX"
    except OSError:
        return True


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it has not happened in time"
        time.sleep(0.01)
