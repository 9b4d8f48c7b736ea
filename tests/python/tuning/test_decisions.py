"""A run tunes its thresholds or cut points, stores them, and writes its classes by them."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

from cli_support import column, read_json, read_table
from noisy_rows import BRIEFLY, noisy_reviews


@pytest.fixture
def train(cli):
    cli.table = cli.write("train.csv", noisy_reviews(500))
    cli.rows = noisy_reviews(200, seed=1)
    cli.test = cli.write("test.csv", cli.rows)

    def run(**options):
        cli.train(**BRIEFLY | {"epochs": 1, "folds": 2, "test": cli.test} | options)
        return read_json(cli.out / "summary.json")

    return run


def sample_for(cli, *names):
    return cli.write("sample.csv", [{"id": row["id"], **dict.fromkeys(names, 0)} for row in cli.rows])


def test_a_threshold_decides_the_submission_and_later_classes(cli, train):
    summary = train(metric="f1", sample_submission=sample_for(cli, "liked"))
    decisions = summary["decisions"]
    assert decisions["tuned"] > decisions["plain"] == summary["metrics"]["f1"]
    threshold = decisions["thresholds"]["liked"]
    probabilities = np.array(column(read_table(cli.out / "test_predictions.csv"), "liked"))
    tuned, plain = ((probabilities >= least).tolist() for least in (threshold, 0.5))
    assert tuned != plain

    assert column(read_table(cli.out / "submission.csv"), "liked") == tuned
    assert column(cli.predict(data=cli.test, output="class"), "liked") == tuned
    assert column(cli.predict(data=cli.test, sample_submission=cli.folder / "sample.csv"), "liked") == tuned
    assert column(cli.predict(data=cli.test, output="class", positive=0), "liked") == tuned
    assert column(cli.predict(data=cli.test, output="class", threshold=0.5), "liked") == plain
    expected = f1_score(column(cli.rows, "liked"), tuned)
    assert summary["test_metrics"]["tuned_f1"] == pytest.approx(expected)
    assert cli.evaluate(data=cli.test)["metrics"]["tuned_f1"] == pytest.approx(expected)
    assert "f1 against the threshold of liked" in (cli.out / "report.html").read_text()

    fold = cli.out / "fold-1/model"
    own = [score >= threshold for score in column(cli.predict(model=fold, data=cli.test), "liked")]
    assert column(cli.predict(model=fold, data=cli.test, output="class"), "liked") == own
    several = cli.run("predict", model=[cli.out, fold], output="class", out=cli.folder / "mean.csv")
    assert "tightfit blend" in several.stderr


def test_the_baselines_are_tuned_too(cli):
    cli.table = cli.write("train.csv", noisy_reviews(500))
    shown = cli.train(**BRIEFLY | {"epochs": 1, "folds": 2, "metric": "f1"}).stdout
    summary = read_json(cli.out / "summary.json")
    always_yes = f1_score(column(read_table(cli.table), "liked"), [1] * 500)
    assert summary["constant_metrics"]["f1"] == 0
    assert summary["constant_metrics"]["tuned_f1"] == pytest.approx(always_yes)
    assert summary["baseline_metrics"]["tuned_f1"] > summary["baseline_metrics"]["f1"]
    loses = summary["decisions"]["tuned"] < summary["baseline_metrics"]["tuned_f1"]
    assert ("loses to the baseline" in shown) == loses
    assert f"({always_yes:.4f} when tuned) for a constant" in shown


def test_each_label_has_its_own_threshold(cli, train):
    summary = train(label=["liked", "red"], metric="f1_macro", sample_submission=sample_for(cli, "red", "liked"))
    thresholds = summary["decisions"]["thresholds"]
    assert thresholds["liked"] != thresholds["red"]
    probabilities = read_table(cli.out / "test_predictions.csv")
    for table in (read_table(cli.out / "submission.csv"), cli.predict(data=cli.test, output="class")):
        for name, threshold in thresholds.items():
            assert column(table, name) == [score >= threshold for score in column(probabilities, name)]


@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_cut_points_give_the_grades(cli, train, task):
    summary = train(label="grade", task=task, metric="qwk", epochs=2, sample_submission=sample_for(cli, "grade"))
    decisions, rows = summary["decisions"], read_table(cli.out / "test_predictions.csv")
    assert decisions["grades"] == {"grade": [0, 1, 2, 3, 4]}
    scores = (
        column(rows, "grade") if task == "regression" else sum(n * np.array(column(rows, f"p_{n}")) for n in range(5))
    )
    grades = np.digitize(scores, decisions["cut_points"]["grade"]).tolist()
    assert column(read_table(cli.out / "submission.csv"), "grade") == grades
    assert column(cli.predict(data=cli.test, output="class"), "grade") == grades
    expected = cohen_kappa_score(column(cli.rows, "grade"), grades, weights="quadratic")
    assert summary["test_metrics"]["tuned_qwk"] == pytest.approx(expected)


def test_the_plain_decision_stays_where_tuning_does_not_help(cli):
    cli.train(**BRIEFLY | {"epochs": 12, "metric": "accuracy", "valid_fraction": 0.3})
    summary = read_json(cli.out / "summary.json")
    assert summary["decisions"] == {"metric": "accuracy", "plain": 1, "tuned": pytest.approx(1, abs=0.2), "used": False}
    assert "tuned_accuracy" not in cli.evaluate()["metrics"]


def test_a_metric_of_scores_tunes_nothing_and_a_regression_of_whole_numbers_is_rounded(cli, train):
    assert "decisions" not in train(label="grade", task="regression")
    values = column(cli.predict(data=cli.test), "grade")
    assert column(cli.predict(data=cli.test, output="class"), "grade") == np.clip(np.round(values), 0, 4).tolist()


@pytest.mark.parametrize("split", [{"group": "group", "folds": 3}, {"fold_column": "fold"}])
def test_on_groups_with_random_labels_the_tuned_score_is_chance(cli, split):
    """A group's rows have nearly the same score, so a threshold that is fitted to some of them would suit the rest."""
    scores = []
    for seed in range(20):
        labels = np.random.default_rng(seed).permutation([0, 1] * 6)
        rows = [
            {"text": f"{row['text']} {number}", "liked": labels[group], "group": group, "fold": group % 3}
            for group, row in enumerate(noisy_reviews(12, seed))
            for number in range(10)
        ]
        cli.train(**split, train=cli.write("groups.csv", rows), metric="mcc", lr=0, export="none", overwrite=True)
        scores.append(read_json(cli.out / "summary.json")["decisions"]["tuned"])
    assert np.mean(scores) < np.std(scores, ddof=1) / np.sqrt(20)
