"""The linear baseline and the best constant, which stand beside a run's score."""

import json
import random

import numpy as np
import pytest

from cli_support import LEARNS, column, distinct_reviews, read_json, read_table
from report_support import read_report
from tiny_models import WORDS


def summary_of(cli, rows, **options):
    return json.loads(cli.train(train=cli.write("rows.csv", rows), json=True, overwrite=True, **options).stdout)


def random_text(draw, words=8):
    return " ".join(draw.choices(WORDS, k=words))


@pytest.mark.parametrize(
    ("label", "metric"), [("liked", "auc"), ("subject", "accuracy"), (["liked", "strong"], "auc"), ("length", "r2")]
)
def test_the_baseline_learns_each_task_whatever_the_model_does(cli, label, metric):
    summary = summary_of(cli, distinct_reviews(300), label=label, lr=0)
    assert summary["baseline_metrics"][metric] > 0.9
    assert summary["baseline_metrics"]["loss"] < summary["constant_metrics"]["loss"] / 3
    assert summary["baseline_metrics"].keys() == summary["metrics"].keys()


def test_the_constant_and_the_baseline_are_in_the_labels_own_unit(cli):
    rows = [row | {"price": 5000 + 1000 * row["length"]} for row in distinct_reviews(200)]
    summary = summary_of(cli, rows, label="price")
    held_out = {row["id"] for row in read_table(cli.out / "valid_predictions.csv")}
    train, valid = (np.array(column([r for r in rows if (r["id"] in held_out) == part], "price")) for part in (0, 1))
    assert summary["constant_metrics"]["mse"] == pytest.approx(np.mean((valid - train.mean()) ** 2), rel=1e-4)
    assert summary["baseline_metrics"]["rmse"] < valid.std() / 3


@pytest.mark.parametrize("split", [{"valid_fraction": 0.3}, {"folds": 3}])
def test_the_baseline_never_sees_the_rows_that_score_it(cli, split):
    draw = random.Random(0)
    summary = summary_of(cli, [{"text": random_text(draw), "liked": n % 2} for n in range(600)], **split)
    assert summary["baseline_metrics"]["auc"] < 0.6
    assert summary["baseline_metrics"]["loss"] == pytest.approx(summary["constant_metrics"]["loss"], rel=0.05)
    assert summary["constant_metrics"]["auc"] == 0.5


def test_the_baseline_reads_the_order_of_words(cli):
    rows = [{"text": f"{['red blue', 'blue red'][n % 2]} {n}", "liked": n % 2} for n in range(200)]
    assert summary_of(cli, rows)["baseline_metrics"]["accuracy"] == 1


def test_the_baseline_sees_what_a_pair_shares(cli):
    draw = random.Random(0)
    rows = []
    for number in range(300):
        words = draw.sample(WORDS, 8)
        second = draw.sample(words[:4], 4) if number % 2 else words[4:]
        rows.append({"text": " ".join(words[:4]), "other": " ".join(second), "liked": number % 2})
    assert summary_of(cli, rows, text=["text", "other"])["baseline_metrics"]["accuracy"] == 1


def test_the_baseline_follows_the_rows_weights(cli):
    rows = [row | {"trust": 1} for row in distinct_reviews(100)]
    rows += [row | {"liked": 1 - row["liked"], "trust": 0} for row in distinct_reviews(300, start=100)]
    valid = cli.write("valid.csv", distinct_reviews(50, start=400))
    assert summary_of(cli, rows, weight="trust", valid=valid)["baseline_metrics"]["auc"] > 0.95


def test_a_loss_to_the_baseline_is_said_in_the_last_lines_and_the_report(cli):
    done = cli.train(train=cli.write("rows.csv", distinct_reviews(300)), lr=1e-6, epochs=None)
    summary = read_json(cli.out / "summary.json")
    assert "loses to the baseline" in next(line for line in done.stdout.splitlines() if line.startswith("baseline"))
    assert "loses to the linear baseline" in summary["warnings"][-1]
    shown = {row["metric"]: row for row in read_report(cli.out).section("metrics").records()}
    assert float(shown["loss"]["linear baseline"]) == pytest.approx(summary["baseline_metrics"]["loss"], abs=1e-3)
    assert float(shown["auc"]["best constant"]) == 0.5


def test_a_run_has_the_same_baseline_however_its_folds_were_trained(cli):
    whole = summary_of(cli, distinct_reviews(60), folds=2, **LEARNS)
    for fold in (1, 0):
        done = cli.train(
            train=cli.folder / "rows.csv", folds=2, fold=fold, out=cli.folder / "parts", json=True, **LEARNS
        )
    assert json.loads(done.stdout)["baseline_metrics"] == whole["baseline_metrics"]


def test_the_constant_is_the_best_for_the_metrics_whatever_the_loss(cli):
    plain, balanced = (
        summary_of(cli, distinct_reviews(200), label="strong", class_weight=weight) for weight in (None, "balanced")
    )
    assert balanced["constant_metrics"] == plain["constant_metrics"]


def test_there_is_none_without_held_out_rows(cli):
    assert "baseline_metrics" not in summary_of(cli, distinct_reviews(40), valid_fraction=0)
