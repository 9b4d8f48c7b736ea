"""Starts the engine under a real launcher, all on this machine."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from tools.environments import MPICH, OPEN_MPI

FAMILIES = ["mpich", pytest.param("openmpi", marks=[pytest.mark.slow, pytest.mark.release_only])]
SETTINGS = {
    # MPI keeps memory until the process ends, which the sanitized engine would report as leaks.
    "ASAN_OPTIONS": f"detect_leaks=0:suppressions='{Path(__file__).with_name('mpi.supp')}'",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
}


class Launcher:
    def __init__(self, family, engine, monkeypatch):
        self.program = {"mpich": MPICH, "openmpi": OPEN_MPI}[family].program("mpiexec")
        assert self.program.exists(), f"{self.program} is missing: `./run test --full slow` installs both MPIs"
        self.library = self.program.parents[1] / "lib/libmpi.so"
        self.engine = engine
        for name, value in SETTINGS.items():
            monkeypatch.setenv(name, value)

    def words(self, *commands):
        """One whole command for each rank."""
        words = [self.program]
        for command in commands:
            words += ["-n", 1, *command, ":"]
        return [str(word) for word in words[:-1]]

    def run_whole(self, *commands, status=0, **options):
        done = subprocess.run(self.words(*commands), capture_output=True, text=True, timeout=120, **options)
        assert_no_sanitizer_report(done.stderr)
        # None is any failure, since a launcher may report the ranks that it has killed.
        assert done.returncode != 0 if status is None else done.returncode == status, done.stderr
        return done

    def run_each(self, *arguments, status=0):
        """The engine's arguments, for each rank."""
        return self.run_whole(*([self.engine, *own] for own in arguments), status=status)

    def run(self, ranks, arguments, status=0):
        return self.run_each(*[arguments] * ranks, status=status)


def assert_no_sanitizer_report(stderr):
    """A status cannot show this where ranks are expected to fail."""
    assert "AddressSanitizer" not in stderr and "runtime error:" not in stderr, stderr


def only_error(stderr):
    assert stderr.count("error: ") == 1, stderr
    return stderr[stderr.index("error: ") :]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def ranks_writing(out):
    """The process of each rank whose command names this --out."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes().split(b"\0")
            variables = dict(entry.partition(b"=")[::2] for entry in (process / "environ").read_bytes().split(b"\0"))
        except OSError:
            continue
        if words[0].endswith(b"tightfit-engine") and os.fsencode(out) in words:
            found[int(variables.get(b"PMI_RANK") or variables[b"OMPI_COMM_WORLD_RANK"])] = int(process.name)
    return found
