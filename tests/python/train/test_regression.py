"""--label-transform, the metrics of each target, and where a regression's bias starts."""

import re

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from scipy import stats
from sklearn import metrics

from cli_support import Commands, column, distinct_reviews, losses_of, read_json, read_table, results_in
from report_support import read_report
from tiny_models import make_tiny_model

NAMES = ["root", "leaf", "ear"]
TRANSFORMS = {"log1p": (np.log1p, np.expm1), "log10p": (lambda y: np.log10(1 + y), lambda z: 10**z - 1)}
STILL = {"lr": 0, "max_steps": 1}


def expression(count=48, spread=1.0):
    """Long-tailed amounts, a few of them missing."""
    draw = np.random.default_rng(0)
    values = draw.lognormal([1, 2, 3], spread, (count, 3)).round(3)
    values[draw.random(values.shape) < 0.1] = np.nan
    return values


VALUES = expression()


def rows_of(values):
    pairs = zip(distinct_reviews(len(values)), values.tolist(), strict=True)
    return [{"text": row["text"], "y": str(labels), "w": 2 * row["liked"] + row["strong"]} for row, labels in pairs]


def matrix(rows, ending=""):
    return np.array([column(rows, name + ending) for name in NAMES]).T


def train(cli, values=VALUES, **options):
    table = cli.write("amounts.csv", rows_of(values))
    return cli.train(**({"train": table, "label": "y", "label_names": NAMES} | options))


def bias_of(folder):
    return load_file(folder / "model/model.safetensors")["classifier.bias"]


@pytest.fixture(scope="module", params=TRANSFORMS)
def run(request, tightfit, tiny_bert, tmp_path_factory):
    """Two folds under a transform, with every table."""
    cli = Commands(tightfit, tiny_bert, tmp_path_factory.mktemp("run"))
    cli.table = cli.write("amounts.csv", rows_of(VALUES))
    cli.sample = cli.write("sample.csv", [{"id": row} | dict.fromkeys(NAMES, 0) for row in range(len(VALUES))])
    tables = {"valid": cli.table, "test": cli.table, "sample_submission": cli.sample}
    cli.done = train(cli, label_transform=request.param, folds=2, epochs=2, **tables)
    cli.transform = request.param
    cli.forward, cli.backward = TRANSFORMS[request.param]
    return cli


def expected_metrics(truth, values, forward):
    """Overall, and for each target."""

    def four(a, b):
        a, b = a[~np.isnan(a)], b[~np.isnan(a)]
        found = {"mse": metrics.mean_squared_error(a, b), "r2": metrics.r2_score(a, b)}
        return found | {"pearson": stats.pearsonr(a, b).statistic, "spearman": stats.spearmanr(a, b).statistic}

    each = {
        name: four(a, b) | {f"transformed_{key}": value for key, value in four(forward(a), forward(b)).items()}
        for name, a, b in zip(NAMES, truth.T, values.T, strict=True)
    }
    overall = {key: np.mean([one[key] for one in each.values()]) for key in each[NAMES[0]]}
    loss = np.nanmean((forward(truth) - forward(values)) ** 2)
    return overall | {"mse": np.nanmean((truth - values) ** 2), "transformed_mse": loss, "loss": loss}, each


def test_metrics_agree_with_the_predictions_on_both_scales(run):
    summary = read_json(run.out / "summary.json")
    for reported, prefix, file in (
        (summary, "", "oof.csv"),
        (summary, "valid_", "valid_predictions.csv"),
        (summary, "test_", "test_predictions.csv"),
        (run.evaluate(), "", "test_predictions.csv"),
    ):
        overall, each = expected_metrics(VALUES, matrix(read_table(run.out / file)), run.forward)
        found = [reported[f"{prefix}metrics"], *(reported[f"{prefix}metrics_by_target"][name] for name in NAMES)]
        for ours, expected in zip(found, [overall, *each.values()], strict=True):
            assert {key: ours[key] for key in expected} == pytest.approx(expected, rel=1e-4, abs=1e-5)
    assert read_json(run.out / "config.json")["metric"] == "transformed_mse"


def test_the_transform_is_undone_after_the_mean_of_the_folds(run):
    logits, values = run.predict(per_fold=True, output="logit"), run.predict(per_fold=True)
    assert matrix(logits) == pytest.approx((matrix(logits, "_fold0") + matrix(logits, "_fold1")) / 2, rel=1e-6)
    for ending in ("", "_fold0", "_fold1"):
        assert matrix(values, ending) == pytest.approx(run.backward(matrix(logits, ending)), rel=1e-5)
    for written in (read_table(run.out / "submission.csv"), run.predict(sample_submission=run.sample)):
        assert matrix(written) == pytest.approx(matrix(values), rel=1e-4)


def test_the_model_card_undoes_it_in_transformers(run):
    folder = run.out / "fold-0/model"
    names = {"FOLDER": folder}
    with torch.no_grad():
        exec(re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1], names)
    ours = run.predict(model=folder, data=run.write("one.csv", [{"text": "some text"}]))
    assert matrix(ours) == pytest.approx(names["scores"].numpy(), rel=1e-4)


def test_each_target_has_a_line_in_the_output_and_in_the_report(run):
    each = read_json(run.out / "summary.json")["metrics_by_target"]
    heading, *lines = (line.split() for line in run.done.stdout.split("\n\n")[1].splitlines())
    for line in lines:
        expected = [each[line[-1].strip('"')][name] for name in heading[:-2]]
        assert list(map(float, line[:-1])) == pytest.approx(expected, abs=1e-4, rel=1e-2)
    assert (len(lines), len(heading), heading[-2:]) == (3, 9, ["target", "(out-of-fold)"])

    page = read_report(run.out)
    records = page.section("by-target").all(style="sheet")[0].records()
    assert [record["target"] for record in records] == NAMES
    assert column(records, "transformed_r2") == pytest.approx([each[n]["transformed_r2"] for n in NAMES], abs=1e-4)
    assert f"true ({run.transform})" in page.section("targets").text

    predicted = matrix(read_table(run.out / "oof.csv"))
    losses = np.nanmean((run.forward(VALUES) - run.forward(predicted)) ** 2, axis=1)
    worst = page.section("worst").records()[0]
    row = np.nanargmax(losses)
    assert (int(worst["id"]), float(worst["loss"])) == (row, pytest.approx(losses[row], rel=1e-3))
    assert f"{np.nanmax(VALUES[row]):.6g}" in worst["label"]


def test_a_second_stage_keeps_the_output_layer_only_under_the_same_transform(run, cli):
    source = run.out / "fold-0"
    train(cli, model=source, label_transform=run.transform, **STILL)
    assert np.array_equal(bias_of(cli.out), bias_of(source))
    train(cli, model=source, label_transform="none", valid_fraction=0, overwrite=True, **STILL)
    assert bias_of(cli.out) == pytest.approx(np.nanmean(VALUES, axis=0), rel=1e-6)
    refusal = cli.run("predict", model=[source, cli.out], out=cli.folder / "mean.csv", status=2).stderr
    assert "the same --label-transform" in refusal


def test_training_under_a_transform_is_training_on_its_values(cli):
    train(cli, label_transform="log1p", out=cli.folder / "transformed")
    train(cli, np.log1p(VALUES))
    assert losses_of(cli.folder / "transformed") == pytest.approx(losses_of(cli.out), rel=1e-5)


def test_predictions_stay_finite_where_undoing_would_overflow(cli):
    train(cli, np.full((24, 3), 3.4e38), label_transform="log10p", test=cli.folder / "amounts.csv", **STILL)
    assert matrix(cli.predict(output="logit")).max() > np.log10(np.finfo(np.float32).max)
    assert np.isfinite(matrix(read_table(cli.out / "test_predictions.csv"))).all()
    assert np.isfinite(read_json(cli.out / "summary.json")["test_metrics"]["mse"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_transform": "log1p"}, "--label-transform is for a regression"),
        ({"label_transform": "log1p", "task": "binary"}, "--label-transform: is for a regression"),
        ({"label_transform": "log1p", "label": "score"}, 'column "score": log1p cannot take "-'),
        ({"label": "score", "metric": "transformed_r2"}, "needs --label-transform"),
    ],
)
def test_a_transform_that_cannot_apply_is_refused(cli, options, message):
    assert message in cli.refusal(**options)


@pytest.mark.parametrize(
    ("values", "transform", "hints"),
    [
        (expression(400, 1.5), None, True),
        (expression(400, 1.5), "log1p", False),
        (expression(400, 0.3), None, False),
        (expression(400, 1.5) - 5, None, False),
    ],
)
def test_heavily_skewed_amounts_get_a_hint(cli, values, transform, hints):
    words = cli.train_words(train=cli.write("t.csv", rows_of(values)), label="y", label_transform=transform)
    assert ("--label-transform log1p" in cli.tightfit("plan", *words[1:]).stderr) == hints


def test_each_folds_bias_starts_at_the_weighted_mean_of_its_own_training_rows(cli):
    options = {"label_transform": "log1p", "weight": "w", "folds": 2, **STILL}
    train(cli, **options)
    folds, weights = np.array(column(read_table(cli.out / "oof.csv"), "fold")), np.array(column(rows_of(VALUES), "w"))
    for fold in (0, 1):
        targets = np.ma.masked_invalid(np.log1p(VALUES[folds != fold]))
        expected = np.ma.average(targets, axis=0, weights=weights[folds != fold]).filled()
        assert bias_of(cli.out / f"fold-{fold}") == pytest.approx(expected, rel=1e-6)


def test_a_fold_of_a_regression_is_the_same_alone_and_resumed(cli):
    train(cli, folds=2, out=cli.folder / "whole")
    train(cli, folds=2, fold=1)
    train(cli, folds=2, resume=True)
    assert results_in(cli.out) == results_in(cli.folder / "whole")


def test_a_stock_output_layer_keeps_its_bias_unless_the_scale_changes(cli):
    folder = make_tiny_model(cli.folder / "model", "bert", head=True, num_labels=3)
    train(cli, model=folder, no_standardize=True, **STILL)
    assert np.array_equal(bias_of(cli.out), bias_of(cli.folder))
    train(cli, model=folder, label_transform="log1p", valid_fraction=0, overwrite=True, **STILL)
    assert bias_of(cli.out) == pytest.approx(np.nanmean(np.log1p(VALUES), axis=0), rel=1e-6)
