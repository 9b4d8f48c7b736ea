"""Each way in which a run fails gets its own advice, and following that advice helps."""

import json
import random
import re

import pytest

from cli_support import distinct_reviews, read_json
from report_support import read_report
from tiny_models import WORDS


class Runs:
    """Trains on one table, and then again with the flags that the first run has advised."""

    def __init__(self, cli, rows, **options):
        self.cli = cli
        self.words = cli.train_words(train=cli.write("rows.csv", rows), json=True, overwrite=True, **options)
        self.first = json.loads(cli.tightfit(*self.words).stdout)
        self.advice = self.first["warnings"][-1]

    def advised_flags(self):
        return re.search(r"again with (.*)\.$", self.advice)[1].split()

    def follow_the_advice(self):
        return json.loads(self.cli.tightfit(*self.words, *self.advised_flags()).stdout)


def noisy(rows, share):
    """Each row has words of its own to be known by, and some have the wrong label."""
    draw = random.Random(0)
    return [row | {"liked": row["liked"] ^ (draw.random() < share)} for row in distinct_reviews(rows, start=1000)]


@pytest.mark.parametrize("label", ["liked", "subject", "length"])
def test_a_rate_that_is_too_low_is_raised(cli, label):
    runs = Runs(cli, distinct_reviews(1000), label=label, lr=2e-6, epochs=None)
    assert runs.advice.startswith("the model is undertrained")
    assert not runs.first["folds"][0]["collapsed"]
    assert float(runs.advised_flags()[1]) > 1e-4
    assert runs.follow_the_advice()["metrics"]["loss"] < 0.7 * runs.first["metrics"]["loss"]


def test_a_run_that_is_too_short_is_lengthened(cli):
    runs = Runs(cli, distinct_reviews(400), lr=1.5e-3, max_steps=22)
    assert runs.advice.startswith("the model is undertrained")
    assert runs.advised_flags()[0] == "--max-steps"
    assert runs.follow_the_advice()["metrics"]["loss"] < 0.7 * runs.first["metrics"]["loss"]


@pytest.mark.parametrize("held_out", [0.1, 0])
def test_a_rate_that_is_too_high_is_lowered(cli, held_out):
    test = cli.write("test.csv", distinct_reviews(40, start=400))
    runs = Runs(cli, distinct_reviews(400), lr=0.5, epochs=10, valid_fraction=held_out, test=test, keep="last")
    assert runs.advice.startswith("training has diverged")
    second = runs.follow_the_advice()
    assert second["test_metrics"]["loss"] < 0.3 * runs.first["test_metrics"]["loss"]
    assert not [warning for warning in second["warnings"] if "diverged" in warning]


@pytest.mark.parametrize("seed", range(3))
def test_a_short_run_on_a_rare_class_is_not_called_collapsed(cli, seed):
    rows = [row | {"rare": int("very very awful" in row["text"])} for row in distinct_reviews(300)]
    runs = Runs(cli, rows, label="rare", lr=None, epochs=2, seed=seed)
    assert not runs.first["folds"][0]["collapsed"]
    assert runs.advice.startswith("the model is undertrained")


def test_the_advised_flags_give_the_run_of_the_defaults(cli):
    runs = Runs(cli, distinct_reviews(200), label="length", lr=1e-6, epochs=None)
    advised = runs.follow_the_advice()["metrics"]
    cli.train(train=cli.folder / "rows.csv", label="length", lr=None, epochs=None, overwrite=True)
    assert read_json(cli.out / "summary.json")["metrics"] == advised


def test_a_run_that_overfits_is_shortened(cli):
    runs = Runs(cli, noisy(300, 0.2), lr=3e-3, epochs=60, keep="last", valid_fraction=0.4)
    assert runs.advice.startswith("training has overfitted")
    assert runs.follow_the_advice()["metrics"]["loss"] < 0.7 * runs.first["metrics"]["loss"]


def test_labels_that_follow_from_what_was_cut_off_get_a_longer_length(cli):
    draw = random.Random(0)
    filler = [word for word in WORDS if word not in ("good", "bad")]
    rows = [
        {"text": " ".join([*draw.choices(filler, k=8), ["bad", "good"][n % 2]]), "liked": n % 2} for n in range(500)
    ]
    runs = Runs(cli, rows, lr=None, epochs=None, max_length=8)
    assert runs.advice.startswith("the text does not seem to predict the labels")
    assert runs.advised_flags() == ["--max-length", "32"]
    assert runs.follow_the_advice()["metrics"]["auc"] > 0.95


@pytest.mark.parametrize(
    "options", [{"lr": None, "epochs": None}, {"lr": 3e-3, "epochs": 30}, {"folds": 2, "epochs": 8}]
)
def test_shuffled_labels_are_blamed_and_not_the_rate(cli, options):
    runs = Runs(cli, noisy(400, 0.5), **options)
    assert runs.advice.startswith("the text does not seem to predict the labels")
    assert "--lr" not in runs.advice


def test_a_warning_that_the_run_disproves_is_in_neither_the_summary_nor_the_report(cli):
    # No single token gives the label away, so the loss stays at the prior's for a long time.
    pairs = ["red red", "red blue", "blue blue", "blue red"]
    rows = [{"text": f"{n} {pairs[n % 4]}", "liked": n % 2} for n in range(400)]
    done = cli.train(train=cli.write("rows.csv", rows), lr=3e-4, epochs=80)
    assert "the model is not learning" in done.stderr
    summary = read_json(cli.out / "summary.json")
    assert summary["metrics"]["accuracy"] > 0.9
    assert "no better" not in json.dumps(summary)
    assert "no better" not in read_report(cli.out).text
