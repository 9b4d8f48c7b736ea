"""--ema evaluates and exports a moving average of the weights."""

import copy
import json

import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import get_ema_multi_avg_fn

from cli_support import SUBJECTS, column, losses_of, read_json, read_table, results_in, reviews
from model_parity import load
from tiny_models import make_tiny_model
from torch_steps import PLAIN_STEPS, assert_same_weights, train_in_torch
from weight_changes import LARGE_STEPS, assert_same_changes


# The decay reaches the first within ten steps, and is still rising to the second.
@pytest.mark.parametrize("decay", [0.3, 0.99])
def test_the_export_is_pytorchs_average(cli, decay):
    start = cli.still(label="subject", max_steps=1) / "model"
    cli.train(**PLAIN_STEPS, model=start, label="subject", ema=decay)
    rows, average, steps = reviews(40), copy.deepcopy(load(start).double()), iter(range(1, 11))
    labels = torch.tensor([SUBJECTS.index(row["subject"]) for row in rows])

    def follow(model):
        step = next(steps)
        update = get_ema_multi_avg_fn(min(decay, (1 + step) / (10 + step)))
        update(list(average.parameters()), list(model.parameters()), step)

    last, losses = train_in_torch(
        start, [row["text"] for row in rows], lambda logits, some: cross_entropy(logits, labels[some]), follow
    )
    assert losses_of(cli.out) == pytest.approx(losses, abs=1e-4)
    assert_same_weights(cli.out / "model", average, start)
    with pytest.raises(AssertionError):
        assert_same_weights(cli.out / "model", last, start)


@pytest.mark.parametrize("options", [{"keep": "last"}, {"keep": "best", "metric": "loss", "lr": 3e-2}, {"folds": 2}])
def test_evaluations_are_of_the_average_and_leave_the_steps_alone(cli, options):
    options |= {"eval_every": 2, "batch_size": 4, "epochs": 2}
    cli.train(**options, out=cli.folder / "plain")
    cli.train(**options, ema=0.9)
    assert losses_of(cli.out) == losses_of(cli.folder / "plain")
    assert results_in(cli.out) != results_in(cli.folder / "plain")
    stored = read_table(cli.out / ("oof.csv" if "folds" in options else "valid_predictions.csv"))
    stored = [row for row in stored if row.get("fold", "1") == "1"]
    again = {row["id"]: row for row in cli.predict(model=cli.out / "fold-1" if "folds" in options else cli.out)}
    assert column(stored, "liked") == pytest.approx(column([again[row["id"]] for row in stored], "liked"), abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"keep": "best", "metric": "loss", "lr": 3e-2},
        {"state": "bf16", "spill_dir": "."},
        {"lora": 2, "precision": "int16"},
    ],
)
def test_a_run_that_is_stopped_at_every_step_ends_with_the_same_bits(cli, options, monkeypatch):
    monkeypatch.chdir(cli.folder)
    options |= {"ema": 0.9, "max_steps": 5, "eval_every": 2, "batch_size": 4}
    cli.train(**options, out=cli.folder / "unbroken")
    for _ in range(5):
        cli.train(**options, resume=True, max_time="0.001s")
    assert read_json(cli.out / "summary.json")["finished"]
    assert results_in(cli.out) == results_in(cli.folder / "unbroken")


@pytest.mark.parametrize(
    "options",
    [
        {"spill_dir": "."},
        pytest.param({"device": "xla-cpu:3", "layout": "sharded-optimizer"}, marks=pytest.mark.slow),
        {"device": "xla-cpu:3", "layout": "fully-sharded"},
    ],
)
def test_the_average_is_the_same_wherever_the_state_lies(cli, options, monkeypatch):
    monkeypatch.chdir(cli.folder)
    job = LARGE_STEPS | {"ema": 0.9, "max_steps": 6, "eval_every": 3, "keep": "last"}
    cli.train(**job, out=cli.folder / "plain")
    cli.train(**job | options)
    assert_same_changes(cli.out, cli.folder / "plain", cli.still(**job), weights=1e-3, losses=1e-3)


def test_the_plan_counts_the_average(cli):
    # With a tiny model, the plan's peak would be that of reading the table.
    model = make_tiny_model(cli.folder / "wide", "bert", hidden_size=512, intermediate_size=2048)
    plan = json.loads(cli.tightfit("plan", *cli.train_words(ema=0.9, model=model, json=True)[1:]).stdout)
    items = {item["name"]: item["bytes"] for item in plan["items"]}
    assert items["the moving average"] == items["weights"]
