"""Several ranks do what one process does."""

import json
import os
import re
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file

from cli_support import (
    EXACT,
    MEASURE,
    column,
    distinct_reviews,
    evaluations_of,
    flags,
    losses_of,
    names_in,
    read_json,
    read_table,
)
from tiny_models import make_tiny_model
from weight_changes import LARGE_STEPS, assert_same_changes

LAYOUTS = ["replicated", "sharded-optimizer", "fully-sharded"]
# Adam makes a whole step of a gradient that is only rounding, such as that of a key's bias.
COMPARABLE = {"eps": 1e-5, "epochs": 2}


def weights_in(file):
    """Less the keys' biases, which change no output, and which LAMB moves by their rounding whatever the epsilon."""
    return {name: values for name, values in load_file(file).items() if not name.endswith("key.bias")}


def assert_same_result(run, alone, tolerance=1e-4):
    assert losses_of(run) == pytest.approx(losses_of(alone), abs=tolerance)
    for ours, theirs in zip(evaluations_of(run), evaluations_of(alone), strict=True):
        assert ours["metrics"]["loss"] == pytest.approx(theirs["metrics"]["loss"], abs=tolerance)
    assert names_in(run) == names_in(alone)
    for table in alone.glob("*.csv"):
        ours, theirs = read_table(run / table.name), read_table(table)
        last = list(theirs[0])[-1]
        assert column(ours, last) == pytest.approx(column(theirs, last), abs=tolerance)
    files = list(alone.rglob("*.safetensors"))
    assert files
    for file in files:
        torch.testing.assert_close(weights_in(run / file.relative_to(alone)), weights_in(file), rtol=0, atol=tolerance)


@pytest.fixture
def alone(cli):
    def train(**options):
        cli.train(**options | {"out": cli.folder / "alone"})
        return cli.folder / "alone"

    return train


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_losses_predictions_and_weights_equal_one_processs(cli, mpi, alone, ranks, layout):
    """An epoch's last step has one row, so some ranks get none."""
    test = cli.write("test.csv", distinct_reviews(7))
    options = COMPARABLE | {"dropout": 0.1, "batch_size": 7, "test": test, "layout": layout}
    done = mpi.run(ranks, cli.train_words(**options, json=True))
    assert_same_result(cli.out, alone(**options))
    assert read_json(cli.out / "plan.json")["layout"] == layout
    assert json.loads(done.stdout) == read_json(cli.out / "summary.json")
    assert done.stderr.count("\nsteps ") == 1
    assert f"{ranks} on 1 host" in done.stderr


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({"folds": 2, "label": "score", "keep": "best", "lr": 2e-2, "layout": "fully-sharded"}, 1e-3),
        ({"optimizer": "lamb", "pooling": "mean", "label": "subject", "layout": "sharded-optimizer"}, 1e-4),
        ({"lora": 2, "export": ["model", "adapter"], "weight": "length", "layout": "fully-sharded"}, 1e-4),
        ({"freeze": 1, "label": ["liked", "strong"], "class_weight": "balanced"}, 1e-4),
        ({"spill_dir": True}, 1e-4),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_other_jobs_equal_one_processs(cli, mpi, alone, disk, options, tolerance):
    options = COMPARABLE | options | ({"spill_dir": disk} if "spill_dir" in options else {})
    mpi.run(3, cli.train_words(**options))
    expected = alone(**options)
    assert_same_result(cli.out, expected, tolerance)
    # LAMB and LoRA move some weights by little more than the tolerance.
    assert_same_changes(cli.out, expected, cli.still(**options), weights=1e-4, losses=1e-4)


@pytest.mark.parametrize("options", [{"layout": "fully-sharded"}, {"layout": "sharded-optimizer", "lora": 2}])
def test_int16_changes_the_weights_as_in_one_process(cli, mpi, alone, options):
    options = COMPARABLE | options | {"precision": "int16"}
    mpi.run(2, cli.train_words(**options))
    assert_same_result(cli.out, alone(**options), 1e-3)


def test_every_rank_resumes_in_the_runs_own_precision(cli, mpi):
    cli.train(precision="bf16", max_time="0.001s")
    mpi.run(2, cli.train_words(precision="auto", resume=True))
    assert read_json(cli.out / "config.json")["precision"] == "bf16"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bf16_changes_the_weights_as_in_one_process(cli, mpi, alone, layout):
    options = COMPARABLE | LARGE_STEPS | {"precision": "bf16", "state": "bf16", "layout": layout}
    mpi.run(3, cli.train_words(**options))
    expected = alone(**options)
    assert_same_result(cli.out, expected, 2e-2)
    assert_same_changes(cli.out, expected, cli.still(**options), weights=0.2, losses=0.03)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tied_word_table_is_summed_once_whole(cli, mpi, tmp_path, layout):
    """It is larger than one round of a transfer, too."""
    sizes = {"vocab_size": 20_011, "auto_class": transformers.AutoModelForMaskedLM}
    model = make_tiny_model(tmp_path / "lm", "roberta", **sizes)
    words = ["pretrain", *EXACT, *flags(model=model, train=cli.table, text="text", lr=1e-3, **COMPARABLE)]
    mpi.run(2, [*words, "--layout", layout, "--out", cli.out])
    cli.tightfit(*words, "--out", cli.folder / "alone")
    assert_same_result(cli.out, cli.folder / "alone")


def test_a_checkpoint_resumes_on_any_number_of_ranks(cli, mpi, alone):
    one_step = COMPARABLE | {"resume": True, "max_time": "0.001s", "device": "cpu"}
    mpi.run(3, cli.train_words(**one_step, layout="fully-sharded"))
    cli.train(**one_step, layout="fully-sharded")
    mpi.run(2, cli.train_words(**one_step, layout="replicated"))
    mpi.run(3, cli.train_words(**one_step, layout="sharded-optimizer"))
    assert len(losses_of(cli.out)) == 4
    for _ in ("to the end", "with nothing left to do"):
        mpi.run(2, cli.train_words(**COMPARABLE, resume=True, layout="fully-sharded"))
        assert_same_result(cli.out, alone(**COMPARABLE, overwrite=True))


def test_predict_and_evaluate_give_each_row_once(cli, mpi):
    cli.train(folds=2)
    rows = cli.write("rows.csv", distinct_reviews(301))
    shared = [*EXACT, *flags(model=cli.out, data=rows)]
    mpi.run(3, ["predict", *shared, "--out", cli.folder / "shared.csv"])
    ours, theirs = read_table(cli.folder / "shared.csv"), cli.predict(data=rows)
    assert column(ours, "liked") == pytest.approx(column(theirs, "liked"), abs=1e-5)
    scored = json.loads(mpi.run(2, ["evaluate", *shared, "--json"]).stdout)
    assert scored["rows"] == 301
    assert scored["metrics"]["loss"] == pytest.approx(cli.evaluate(data=rows)["metrics"]["loss"], abs=1e-5)


def test_only_rank_0_touches_out_and_answers(cli, mpi):
    mpi.run_each(cli.train_words(), cli.train_words(out=cli.folder / "elsewhere"))
    assert not (cli.folder / "elsewhere").exists()
    assert mpi.run(2, ["--version"]).stdout.count("tightfit") == 1
    ids = cli.folder / "ids.jsonl"
    mpi.run(2, ["tokenize", *flags(model=cli.model, data=cli.table, text="text", out=ids)])
    assert len(ids.read_text().splitlines()) == 40


def test_ranks_on_one_host_share_its_cores_and_default_budget(cli, mpi):
    words = ["plan", "--json", *flags(model=cli.model, train=cli.table, text="text", label="liked")]
    one, two = cli.tightfit(*words), mpi.run(2, words)
    threads = [int(re.search(r"cpu, (\d+) thread", done.stderr)[1]) for done in (one, two)]
    assert threads[1] == max(1, threads[0] // 2)
    budgets = [re.search(r"up to ([\d.]+) ([MG])iB", done.stderr) for done in (one, two)]
    mebibytes = [float(found[1]) * (1024 if found[2] == "G" else 1) for found in budgets]
    assert mebibytes[1] == pytest.approx(mebibytes[0] / 2, rel=0.2)


@pytest.mark.slow
@pytest.mark.release_only
def test_the_smallest_budget_decides_the_layout_and_every_rank_keeps_its_plan(cli, mpi, alone, engine, tmp_path):
    sizes = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 8, "initializer_range": 0.02}
    rows = [row | {"text": row["text"] * 4} for row in distinct_reviews(40)]
    options = {"model": make_tiny_model(tmp_path / "wide", "bert", **sizes), "train": cli.write("long.csv", rows)}
    options |= {"eps": 1e-5, "lr": 1e-5, "save_every": 2}
    plan = json.loads(mpi.run(2, ["plan", "--json", *cli.train_words(**options)[1:]]).stdout)
    assert plan["layout"] == "replicated"
    budget = plan["minimum_host_bytes"] + 2**20

    def measured(rank, **own):
        script = MEASURE.replace(
            "file=sys.stderr", f"file=open({os.fspath(tmp_path / f'peak-{rank}')!r}, 'w'), flush=True"
        )
        return [sys.executable, "-S", "-c", script, engine, *cli.train_words(**options, **own)]

    mpi.run_whole(measured(0), measured(1, memory=budget))
    plan = read_json(cli.out / "plan.json")
    assert plan["layout"] == "fully-sharded"
    for rank in (0, 1):
        assert int((tmp_path / f"peak-{rank}").read_text().split()[0]) <= plan["host_bytes"] <= budget
    assert_same_result(cli.out, alone(**options))
