"""The trial kit, with xla-cpu for its device."""

import os
import subprocess
import sys
import tarfile
import time

import pytest

from kit import right
from kit.__main__ import PARTS, run_part
from kit.machine import Device
from kit.processes import Failure, Processes
from kit.report import Report
from kit.trial import Trial
from tools.kit import NAME, pack_kit

pytestmark = pytest.mark.release_only


@pytest.fixture
def trial(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("TIGHTFIT_ENGINE", str(engine))
    return Trial(
        tmp_path / "runs", Processes(tmp_path / "cache", seconds=300), Device("cpu", 1, None, "f32"), small=True
    )


def test_a_crash_or_a_hang_fails_one_check_and_the_report_keeps_earlier_parts(trial, tmp_path, monkeypatch):
    def python(code, **options):
        return lambda: trial.processes.run(sys.executable, "-c", code, **options).output

    checks = {
        "crash": python("import os, sys; print('```last words', file=sys.stderr); os.abort()"),
        "hang": python("import time; time.sleep(60)", seconds=0.5),
        "fine": python("print('it works')"),
    }
    monkeypatch.setitem(PARTS, "faults", lambda _: iter(checks.items()))
    earlier = Report(tmp_path / "out")
    earlier.start("earlier")
    earlier.add("earlier", "its line")
    started = time.monotonic()
    assert not run_part("faults", trial, Report(tmp_path / "out"))
    assert time.monotonic() - started < 30
    text = earlier.path.read_text()
    for part in (
        "its line",
        "FAILED  crash: a process ended by signal 6",
        "last words",
        "NOT RUN hang",
        "ok      fine",
    ):
        assert part in text
    assert "\n```" not in text


def test_a_folder_of_the_users_is_not_written_to(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(Failure, match="--out"):
        Report(tmp_path)
    assert (tmp_path / "report.md").read_text() == "mine"


@pytest.mark.parametrize("family", right.FAMILIES)
def test_steps_of_half_the_size_are_not_right(trial, family):
    job = right.Job(family)
    expected, still = job.on_cpu(trial)
    assert "0.0e+00" in right.judge(right.figures_of(expected), expected, still, "f32")
    halved = job.run(trial, "halved", "--device", "cpu", rate=right.RATE / 2)
    with pytest.raises(Failure):
        right.judge(right.figures_of(halved), expected, still, "bf16")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    with tarfile.open(pack_kit(folder)) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("part", PARTS)
def test_each_part_passes_in_a_bare_environment(unpacked, without_network, part):
    # Python takes None for a module that is not there.
    hidden = "import sys\nsys.modules.update(pyarrow=None, pandas=None, openpyxl=None)\n"
    (unpacked / "sitecustomize.py").write_text(hidden)
    variables = {name: os.environ[name] for name in ("XLA_FLAGS", "TIGHTFIT_PJRT_CPU")}
    variables |= {"PYTHONPATH": str(unpacked), "HOME": str(unpacked), "PATH": "/nonexistent"}
    device = "xla-cpu:2" if part in ("right-runs", "choices-large") else "xla-cpu"
    words = [*without_network, "/usr/bin/env", "-i", *(f"{name}={text}" for name, text in variables.items())]
    words += [sys.executable, NAME, part, "--device", device]
    done = subprocess.run(words, cwd=unpacked, capture_output=True, text=True, check=False)
    print(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"## {part}\n\n    ok " in (unpacked / "tightfit-trial/report.md").read_text()
