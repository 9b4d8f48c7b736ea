"""Two made-up hosts open one set of devices, through a fake plugin that computes nothing."""

import json

import pytest

from fake_machine import Machine
from mpi_support import only_error

NOT_FOUND, DEADLINE_EXCEEDED = 5, 4


@pytest.fixture
def hosts(engine, tmp_path, monkeypatch):
    machines = [Machine(tmp_path / f"host-{number}", engine.parent, monkeypatch) for number in (0, 1)]
    for number, machine in enumerate(machines):
        machine.add("proc/sys/kernel/random/boot_id", f"boot-{number}\n")
    return machines


@pytest.fixture
def plan(cli, mpi, hosts, engine):
    def run(*further, status=0, **options):
        """`further` has more variables for each host."""
        commands = []
        for number, machine in enumerate(hosts):
            own = [f"TIGHTFIT_SYSTEM_ROOT={machine.root}", f"FAKE_PJRT_RECORD={machine.root / 'record'}"]
            own += [f"TIGHTFIT_PACKAGE_PATH={machine.root / 'site'}", f"FAKE_PJRT_HOST={number}"]
            own += further[number] if further else []
            words = cli.train_words(**options | {"precision": "auto"})[1:]
            commands.append(["env", *own, engine, "plan", "--json", *words])
        return mpi.run_whole(*commands, status=status)

    return run


def assert_one_set_of_four(hosts):
    for machine in hosts:
        expected = {"met", f"absent: error {NOT_FOUND}, then error {DEADLINE_EXCEEDED}"}
        assert expected | {"the last replicas are on 0 1 2 3"} <= set(machine.told())


def test_the_hosts_of_a_slice_meet_and_compile_for_all_its_chips(cli, hosts, plan):
    for machine in hosts:
        machine.add_tpu()
    done = plan(device="tpu", dump_stablehlo=cli.folder / "programs")
    assert json.loads(done.stdout)["fits"]
    assert "2 x fake on each of 2 hosts" in done.stderr
    assert_one_set_of_four(hosts)
    assert not any(line.startswith("option") for line in hosts[1].told())
    assert any("dense<[[0, 1, 2, 3]]>" in program.read_text() for program in (cli.folder / "programs").iterdir())


def test_gpu_hosts_are_numbered_and_take_the_weakest_ones_precision(hosts, plan):
    for machine in hosts:
        machine.add_gpus("8.0")
    assert "precision  f16" in plan([], ["FAKE_PJRT_CAPABILITY=7.5"], device="cuda").stderr
    assert_one_set_of_four(hosts)
    for number, machine in enumerate(hosts):
        assert {f"option node_id={number}", "option num_nodes=2"} <= set(machine.told())


def test_a_plugins_crash_is_told_once_and_names_its_host(hosts, plan):
    for machine in hosts:
        machine.add_tpu()
    crash = ["FAKE_PJRT_FAULT=abort_in_compile"]
    assert only_error(plan([], crash, status=None).stderr).startswith("error: rank 1 (")
    assert only_error(plan(crash, crash, status=None).stderr).startswith("error: tpu: the plugin gave up")


def test_hosts_that_are_not_one_set_of_devices_are_refused(hosts, plan):
    hosts[0].add_tpu()
    assert 'its device: "cpu" against "tpu"' in only_error(plan(status=2).stderr)
    hosts[1].add_tpu()
    assert "its number of devices" in only_error(plan([], ["FAKE_PJRT_DEVICES=4"], status=2).stderr)
    lone = ["FAKE_PJRT_FAULT=lone_hosts", "FAKE_PJRT_HOST=0"]
    assert "a machine by itself" in only_error(plan(lone, lone, status=2).stderr)
    hosts[1].add("proc/sys/kernel/random/boot_id", "boot-0\n")
    assert "Start one rank on each host" in only_error(plan(status=2).stderr)
