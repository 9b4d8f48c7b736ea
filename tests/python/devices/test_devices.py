"""Finding and opening devices, on made-up machines with a fake plugin. The real libtpu is never loaded here."""

import json
import shutil

import pytest

from cli_support import column, distinct_reviews, flags, read_json
from fake_machine import GOOGLE, GOOGLE_DISK, GOOGLE_NETWORK_CARD, NVIDIA, TPU_V5E, Machine


@pytest.fixture
def machine(engine, tmp_path, monkeypatch):
    return Machine(tmp_path / "machine", engine.parent, monkeypatch)


@pytest.fixture
def plan(cli):
    def run(status=0, **options):
        return cli.tightfit("plan", *cli.train_words(**options)[1:], status=status)

    return run


@pytest.fixture
def devices(tightfit):
    """The result of `tightfit devices`, with its devices by kind."""

    def run(status=0, **options):
        result = json.loads(tightfit("devices", "--json", *flags(**options), status=status).stdout)
        return result | {device["name"].partition(":")[0]: device for device in result["devices"]}

    return run


def header_of(done):
    return dict(line.split(maxsplit=1) for line in done.stderr.splitlines())


@pytest.mark.parametrize("pci_devices", [[], [GOOGLE_NETWORK_CARD, GOOGLE_DISK]])
def test_without_chips_libtpu_is_never_loaded(machine, cli, plan, devices, pci_devices):
    machine.add_libtpu()
    for device in pci_devices:
        machine.add_pci(GOOGLE, device)
    assert "--device tpu: this machine has no TPU chip" in cli.refusal(device="tpu")
    assert "no TPU chip" in plan(device="tpu", status=2).stderr
    assert "no TPU chip" in devices()["tpu"]["problem"]
    assert devices(check=True, device="tpu", status=1)["tpu"]["failed"]
    done = cli.train(train=cli.write("distinct.csv", distinct_reviews(40)), epochs=5, device="auto")
    assert header_of(done)["device"].startswith("cpu")
    assert "warning" not in done.stderr
    assert machine.told() == []


@pytest.mark.parametrize(
    ("target", "topology", "bounds"),
    [
        ("v5e-8", "v5e:2x4", "2,4,1"),
        ("v5e-1", "v5e:1x1", "1,1,1"),
        ("v6e-1", "v6e:1x1", "1,1,1"),
        ("v3-8", "v3:2x2x1", "2,2,1"),
    ],
)
def test_for_an_unattached_tpu_the_loader_turns_off_the_metadata_query(machine, plan, target, topology, bounds):
    machine.add_libtpu()
    machine.set("TPU_SKIP_MDS_QUERY", "0")
    header = header_of(plan(device=f"tpu:{target}", precision="auto"))
    assert header["device"].startswith(f"tpu:{target}, ")
    assert header["precision"] == "bf16"
    expected = {"TPU_SKIP_MDS_QUERY=1", "ALLOW_MULTIPLE_LIBTPU_LOAD=true", f"option chips_per_host_bounds={bounds}"}
    assert expected | {f"topology {topology}"} <= set(machine.told())


def test_auto_takes_a_tpu_before_a_gpu(machine, plan, devices):
    machine.add_gpus()
    assert devices()["auto"] == "cuda"
    machine.add_tpu()
    machine.set("LIBTPU_INIT_ARGS", "--mine")
    assert devices()["auto"] == "tpu"
    assert header_of(plan(device="auto"))["device"].startswith("tpu, ")
    assert "LIBTPU_INIT_ARGS=--mine --xla_tpu_use_enhanced_launch_barrier=true" in machine.told()


@pytest.mark.parametrize(("capability", "precision"), [("6.0", "f32"), ("7.5", "f16"), ("8.0", "bf16")])
def test_the_precision_follows_the_gpu(machine, plan, capability, precision):
    machine.add_gpus(capability)
    header = header_of(plan(device="auto", precision="auto"))
    assert (header["device"].partition(",")[0], header["precision"]) == ("cuda:2", precision)
    assert {"option visible_devices=0,1", "option preallocate=true"} <= set(machine.told())
    assert ("no bf16 matmul" in plan(device="cuda", precision="bf16").stderr) == (precision != "bf16")


@pytest.mark.parametrize(
    ("pci", "remedy"),
    [((GOOGLE, TPU_V5E), "pip install 'tightfit[tpu]'"), ((NVIDIA, "0x1eb8", "0x030200"), "NVIDIA's driver")],
)
def test_auto_warns_of_hardware_that_it_cannot_use_even_when_quiet(machine, cli, pci, remedy):
    machine.add_pci(*pci)
    stderr = cli.train(
        train=cli.write("distinct.csv", distinct_reviews(40)), epochs=5, device="auto", quiet=True
    ).stderr
    assert stderr.startswith("warning: ")
    assert remedy in stderr
    assert read_json(cli.out / "config.json")["device"] == "cpu"
    assert cli.run("evaluate", quiet=True).stderr == stderr
    assert cli.run("evaluate", quiet=True, device="cpu").stderr == ""


def test_a_missing_plugin_is_refused_with_its_extra(machine, cli, plan):
    machine.add_pci(GOOGLE, TPU_V5E)
    machine.add_gpus()
    shutil.rmtree(machine.root / "site")
    machine.set("TIGHTFIT_PJRT_CPU", "")
    for device in ("tpu", "cuda", "xla-cpu"):
        assert f"pip install 'tightfit[{device}]'" in cli.refusal(device=device)
    assert "pip install 'tightfit[tpu]'" in plan(device="tpu:v5e-8", status=2).stderr
    assert "pip install 'tightfit[cuda]'" in plan(device="cuda:t4", status=2).stderr
    assert "only tightfit plan" in cli.refusal(device="cuda:t4")


@pytest.mark.parametrize(("variable", "flag", "expected"), [("1", None, 1), ("1,4", None, 1), ("1", 3, 3)])
def test_omp_num_threads_is_the_default_count_of_threads(cli, monkeypatch, variable, flag, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert f"cpu, {expected} thread" in cli.tightfit("plan", *cli.train_words(threads=flag, quiet=None)[1:]).stderr


def test_a_broken_plugin_is_an_error_and_not_a_fallback(machine, cli):
    library = machine.add_tpu()
    library.write_bytes(library.read_bytes()[:5000])
    message = cli.refusal(device="auto")
    assert str(library) in message
    assert "pip install --target ~/xla-plugin 'libtpu'" in message


@pytest.mark.parametrize(("fault", "status", "expected"), [("old", 2, "too old"), ("busy", 1, "kill 4242")])
def test_a_plugin_that_will_not_start_gets_one_message(machine, cli, devices, fault, status, expected):
    machine.add_tpu()
    machine.set("FAKE_PJRT_FAULT", fault)
    stderr = cli.train(device="auto", quiet=True, status=status).stderr
    assert stderr.startswith("error: ")
    assert expected in stderr
    assert not cli.out.exists()
    assert expected in devices()["tpu"]["problem"]
    assert "--device auto takes tpu, and stops" in cli.tightfit("devices").stdout


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"device": "gpu"}, "Did you mean cuda?"),
        ({"device": "cuda:0"}, "how many devices"),
        ({"device": "tpu:v5e-8"}, "only tightfit plan takes"),
        ({"device": "tpu", "device_memory": "lots"}, '"lots" is not a size'),
        ({"device": "tpu", "device_memory": "16"}, "Give a unit"),
        ({"device": "tpu", "layout": "fully_sharded"}, "Did you mean fully-sharded?"),
        ({"device": "tpu", "dump_stablehlo": "/dev/null/programs"}, "cannot be a folder"),
        ({"device": "cpu", "precision": "f16"}, "--precision f16: is for GPUs"),
        ({"device": "cpu", "device_memory": "1GiB"}, "--device-memory: does not apply"),
        ({"device": "tpu", "rank_timeout": "1s"}, "--rank-timeout: "),
    ],
)
def test_a_bad_flag_is_refused_before_any_plugin_is_loaded(machine, cli, options, expected):
    machine.add_tpu()
    assert expected in cli.refusal(**options)
    assert machine.told() == []


@pytest.mark.parametrize(("target", "topology", "chips"), [("v5e-16", "v5e:4x4", 16), ("v5e-32", "v5e:4x8", 32)])
def test_a_slice_is_planned_for_all_its_chips_and_one_of_its_hosts(machine, cli, plan, target, topology, chips):
    machine.add_libtpu()
    machine.set("FAKE_PJRT_DEVICES", str(chips))
    done = plan(device=f"tpu:{target}", layout="fully-sharded", dump_stablehlo=cli.folder / "programs", json=True)
    assert f"4 x fake on each of {chips // 4} hosts" in header_of(done)["device"]
    assert {f"topology {topology}", "option chips_per_host_bounds=2,2,1"} <= set(machine.told())
    assert any(f"tensor<1x{chips}xi64>" in program.read_text() for program in (cli.folder / "programs").iterdir())
    machine.set("FAKE_PJRT_DEVICES", "8")
    assert json.loads(done.stdout)["host_bytes"] < json.loads(plan(device="tpu:v5e-8", json=True).stdout)["host_bytes"]


def test_device_memory_is_held_to_what_the_device_reports(machine, cli, plan):
    machine.add_tpu()
    assert header_of(plan())["device"].endswith("up to 15.00 GiB a device")
    assert header_of(plan(device_memory="2GiB"))["device"].endswith("up to 2.00 GiB a device")
    assert "16GiB is more than the 15.00 GiB" in cli.refusal(device_memory="16GiB")


def test_when_auto_ends_on_the_cpu_the_flags_for_accelerators_are_noted(cli):
    assert "--precision f16" in cli.refusal(precision="f16")
    stderr = cli.train(device_memory="1KiB", layout="fully-sharded").stderr
    assert "--device-memory is ignored" in stderr
    assert "--layout is ignored" in stderr


def test_predict_names_its_device_and_gives_each_row_once(cli):
    cli.train()
    table = cli.write("many.csv", [{"text": "good " * (row % 7 + 1)} for row in range(700)])
    expected = column(cli.predict(data=table), "liked")
    assert column(cli.predict(data=table, device="xla-cpu:2"), "liked") == pytest.approx(expected, abs=1e-4)
    assert header_of(cli.run("evaluate", device="xla-cpu"))["device"].startswith("xla-cpu:1, ")


def test_plan_prints_its_items_and_their_sum_and_writes_nothing(cli, plan):
    result = json.loads(plan(device="xla-cpu:2", json=True).stdout)
    text = plan(device="xla-cpu:2").stdout
    for name in ("layout", "micro-batch", "recompute", "total", "limit", *(item["name"] for item in result["items"])):
        assert name in text
    assert result["fits"]
    assert not cli.out.exists()


def test_plan_needs_no_out(plan):
    assert "micro-batch" in plan(out=None).stdout


@pytest.mark.slow
def test_a_plan_that_does_not_fit_is_printed_and_then_refused(plan):
    done = plan(device="xla-cpu", device_memory="4KiB", json=True, quiet=True, status=3)
    assert not json.loads(done.stdout)["fits"]
    assert "error: " in done.stderr


def test_devices_lists_what_is_there_and_what_to_install(machine, tightfit, devices):
    library = machine.add_tpu()
    found = devices()
    assert [found[kind]["usable"] for kind in ("tpu", "cuda", "cpu", "xla-cpu")] == [True, False, True, True]
    assert (found["tpu"]["plugin"], found["tpu"]["plugin_origin"]) == (str(library), "libtpu 0.0.17")
    assert (found["tpu"]["count"], found["tpu"]["memory"]) == (2, 15 << 30)
    library.unlink()
    text = tightfit("devices").stdout
    assert all(part in text for part in ("1 TPU v5e chip", "pip install 'tightfit[tpu]'", "--device auto takes cpu"))


@pytest.mark.slow
@pytest.mark.usefixtures("optimizing_xla")
def test_the_check_tries_each_layout_and_times_a_block(devices):
    found = devices(check=True, device="xla-cpu:2")
    trials = found["xla-cpu"]["trials"]
    assert [(trial["precision"], trial["layout"]) for trial in trials] == [
        ("f32", "replicated"),
        ("f32", "sharded-optimizer"),
        ("f32", "fully-sharded"),
        ("bf16", "replicated"),
    ]
    assert max(trial["logit_difference"] for trial in trials[:3]) < 1e-4 < trials[3]["logit_difference"]
    assert found["xla-cpu"]["block"]["seconds"] > 0
    assert found["passed"]


def test_a_device_that_fails_its_check_does_not_stop_the_others(machine, tightfit):
    machine.add_tpu()
    machine.set("FAKE_PJRT_FAULT", "full_in_upload")
    machine.set("TIGHTFIT_PJRT_CPU", "")
    report = tightfit("devices", "--check", status=1).stdout
    assert all(part in report for part in ("\ntpu: FAILED", "out of memory", "\ncpu: ready", "passed f32"))
    assert report.endswith("The check FAILED.\n")
