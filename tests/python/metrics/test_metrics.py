"""Metrics, against scikit-learn and SciPy on the engine's own logits. Repeated texts make many ties."""

import math
import random

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from cli_support import column, read_json, read_table, reviews
from tiny_models import make_tiny_model


def scored(cli, rows, names, **options):
    """The metrics of a briefly trained model on `rows`, and its logits. The run and `evaluate` must agree."""
    table = cli.write("valid.csv", rows)
    # Other texts, since a run leaves those that it has trained on out of its score.
    others = [row | {"text": f"{row['text']} again"} for row in read_table(options.pop("train", cli.table))]
    cli.train(train=cli.write("others.csv", others), valid=table, **options)
    reported = cli.evaluate(data=table)["metrics"]
    assert read_json(cli.out / "summary.json")["metrics"] == pytest.approx(reported, abs=2e-3)
    predicted = cli.predict(data=table, output="logit")
    # The file holds the fewest digits that give each f32 back.
    return reported, np.float32([column(predicted, name) for name in names]).T.astype(float)


def noisy_reviews():
    """The labels are those of other texts half of the time, so that equal texts have different labels."""
    draw = random.Random(0)
    pairs = zip(reviews(300, seed=1), reviews(300, seed=2), strict=True)
    return [row | {"text": draw.choice([row, other])["text"]} for row, other in pairs]


def test_binary(cli):
    rows = noisy_reviews()
    reported, logits = scored(cli, rows, ["mood"], label="mood", positive="happy", epochs=10)
    truth, logits = column(rows, "liked"), logits[:, 0]
    assert len(set(logits)) < len(logits) / 2
    expected = {
        "loss": metrics.log_loss(truth, special.expit(logits)),
        "auc": metrics.roc_auc_score(truth, logits),
        "accuracy": metrics.accuracy_score(truth, logits >= 0),
        "f1": metrics.f1_score(truth, logits >= 0),
        "average_precision": metrics.average_precision_score(truth, logits),
        "mcc": metrics.matthews_corrcoef(truth, logits >= 0),
        "qwk": metrics.cohen_kappa_score(truth, logits >= 0, weights="quadratic"),
    }
    assert reported == pytest.approx(expected, abs=1e-6)


def test_multiclass(cli):
    rows = noisy_reviews()
    classes = np.array(["day", "film", "food"])
    reported, logits = scored(cli, rows, [f"logit_{name}" for name in classes], label="subject", epochs=10)
    truth, chosen = [row["subject"] for row in rows], classes[logits.argmax(1)]
    expected = {
        "loss": metrics.log_loss(truth, special.softmax(logits, 1)),
        "auc": metrics.roc_auc_score(truth, special.softmax(logits, 1), multi_class="ovr"),
        "accuracy": metrics.accuracy_score(truth, chosen),
        "f1_macro": metrics.f1_score(truth, chosen, average="macro"),
        "f1_micro": metrics.f1_score(truth, chosen, average="micro"),
        "average_precision": metrics.average_precision_score(truth, special.softmax(logits, 1)),
        "mcc": metrics.matthews_corrcoef(truth, chosen),
        "qwk": metrics.cohen_kappa_score(truth, chosen, weights="quadratic"),
    }
    assert reported == pytest.approx(expected, abs=1e-6)


def test_multilabel(cli):
    rows, names = noisy_reviews(), ["liked", "strong"]
    reported, logits = scored(cli, rows, names, label=names, epochs=10)
    truth = np.array([column(rows, name) for name in names]).T
    expected = {
        "loss": metrics.log_loss(truth.ravel(), special.expit(logits.ravel())),
        "auc": metrics.roc_auc_score(truth, logits),
        "accuracy": metrics.accuracy_score(truth, logits >= 0),
        "f1_macro": metrics.f1_score(truth, logits >= 0, average="macro"),
        "f1_micro": metrics.f1_score(truth, logits >= 0, average="micro"),
        "average_precision": metrics.average_precision_score(truth, logits),
        "mcc": np.mean([metrics.matthews_corrcoef(*pair) for pair in zip(truth.T, logits.T >= 0, strict=True)]),
    }
    assert reported == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("names", [["score"], ["score", "length"]])
def test_regression(cli, names):
    rows = noisy_reviews()
    reported, values = scored(cli, rows, names, label=names, epochs=10)
    truth = np.array([column(rows, name) for name in names]).T
    mse = metrics.mean_squared_error(truth, values)
    expected = {
        "loss": mse,
        "mse": mse,
        "rmse": math.sqrt(mse),
        "mcrmse": metrics.root_mean_squared_error(truth, values),
        "mae": metrics.mean_absolute_error(truth, values),
        "r2": metrics.r2_score(truth, values),
        "pearson": np.mean([stats.pearsonr(*pair).statistic for pair in zip(truth.T, values.T, strict=True)]),
        "spearman": np.mean([stats.spearmanr(*pair).statistic for pair in zip(truth.T, values.T, strict=True)]),
    }
    assert reported == pytest.approx(expected, abs=1e-6)


def test_metrics_are_not_means_of_batch_means(cli):
    rows = reviews(5)
    cli.train(valid=cli.write("five.csv", rows), batch_size=4)
    chosen = [int(score >= 0.5) for score in column(read_table(cli.out / "valid_predictions.csv"), "liked")]
    chosen[-1] = 1 - chosen[-1]
    relabelled = cli.write("five.csv", [row | {"liked": label} for row, label in zip(rows, chosen, strict=True)])
    cli.train(valid=relabelled, batch_size=4, overwrite=True)
    assert read_json(cli.out / "summary.json")["metrics"]["accuracy"] == 0.8


def test_a_long_sum_in_bf16_keeps_growing(cli):
    cli.train(label="score")
    value = column(cli.predict(data=cli.write("one.csv", [{"text": "good"}]), precision="bf16"), "score")[0]
    table = cli.write("many.csv", [{"text": "good", "score": value + math.sqrt(0.7)}] * 10_000)
    assert cli.evaluate(data=table, precision="bf16")["metrics"]["loss"] == pytest.approx(0.7, abs=5e-4)


@pytest.mark.release_only
def test_evaluation_memory_grows_only_by_the_predictions(cli):
    model = make_tiny_model(cli.folder / "model", "bert", head=True, num_hidden_layers=1, num_labels=1)
    peaks = []
    for count in (1_000, 100_000):
        table = cli.write("rows.csv", [{"text": "good" + " " * 200, "liked": row % 2} for row in range(count)])
        result = cli.evaluate(model=model, data=table, text="text", label="liked", task="binary")
        assert result["rows"] == count
        peaks.append(result["peak_host_bytes"])
    # A logit and a target for each row, and the columns that ranking them needs.
    assert peaks[1] <= 1.05 * peaks[0] + 100_000 * 32
