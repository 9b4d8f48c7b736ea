"""Which weights a run keeps, and what it says when training goes wrong."""

import json
import random

import pytest

from cli_support import column, evaluations_of, files_in, names_in, read_json, read_table, reviews, steps_of
from tiny_models import make_tiny_model


@pytest.fixture
def contrary(cli):
    """Validation rows on which the model gets worse as it learns."""
    return cli.write(
        "contrary.csv", [row | {"liked": 1 - row["liked"], "text": row["text"] + " ."} for row in reviews(16, seed=1)]
    )


def summary_of(cli, **options):
    return json.loads(cli.train(json=True, **options).stdout)


@pytest.mark.parametrize("device", ["cpu", "xla-cpu:2"])
def test_the_best_weights_are_those_of_a_run_that_ended_there(cli, contrary, device):
    unseen = cli.write("unseen.csv", [{"text": "red blue xyz"}])
    options = {"valid": contrary, "test": unseen, "schedule": "constant", "warmup": 0, "lr": 3e-3, "device": device}
    summary = summary_of(cli, max_steps=25, eval_every=4, metric="loss", **options)
    evaluations = evaluations_of(cli.out)
    assert [line["step"] for line in evaluations] == [4, 8, 12, 16, 20, 24, 25]
    best = min(evaluations, key=lambda line: line["metrics"]["loss"])
    assert summary["metrics"] == best["metrics"]
    assert summary["folds"][0]["kept_step"] == best["step"] < 24
    assert "checkpoint" not in names_in(cli.out)

    short = cli.folder / "short"
    cli.train(max_steps=best["step"], keep="last", out=short, **options)
    for name in ("model/model.safetensors", "valid_predictions.csv", "test_predictions.csv"):
        assert (cli.out / name).read_bytes() == (short / name).read_bytes()


def test_keep_last_takes_the_last_evaluation_and_is_the_default_with_folds(cli, contrary):
    summary = summary_of(cli, valid=contrary, epochs=8, lr=3e-3, metric="loss", keep="last")
    assert summary["metrics"] == evaluations_of(cli.out)[-1]["metrics"]
    cli.train(folds=2, overwrite=True)
    assert read_json(cli.out / "config.json")["keep"] == "last"


def test_among_equal_scores_the_lower_loss_is_kept(cli):
    summary = summary_of(cli, valid=cli.table, epochs=20, lr=3e-3)
    perfect = [line["metrics"] for line in evaluations_of(cli.out) if line["metrics"]["auc"] == 1]
    assert len(perfect) > 1
    assert summary["metrics"]["loss"] == min(metrics["loss"] for metrics in perfect)


def test_patience_ends_the_run_well(cli, contrary):
    summary = summary_of(cli, valid=contrary, max_steps=500, eval_every=2, metric="loss", patience=3, warmup=0, lr=3e-3)
    assert summary["finished"]
    assert summary["steps"] == summary["folds"][0]["kept_step"] + 3 * 2


def test_a_metric_that_the_rows_leave_undefined_keeps_the_last_weights_and_says_so(cli):
    one_class = cli.write("one.csv", [{"text": "red", "liked": 1}, {"text": "blue", "liked": 1}])
    summary = summary_of(cli, valid=one_class, epochs=2)
    assert summary["folds"][0]["kept_step"] == summary["steps"]
    assert any("leave auc undefined" in warning for warning in summary["warnings"])


@pytest.mark.parametrize("options", [{"keep": "best"}, {"patience": 2}])
def test_choosing_needs_validation_rows(cli, options):
    assert "needs validation rows" in cli.refusal(valid_fraction=0, **options)


def ninety_ten(count):
    draw = random.Random(0)
    return [
        {"text": f"{draw.choice(['film', 'food'])} {'awful' if n % 10 == 0 else 'good'} {n}", "liked": int(n % 10 > 0)}
        for n in range(count)
    ]


@pytest.mark.parametrize("valid_fraction", [0.2, 0])
def test_a_collapse_is_reported_early_and_a_healthy_run_is_not(cli, valid_fraction):
    options = {
        "train": cli.write("skewed.csv", ninety_ten(200)),
        "max_steps": 300,
        "valid_fraction": valid_fraction,
        "keep": "last",
    }
    healthy = cli.train(lr=2e-3, quiet=True, out=cli.folder / "healthy", **options)
    assert healthy.stderr == ""
    collapsed = cli.train(lr=0.5, quiet=True, **options)
    assert "collapsed to a constant" in collapsed.stderr
    assert int(collapsed.stderr.split("at step ")[1].split(",")[0]) <= 150
    assert "the model is not learning" in collapsed.stderr
    assert read_json(cli.out / "summary.json")["folds"][0]["collapsed"]


def test_a_collapsed_fold_is_marked_and_left_out_of_the_mean(cli):
    # Each fold trains on the other's rows, and the labels of fold 0 are all alike.
    rows = [row | {"part": 1} for row in ninety_ten(100)]
    rows += [row | {"liked": 1, "part": 0} for row in ninety_ten(100)]
    table = cli.write("parts.csv", rows)
    done = cli.train(train=table, test=table, fold_column="part", max_steps=150, lr=1e-2, json=True)
    assert [(fold["collapsed"], fold["blended"]) for fold in json.loads(done.stdout)["folds"]] == [
        (False, True),
        (True, False),
    ]
    assert "have collapsed to a constant: 1" in done.stderr
    blended = column(read_table(cli.out / "test_predictions.csv"), "liked")
    assert blended == pytest.approx(column(cli.predict(model=cli.out / "fold-0", data=table), "liked"), abs=1e-5)
    assert blended == pytest.approx(column(cli.predict(data=table), "liked"), abs=1e-5)
    assert len(read_table(cli.out / "oof.csv")) == len(rows)


@pytest.fixture(scope="module")
def regressor(tmp_path_factory):
    """A new output layer would start at the labels' mean, and so take a spoilt label into every step."""
    return make_tiny_model(tmp_path_factory.mktemp("regressor"), "bert", head=True, num_labels=1)


@pytest.mark.parametrize("device", ["cpu", "xla-cpu:2"])
def test_a_step_with_an_infinite_gradient_changes_nothing_and_is_counted(cli, regressor, device):
    rows = reviews(12)
    options = {
        "model": regressor,
        "label": "score",
        "batch_size": 4,
        "no_shuffle": True,
        "valid_fraction": 0,
        "schedule": "constant",
        "warmup": 0,
    }
    options |= {"no_standardize": True, "dropout": 0, "device": device, "test": cli.table}
    spoilt = rows[:4] + [row | {"score": 1e30} for row in rows[:4]] + rows[4:]
    summary = summary_of(cli, train=cli.write("spoilt.csv", spoilt), **options)
    assert (summary["steps"], summary["skipped_steps"]) == (4, 1)
    assert [line.get("skipped", False) for line in steps_of(cli.out)] == [False, True, False, False]
    assert "step 2 was skipped" in summary["warnings"][0]
    cli.train(train=cli.write("clean.csv", rows), out=cli.folder / "clean", **options)
    expected = column(read_table(cli.folder / "clean/test_predictions.csv"), "score")
    assert column(read_table(cli.out / "test_predictions.csv"), "score") == pytest.approx(expected, abs=1e-6)


def test_several_such_steps_in_a_row_stop_the_run_with_the_last_checkpoint_intact(cli, regressor):
    rows = reviews(12) + [row | {"score": 1e30} for row in reviews(24)]
    options = {
        "model": regressor,
        "train": cli.write("spoilt.csv", rows),
        "label": "score",
        "batch_size": 4,
        "no_shuffle": True,
        "valid_fraction": 0,
        "save_every": 1,
        "no_standardize": True,
    }
    assert "The checkpoint after step 3 is intact" in cli.train(status=1, **options).stderr
    before = files_in(cli.out / "checkpoint")
    assert sorted(before) == ["fold-0-step-2.checkpoint", "fold-0-step-3.checkpoint"]
    assert "after step 3 of 9" in cli.train(status=1, resume=True, **options).stderr
    assert files_in(cli.out / "checkpoint") == before
