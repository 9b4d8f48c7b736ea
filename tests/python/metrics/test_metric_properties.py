"""Every metric against scikit-learn or SciPy, on seeded cases with ties, soft and missing labels and absent classes."""

import json
import subprocess

import numpy as np
import pytest
import sklearn
from scipy import special, stats
from sklearn import metrics

CASES = 40
NAMES = (
    *("loss", "auc", "average_precision", "accuracy", "f1", "f1_macro", "f1_micro", "mcc", "qwk"),
    *("mse", "rmse", "mcrmse", "mae", "r2", "pearson", "spearman"),
)

# scikit-learn warns of the lopsided cases that are sought here.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def varies(values):
    return len(set(values)) > 1


def mean_over_outputs(statistic, truth, scores, defined=lambda *_: True):
    pairs = [(y[~np.isnan(y)], s[~np.isnan(y)]) for y, s in zip(truth.T, scores.T, strict=True)]
    values = [statistic(y, s) for y, s in pairs if len(y) and defined(y, s)]
    return np.mean(values) if values else None


def kappa(truth, chosen):
    def quadratic(y, s):
        return metrics.cohen_kappa_score(y, s, weights="quadratic")

    return mean_over_outputs(quadratic, truth, chosen, lambda y, s: varies([*y, *s]))


def ranking(truth, scores):
    return {
        "auc": mean_over_outputs(metrics.roc_auc_score, truth, scores, lambda y, _: varies(y)),
        "average_precision": mean_over_outputs(metrics.average_precision_score, truth, scores, lambda y, _: y.any()),
    }


def yes_or_no(targets, logits, _case):
    known = ~np.isnan(targets)
    truth, chosen = np.where(known, targets >= 0.5, np.nan), (logits >= 0).astype(float)
    # A soft target is a positive and a negative, weighted.
    shares, probabilities = targets[known], special.expit(logits[known])
    both = np.repeat([1, 0], len(shares))
    rows = known.any(1)
    expected = ranking(truth, logits) | {
        "loss": metrics.log_loss(both, np.tile(probabilities, 2), sample_weight=np.r_[shares, 1 - shares]),
        "accuracy": metrics.accuracy_score(np.where(known, truth, chosen)[rows], chosen[rows]),
        "mcc": mean_over_outputs(metrics.matthews_corrcoef, truth, chosen),
    }
    f1 = mean_over_outputs(metrics.f1_score, truth, chosen)
    if targets.shape[1] == 1:
        return expected | {"f1": f1, "qwk": kappa(truth, chosen)}
    return expected | {"f1_macro": f1, "f1_micro": metrics.f1_score(truth[known], chosen[known])}


def multiclass(shares, logits, case):
    rows, width = shares.shape
    truth, chosen, probabilities = shares.argmax(1), logits.argmax(1), special.softmax(logits, 1)
    order = np.array([int(name) if name.isdigit() else place for place, name in enumerate(case["classes"])])
    each_class = np.tile(np.arange(width), rows)
    return ranking(np.eye(width)[truth], probabilities) | {
        "loss": metrics.log_loss(each_class, probabilities.repeat(width, 0), sample_weight=shares.ravel()),
        "accuracy": metrics.accuracy_score(truth, chosen),
        "f1": metrics.f1_score(truth, chosen) if width == 2 else None,
        "f1_macro": metrics.f1_score(truth, chosen, average="macro"),
        "f1_micro": metrics.f1_score(truth, chosen, average="micro"),
        "mcc": metrics.matthews_corrcoef(truth, chosen),
        "qwk": kappa(order[truth, None], order[chosen, None]),
    }


def regression(targets, values, case):
    def correlation(of):
        return mean_over_outputs(lambda y, s: of(y, s).statistic, targets, values, lambda y, s: varies(y) and varies(s))

    known, table = ~np.isnan(targets), case["targets"]
    rounded = np.clip(np.round(values), np.fmin.reduce(table), np.fmax.reduce(table))
    mse = metrics.mean_squared_error(targets[known], values[known])
    return {
        "loss": mse,
        "mse": mse,
        "rmse": metrics.root_mean_squared_error(targets[known], values[known]),
        "mcrmse": mean_over_outputs(metrics.root_mean_squared_error, targets, values),
        "mae": metrics.mean_absolute_error(targets[known], values[known]),
        "r2": mean_over_outputs(metrics.r2_score, targets, values, lambda y, _: varies(y)),
        "pearson": correlation(stats.pearsonr),
        "spearman": correlation(stats.spearmanr),
        "qwk": None if np.nansum(table % 1) else kappa(targets, rounded),
    }


def draw_case(task, seed):
    draw = np.random.default_rng(seed)
    rows, soft = draw.choice([1, 2, 5, 20, 60]), draw.random() < 0.4
    width = 1 if task == "binary" else draw.integers(2 if task == "multiclass" else 1, 5)
    columns, classes = [f"y{number}" for number in range(width)], ["0", "1"] if task == "binary" else []
    # Rows come from a pool, which may be small, so that they tie.
    pool = np.float32(draw.normal(0, 2, (draw.choice([1, 3, 100]), width))).astype(float)
    if task != "multiclass" and draw.random() < 0.5:
        pool = np.round(2 * pool) / 2
    logits = pool[draw.integers(len(pool), size=rows)]

    if task == "multiclass":
        # Classes are absent, tie for the largest share, and are listed out of their numbers' order.
        parts = 4 if soft else 1
        targets = draw.multinomial(parts, draw.dirichlet(np.full(width, 0.7)), rows) / parts
        classes = columns if draw.random() < 0.5 else [str(name) for name in draw.permutation(12)[:width]]
    elif task == "regression":
        targets = draw.integers(-2, 4, (rows, width)) / (4 if soft else 1)
    else:
        parts = 4 if soft else 1
        targets = draw.binomial(parts, draw.choice([0, 0.2, 0.5, 0.5, 1], width), (rows, width)) / parts
    if task != "multiclass" and width > 1:
        targets[draw.random((rows, width)) < draw.choice([0, 0.3, 0.8])] = np.nan

    labels = [str(value) for value in targets.ravel()]
    if task == "multiclass" and not soft:
        columns, labels = ["y"], [classes[number] for number in targets.argmax(1)]
    given = {"task": task, "columns": columns, "classes": classes, "labels": labels, "names": NAMES}
    given |= {"logits": [str(value) for value in logits.ravel()], "by": draw.choice(["a", "b"], rows).tolist()}
    return given, targets, logits


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("task", "oracle"),
    [("binary", yes_or_no), ("multilabel", yes_or_no), ("multiclass", multiclass), ("regression", regression)],
)
def test_every_metric_equals_its_oracle(engine, task, oracle):
    cases = [draw_case(task, seed) for seed in range(CASES)]
    lines = "".join(json.dumps(given) + "\n" for given, *_ in cases)
    probe = engine.with_name("tightfit-metrics-probe")
    answers = subprocess.run([probe], input=lines, capture_output=True, text=True, check=True).stdout.splitlines()

    def expected(given, targets, logits, rows):
        if np.isnan(targets[rows]).all():
            return {}
        with sklearn.config_context(skip_parameter_validation=True):
            found = oracle(targets[rows], logits[rows], given | {"targets": targets})
        return pytest.approx({name: value for name, value in found.items() if value is not None}, rel=1e-9, abs=1e-9)

    reported, accepted = set(), set()
    for (given, targets, logits), answer in zip(cases, map(json.loads, answers), strict=True):
        assert answer["metrics"] == expected(given, targets, logits, slice(None)), given
        assert set(answer["by"]) == set(given["by"])
        value = given["by"][0]
        assert answer["by"][value] == expected(given, targets, logits, np.array(given["by"]) == value), given
        assert set(answer["metrics"]) <= set(answer["accepted"])
        reported |= set(answer["metrics"])
        accepted |= set(answer["accepted"])
    assert reported == accepted
