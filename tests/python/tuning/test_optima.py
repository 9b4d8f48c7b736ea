"""Thresholds, cut points and blend weights against scikit-learn and SciPy, and their reported scores on noise."""

import itertools
import json
import subprocess
from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn import metrics

kappa = partial(metrics.cohen_kappa_score, weights="quadratic")
f1 = partial(metrics.f1_score, zero_division=0)
OF_CLASSES = {"f1": f1, "mcc": metrics.matthews_corrcoef, "accuracy": metrics.accuracy_score, "qwk": kappa}


@pytest.fixture
def tune(engine):
    def run(*cases):
        lines = "".join(json.dumps(one) + "\n" for one in cases)
        probe = engine.with_name("tightfit-tuning-probe")
        done = subprocess.run([probe], input=lines, capture_output=True, text=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def case(task, metric, labels, *runs, classes=()):
    labels = np.eye(len(classes))[labels] if task == "multiclass" else np.array(labels, float).reshape(len(labels), -1)
    return {
        "task": task,
        "metric": metric,
        "columns": ["y"] if task == "multiclass" else [f"y{number}" for number in range(labels.shape[1])],
        "classes": ["0", "1"] if task == "binary" else [str(name) for name in classes],
        "graded": task == "regression" and metric == "qwk",
        "labels": [[None if np.isnan(cell) else cell for cell in row] for row in labels.tolist()],
        "runs": [np.asarray(run, float).ravel().tolist() for run in runs],
    }


def rare_labels(seed, rows, labels=1):
    """The logits are rounded, so that many are equal."""
    draw = np.random.default_rng(seed)
    truth = draw.random((rows, labels)) < 0.25
    return truth, np.round(1.5 * truth - 2 + draw.normal(size=truth.shape), 1)


def all_answers(scores):
    return [scores >= threshold for threshold in [*np.unique(scores), np.inf]]


@pytest.mark.parametrize("metric", OF_CLASSES)
def test_a_threshold_is_the_best_of_all(tune, metric):
    for seed in range(3):
        truth, logits = (part.ravel() for part in rare_labels(seed, 150))
        (result,) = tune(case("binary", metric, truth, logits))
        best = max(OF_CLASSES[metric](truth, answers) for answers in all_answers(logits))
        assert OF_CLASSES[metric](truth, expit(logits) >= result["points"][0][0]) == pytest.approx(best)
        assert result["fitted"] == pytest.approx(best)


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_the_thresholds_of_several_labels_are_the_best_together(tune, average):
    truth, logits = rare_labels(0, 80, labels=2)
    logits = np.round(logits * 2) / 2
    (result,) = tune(case("multilabel", f"f1_{average}", truth, logits))
    pairs = itertools.product(*map(all_answers, logits.T))
    best = max(f1(truth, np.stack(answers, 1), average=average) for answers in pairs)
    assert f1(truth, expit(logits) >= np.ravel(result["points"]), average=average) == pytest.approx(best)


def test_no_single_threshold_would_make_more_whole_rows_right(tune):
    truth, logits = rare_labels(1, 200, labels=3)
    (result,) = tune(case("multilabel", "accuracy", truth, logits))
    decided = expit(logits) >= np.ravel(result["points"])
    assert result["fitted"] == pytest.approx((decided == truth).all(1).mean())
    assert result["fitted"] > result["plain"]
    for label in range(3):
        others = np.delete(decided == truth, label, 1).all(1)
        best = max((others & (answers == truth[:, label])).mean() for answers in all_answers(logits[:, label]))
        assert result["fitted"] == pytest.approx(best)


def test_a_label_without_positives_keeps_the_plain_threshold_and_missing_labels_count_for_nothing(tune):
    truth, logits = rare_labels(0, 100, labels=2)
    labels = np.where(np.arange(100)[:, None] < 60, truth * [1.0, 0.0], [np.nan, 0])
    whole, part = tune(
        case("multilabel", "f1_macro", labels, logits), case("binary", "f1", truth[:60, 0], logits[:60, 0])
    )
    assert whole["points"] == [part["points"][0], [0.5]]


def test_two_classes_under_a_softmax_get_a_threshold_too(tune):
    truth, logits = (part.ravel() for part in rare_labels(2, 120))
    both = np.stack([0 * logits, logits], 1)
    (result,) = tune(case("multiclass", "f1_macro", truth.astype(int), both, classes=["ham", "spam"]))
    best = max(f1(truth, answers, average="macro") for answers in all_answers(logits))
    assert result["fitted"] == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_cut_points_are_the_best_of_all(tune, seed):
    draw = np.random.default_rng(seed)
    grades = draw.choice([1, 2, 5], 60, p=[0.2, 0.5, 0.3])
    scores = np.round(0.4 * grades + 1.5 + 0.7 * draw.normal(size=60), 1)[:, None]
    (result,) = tune(case("regression", "qwk", grades, scores))

    def score(points):
        return kappa(grades, np.array([1, 2, 5])[(scores >= points).sum(1)], labels=[1, 2, 5])

    best = max(map(score, itertools.combinations_with_replacement([*np.unique(scores), np.inf], 2)))
    assert score(result["points"][0]) == pytest.approx(best)
    assert result["fitted"] == pytest.approx(best)


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_cut_points_are_no_worse_than_nelder_meads(tune, task):
    draw = np.random.default_rng(0)
    grades = draw.binomial(5, 0.45, 1500)
    values = 0.5 * grades + 1.2 + 0.5 * draw.normal(size=1500)
    # The classes are not in the order of their grades.
    classes = np.array([3, 0, 5, 1, 4, 2])
    logits = -((values[:, None] - classes) ** 2)
    scores = values if task == "regression" else softmax(logits, 1) @ classes
    given = (grades, values) if task == "regression" else (np.argsort(classes)[grades], logits)
    (result,) = tune(case(task, "qwk", *given, classes=classes if task == "multiclass" else ()))

    def score(points):
        return kappa(grades, np.digitize(scores, np.sort(points)))

    theirs = -minimize(lambda points: -score(points), np.arange(5) + 0.5, method="Nelder-Mead").fun
    assert score(result["points"][0]) == pytest.approx(result["fitted"])
    assert result["fitted"] >= theirs > result["plain"]
    assert result["used"]


def runs_of(task, draw, rows=2000):
    """Three runs have errors of different sizes, which they partly share, and a fourth is worse than useless."""
    truth = draw.normal(size=rows) if task == "regression" else draw.integers(2 if task == "binary" else 4, size=rows)
    signal = np.eye(4)[truth] if task == "multiclass" else truth if task == "regression" else 2.0 * truth - 1
    shared = draw.normal(size=signal.shape)
    return truth, [*(signal + 0.5 * shared + size * draw.normal(size=signal.shape) for size in (0.6, 0.8, 1)), -signal]


@pytest.mark.parametrize(
    ("task", "metric", "cost", "tolerance"),
    [
        ("regression", "mse", metrics.mean_squared_error, 1e-5),
        ("regression", "mae", metrics.mean_absolute_error, 1e-4),
        ("binary", "loss", metrics.log_loss, 1e-5),
        ("multiclass", "loss", metrics.log_loss, 1e-5),
        ("binary", "auc", lambda truth, scores: -metrics.roc_auc_score(truth, scores), 1e-4),
    ],
)
def test_blend_weights_reach_scipys_optimum(tune, task, metric, cost, tolerance):
    truth, runs = runs_of(task, np.random.default_rng(0))
    (result,) = tune(case(task, metric, truth, *runs, classes=range(4) if task == "multiclass" else ()))
    scores = {"regression": np.array, "binary": expit, "multiclass": partial(softmax, axis=-1)}[task](np.array(runs))

    def cost_of(weights):
        return cost(truth, np.tensordot(np.abs(weights) / np.abs(weights).sum(), scores, 1))

    theirs = minimize(cost_of, np.full(4, 0.25), method="Nelder-Mead", options={"xatol": 1e-3, "fatol": 1e-7})
    assert min(result["weights"]) >= 0
    assert sum(result["weights"]) == pytest.approx(1)
    assert cost_of(result["weights"]) <= theirs.fun + tolerance < cost_of(np.ones(4))


@pytest.mark.parametrize(
    ("task", "metric", "runs", "chance"),
    [
        ("binary", "mcc", 1, 0),
        ("binary", "accuracy", 1, 0.5),
        # Answering yes to all is the best that chance can do.
        ("binary", "f1", 1, 2 / 3),
        ("multilabel", "mcc", 1, 0),
        ("regression", "qwk", 1, 0),
        ("binary", "auc", 6, 0.5),
        ("binary", "mcc", 6, 0),
        ("regression", "qwk", 4, 0),
        ("regression", "pearson", 6, 0),
    ],
)
def test_on_noise_the_reported_score_is_chance(tune, task, metric, runs, chance):
    """The bias must be below the standard error of 20 seeds.

    It is measured on 200, since the mean of any one set of 20 is that far above the truth one time in six.
    """

    def noise(seed):
        draw = np.random.default_rng(seed)
        truth = draw.integers(5 if task == "regression" else 2, size=(150, 4 if task == "multilabel" else 1))
        return case(task, metric, truth, *(truth.mean() + draw.normal(size=truth.shape) for _ in range(runs)))

    def excess(scores):
        return (np.mean(scores) - chance) / (np.std(scores, ddof=1) / np.sqrt(20))

    results = tune(*map(noise, range(200)))
    assert excess([result["honest"] for result in results]) < 1
    if runs == 1 and metric != "f1":
        # The score of the rows that chose the thresholds would fail this test.
        assert excess([result["fitted"] for result in results]) > 3
        assert all(result["used"] == (result["honest"] > result["plain"]) for result in results)
