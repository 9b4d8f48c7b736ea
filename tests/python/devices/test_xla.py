"""Training and prediction on several XLA devices, through the commands."""

import json
import math
import re
import subprocess

import pytest

from cli_support import EXACT, column, files_in, flags, losses_of, read_json, read_table, reviews, steps_of
from tiny_models import make_tiny_model
from weight_changes import assert_same_changes, assert_sixteen_bits_learn_as_f32


def summary_of(cli, **options):
    return json.loads(cli.train(json=True, overwrite=True, **options).stdout)


def plan_of(cli, status=0, **options):
    done = cli.tightfit("plan", *cli.train_words(out=None, json=True, **options)[1:], status=status)
    return json.loads(done.stdout), done.stderr


def outcome(cli, **options):
    summary = summary_of(cli, **options)
    tables = [read_table(cli.out / f"{name}_predictions.csv") for name in ("valid", "test")]
    return summary, losses_of(cli.out), tables


@pytest.mark.parametrize(("devices", "valid_rows"), [(3, 22), (8, 2)])
def test_several_devices_give_each_row_once_and_the_scores_of_one(cli, devices, valid_rows):
    valid = sorted(reviews(22, seed=1), key=lambda row: row["liked"])
    options = {
        # The last batch of each epoch is one row.
        "train": cli.write("seventeen.csv", reviews(17)),
        "valid": cli.write("valid.csv", valid[: valid_rows - 1] + valid[-1:]),
        "test": cli.table,
        "epochs": 5,
    }
    one, one_losses, one_tables = outcome(cli, device="cpu", **options)
    many, losses, tables = outcome(cli, device=f"xla-cpu:{devices}", **options)

    assert len(losses) == 10
    assert losses == pytest.approx(one_losses, abs=1e-4)
    assert many["metrics"] == pytest.approx(one["metrics"], abs=1e-4)
    assert (many["steps"], many["tokens"]) == (one["steps"], one["tokens"])
    assert [len(table) for table in tables] == [valid_rows, 40]
    for table, expected in zip(tables, one_tables, strict=True):
        assert [row["id"] for row in table] == [row["id"] for row in expected]
        assert column(table, "liked") == pytest.approx(column(expected, "liked"), abs=1e-4)

    # The saved model is the trained one, wherever it is read.
    for device in ("cpu", f"xla-cpu:{devices}"):
        assert column(cli.predict(device=device), "liked") == pytest.approx(column(tables[1], "liked"), abs=1e-5)


@pytest.mark.slow
def test_a_run_compiles_what_its_plan_did_and_a_second_one_nothing(cli, monkeypatch):
    draws = [{"text": "good " * (1 + number * number % 50), "liked": number % 2} for number in range(90)]
    options = {"device": "xla-cpu:2", "train": cli.write("uneven.csv", draws), "epochs": 2}
    monkeypatch.setenv("TIGHTFIT_CACHE", str(cli.folder / "cache"))
    plan, _ = plan_of(cli, dump_stablehlo=cli.folder / "programs", **options)
    programs = list((cli.folder / "programs").glob("*.mlir"))
    assert plan["compilations"] == len(programs) > 0
    assert len({re.search(r"-(\d+)-tokens", path.name)[1] for path in programs if "tokens" in path.name}) <= 3
    assert plan["device_bytes"] == sum(item["bytes"] for item in plan["items"])

    summary = summary_of(cli, **options)
    assert summary["compilations"] == 0
    assert (summary["steps"], summary["tokens"]) == (plan["steps"], plan["tokens"])
    assert summary_of(cli, **options, lr=3e-4, weight_decay=0.1)["compilations"] == 0


@pytest.mark.slow
def test_a_job_that_cannot_fit_stops_before_it_writes_and_names_the_memory_that_would_do(cli):
    options = {"device": "xla-cpu:2"}
    stderr = cli.train(status=3, device_memory="64KiB", **options).stderr
    assert not cli.out.exists()
    assert "needs at least" in stderr
    assert "AdamW moments" in stderr
    plan, _ = plan_of(cli, status=3, device_memory="64KiB", **options)
    assert (plan["fits"], plan["layout"]) == (False, "fully-sharded")

    cli.train(device_memory=plan["device_bytes"], **options)
    assert read_json(cli.out / "summary.json")["finished"]
    assert plan_of(cli, device_memory=re.search(r"--device-memory (\w+)", stderr)[1], **options)[0]["fits"]


@pytest.mark.slow
def test_f16_recovers_from_gradients_that_overflow_and_skips_no_step(cli):
    rows = [row | {"score": 3000 * row["score"]} for row in reviews(40)]
    options = {"train": cli.write("large.csv", rows), "label": "score", "epochs": 2, "no_standardize": True}
    exact = cli.folder / "exact"
    cli.train(device="cpu", out=exact, **options)
    cli.train(device="xla-cpu:2", precision="f16", **options)
    steps = steps_of(cli.out)
    assert steps[0]["loss_scale"] < 2**16
    for name in ("loss", "grad_norm"):
        assert column(steps, name) == pytest.approx(column(steps_of(exact), name), rel=0.01)
    assert_same_changes(cli.out, exact, cli.still(device="cpu", **options), weights=0.02, losses=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["f16", "bf16"])
def test_sixteen_bits_learn_what_f32_does(cli, precision):
    assert_sixteen_bits_learn_as_f32(cli, "xla-cpu", precision)


def test_a_signal_while_compiling_leaves_the_earlier_run_whole(cli, engine, monkeypatch):
    cli.train()
    before = files_in(cli.out)
    monkeypatch.setenv("TIGHTFIT_CACHE", "off")
    command = [str(word) for word in (engine, *cli.train_words(device="xla-cpu", overwrite=True))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("compiling"))
        process.terminate()
        assert "stopped on request while compiling" in process.communicate(timeout=120)[1]
    assert process.returncode == 143
    assert files_in(cli.out) == before


def test_underfed_devices_get_a_suggestion(cli):
    rows = cli.write("many.csv", reviews(400))
    _, stderr = plan_of(cli, device="xla-cpu:2", train=rows)
    batch_size, rate = re.search(r"--batch-size (\d+) --lr (\S+)", stderr).groups()
    assert float(rate) == pytest.approx(1e-3 * math.sqrt(int(batch_size) / 16), rel=0.05)


def test_a_plan_for_the_cpu_needs_no_weights_and_counts_the_steps(cli, tmp_path):
    model = make_tiny_model(tmp_path / "bare", "bert")
    (model / "model.safetensors").unlink()
    plan, _ = plan_of(cli, model=model, epochs=2.5)
    summary = summary_of(cli, epochs=2.5)
    assert plan["fits"]
    assert "estimated_cycles" not in plan
    assert (plan["steps"], plan["tokens"]) == (summary["steps"], summary["tokens"])


def test_flags_that_the_cpu_ignored_are_not_recorded(cli):
    cli.train(layout="fully-sharded", device_memory="1GiB")
    recorded = read_json(cli.out / "config.json")
    assert (recorded["device"], recorded["layout"], recorded["device_memory"]) == ("cpu", "auto", None)


@pytest.mark.release_only
@pytest.mark.parametrize(("layout", "copies_on_devices"), [("replicated", 8 * 4), ("fully-sharded", 4)])
@pytest.mark.slow
@pytest.mark.usefixtures("optimizing_xla")
def test_the_host_holds_no_copy_of_the_model(cli, tmp_path, monkeypatch, layout, copies_on_devices):
    """A deeper model runs the same programs, so all that it adds to the peak is its state on the devices."""
    # Otherwise the heap keeps freed tensors, as many as the threads' timing makes it, and they would pass for a copy.
    monkeypatch.setenv("MALLOC_MMAP_THRESHOLD_", str(2**15))

    def peak_and_size(layers):
        sizes = {"hidden_size": 256, "intermediate_size": 1024, "num_hidden_layers": layers}
        model = make_tiny_model(tmp_path / f"model-{layers}", "bert", **sizes)
        options = flags(model=model, train=cli.table, text="text", label="liked", device="xla-cpu:8", layout=layout)
        # The plan fills the cache, so that the compiler's memory is in neither peak.
        cli.tightfit("plan", *EXACT, *options, "--max-steps", 2)
        done = cli.tightfit("train", *EXACT, *options, "--max-steps", 2, "--out", model / "run", "--json")
        plan = json.loads(cli.tightfit("plan", *EXACT, *options, "--max-steps", 2, "--json").stdout)
        return json.loads(done.stdout)["peak_host_bytes"], (model / "model.safetensors").stat().st_size, plan

    (small_peak, small, small_plan), (large_peak, large, large_plan) = peak_and_size(3), peak_and_size(19)
    on_devices = 8 * (large_plan["device_bytes"] - small_plan["device_bytes"])
    assert on_devices >= 0.99 * copies_on_devices * (large - small)
    assert large_peak - small_peak - on_devices < large - small
