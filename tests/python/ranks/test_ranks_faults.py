"""Ranks that differ, fail, die or fall silent."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from cli_support import EXACT, flags, losses_of, results_in, reviews, started
from mpi_support import Launcher, assert_no_sanitizer_report, only_error, ranks_writing, wait_until
from tiny_models import make_tiny_model

LONG_RUN = {"max_steps": 300, "save_every": 10, "layout": "fully-sharded", "resume": True}


@pytest.mark.parametrize("variable", ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_without_a_usable_library_a_launched_process_refuses(cli, monkeypatch, variable):
    monkeypatch.setenv(variable, "2")
    for library in (cli.folder / "absent.so", "libm.so.6"):
        monkeypatch.setenv("TIGHTFIT_MPI", str(library))
        assert f"started 2 processes ({variable}), and no MPI library can be loaded" in cli.refusal()
    monkeypatch.setenv("TIGHTFIT_MPI", "none")
    cli.train()


def test_a_library_that_does_not_know_the_launcher_is_refused(cli, mpi, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    monkeypatch.setenv("TIGHTFIT_MPI", str(mpi.library))
    assert "has joined only 1" in cli.refusal()


def test_ranks_that_differ_are_refused_before_anything_is_written(cli, mpi):
    changed = reviews(40)
    changed[7]["liked"] ^= 1
    cases = {
        "--lr was 0.001, and is 0.002": cli.train_words(lr=2e-3),
        '--precision was "f32", and is "bf16"': cli.train_words(precision="bf16"),
        "the labels or weights of --train": cli.train_words(train=cli.write("changed.csv", changed)),
        "the weights or config of --model": cli.train_words(model=make_tiny_model(cli.folder / "m", "bert", seed=1)),
        "in its command": ["plan", *cli.train_words()[1:]],
    }
    for expected, words in cases.items():
        message = only_error(mpi.run_each(cli.train_words(), words, status=2).stderr)
        assert expected in message
        assert "rank 1" in message
        assert not cli.out.exists()


@pytest.mark.parametrize("rows", [39, 300])
def test_ranks_with_other_rows_predict_nothing(cli, mpi, rows):
    cli.train()
    words = ["predict", *EXACT, *flags(model=cli.out, out=cli.folder / "p.csv")]
    tables = cli.write("first.csv", reviews(128)), cli.write("second.csv", reviews(rows))
    done = mpi.run_each(*([*words, "--data", table] for table in tables), status=2)
    assert "the rows of --data" in only_error(done.stderr)
    assert not (cli.folder / "p.csv").exists()


def test_ranks_with_other_models_predict_nothing(cli, mpi):
    other, folds = cli.folder / "other", cli.folder / "folds"
    cli.train()
    cli.train(out=other, seed=1)
    cli.train(out=folds, folds=2)
    words = ["evaluate", *EXACT, "--data", cli.table, "--model"]
    done = mpi.run_each([*words, cli.out, folds], [*words, other, folds], status=2)
    assert "the digest of --model" in only_error(done.stderr)
    done = mpi.run_each([*words, folds], [*words, folds / "fold-0/model"], status=2)
    assert "the number of models" in only_error(done.stderr)


def test_an_error_on_any_rank_is_shown_once_with_its_status(cli, mpi):
    well = cli.train_words()
    lacking = cli.train_words(train=cli.folder / "absent.csv")
    assert only_error(mpi.run_each(well, well, lacking, status=2).stderr).startswith("error: rank 2 (")
    assert "absent.csv" in only_error(mpi.run_each(lacking, well, well, status=2).stderr)
    for command in ("train", "plan"):
        done = mpi.run_each([command, *well[1:]], [command, *well[1:], "--memory", "20MiB"], status=3)
        assert "--memory is 20" in only_error(done.stderr)
    assert "one machine" in only_error(mpi.run(2, ["devices"], status=2).stderr)
    assert only_error(mpi.run(3, [*well, "--wrong"], status=2).stderr).startswith("error: --wrong")
    assert "cannot span ranks" in only_error(mpi.run(2, cli.train_words(device="xla-cpu"), status=2).stderr)
    spilled = cli.train_words(spill_dir=cli.folder, layout="fully-sharded")
    assert "both on disk and sharded" in only_error(mpi.run(2, spilled, status=2).stderr)


def test_the_python_commands_errors_are_shown_once_too(cli, mpi, launcher_variables):
    command = [sys.executable, "-m", "tightfit"]
    lacking = [*command, *cli.train_words(model=cli.folder / "absent")]
    for first in (lacking, [*command, *cli.train_words()]):
        done = mpi.run_whole(first, lacking, status=2, env=os.environ | launcher_variables)
        assert "there is no folder" in only_error(done.stderr)


@contextmanager
def past_a_checkpoint(cli, words):
    with started(*words) as process:
        try:
            wait_until(lambda: process.poll() is not None or any((cli.out / "checkpoint").glob("*.checkpoint")))
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            for number in ranks_writing(cli.out).values():
                with suppress(ProcessLookupError):
                    os.kill(number, signal.SIGKILL)


@pytest.fixture(scope="module")
def assert_as_if_unbroken(tmp_path_factory):
    """The unbroken run is made once, since its bits do not depend on the MPI."""
    unbroken = tmp_path_factory.mktemp("unbroken") / "run"

    def check(cli, mpi):
        if not unbroken.exists():
            mpi.run(2, cli.train_words(**LONG_RUN, out=unbroken))
        assert results_in(cli.out) == results_in(unbroken)
        assert losses_of(cli.out) == losses_of(unbroken)

    return check


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=["killed", "silent", "asked"])
@pytest.mark.slow
def test_one_ranks_end_is_the_end_of_all_and_the_run_resumes(cli, mpi, engine, assert_as_if_unbroken, rank, blow):
    command = [engine, *cli.train_words(**LONG_RUN, rank_timeout="3s" if blow == signal.SIGSTOP else None)]
    with past_a_checkpoint(cli, mpi.words(command, command)) as process:
        os.kill(ranks_writing(cli.out)[rank], blow)
        stderr = process.communicate(timeout=30)[1]
        wait_until(lambda: not ranks_writing(cli.out), seconds=5)
    assert process.returncode != 0
    assert_no_sanitizer_report(stderr)
    if blow == signal.SIGSTOP:
        assert only_error(stderr).startswith(f"error: rank {rank} (")
        assert "has been silent for 3s" in stderr
    if blow == signal.SIGTERM:
        assert "A checkpoint is saved" in only_error(stderr)
        assert process.returncode == 128 + signal.SIGTERM
    assert "resuming" in mpi.run(2, cli.train_words(**LONG_RUN)).stderr
    assert_as_if_unbroken(cli, mpi)


class TwoNetworks:
    """Two namespaces with nothing but a link between them."""

    def __init__(self, near, far):
        self.near, self.far = ([*into(held), "-n", "-m"] for held in (near, far))
        self.call(self.near, f"ip link add wire type veth peer name wire netns {far.pid}")
        for number, side in enumerate((self.near, self.far), start=1):
            # MPI looks for its interfaces there.
            self.call(side, "mount -t sysfs none /sys")
            for order in ("link set lo up", f"address add 192.0.2.{number}/24 dev wire", "link set wire up"):
                self.call(side, f"ip {order}")
        self.wait_for_link()

    def wait_for_link(self):
        wait_until(lambda: all("state UP" in self.call(side, "ip link show wire") for side in (self.near, self.far)))

    @staticmethod
    def call(side, command):
        return subprocess.check_output([*map(str, side), *command.split()], text=True)


def into(process):
    return ["nsenter", "-t", process.pid, "-U", "--preserve-credentials"]


@pytest.fixture
def networks():
    trial = "unshare -rnm sh -c 'mount -t sysfs none /sys && ip link add type veth' && command -v nsenter"
    if subprocess.run(trial, shell=True, capture_output=True, check=False).returncode != 0:
        pytest.skip("network namespaces cannot be made here")

    def is_ready(process):
        return Path(f"/proc/{process.pid}/comm").read_text() == "sleep\n"

    with started("unshare", "-rnm", "sleep", 600) as near:
        wait_until(lambda: is_ready(near))
        with started(*into(near), "unshare", "-nm", "sleep", 600) as far:
            wait_until(lambda: is_ready(far))
            yield TwoNetworks(near, far)


@pytest.mark.slow
@pytest.mark.release_only
def test_a_run_across_two_networks_survives_the_cutting_of_their_link(
    cli, engine, networks, assert_as_if_unbroken, monkeypatch
):
    """MPICH's launcher reaches its ranks through descriptors, so it needs no network of its own."""
    mpi = Launcher("mpich", engine, monkeypatch)
    # From inside the namespaces, the launcher's own folder cannot be seen.
    monkeypatch.setenv("TIGHTFIT_MPI", str(mpi.library))
    over_the_link = ["env", "MPIR_CVAR_NOLOCAL=1", "UCX_TLS=tcp,self", "UCX_NET_DEVICES=wire"]
    command = [*over_the_link, engine, *cli.train_words(**LONG_RUN, rank_timeout="3s")]
    commands = [[*side, *command] for side in (networks.near, networks.far)]
    with past_a_checkpoint(cli, mpi.words(*commands)) as process:
        networks.call(networks.far, "ip link set wire down")
        stderr = process.communicate(timeout=30)[1]
    assert process.returncode != 0
    assert "--resume continues" in only_error(stderr)

    networks.call(networks.far, "ip link set wire up")
    networks.wait_for_link()
    assert "resuming" in mpi.run_whole(*commands).stderr
    assert_as_if_unbroken(cli, mpi)
