"""No score is of rows that its model has trained on, and no mean has a model that has collapsed."""

import json
import shutil
from collections import defaultdict

import pytest

from cli_support import distinct_reviews, read_json, read_table, reviews

ROWS = distinct_reviews(60)


def ids_in(path):
    return {row["id"] for row in read_table(path)}


def folds_of(run):
    return {row["id"]: row["fold"] for row in read_table(run / "oof.csv")}


@pytest.fixture
def first(cli):
    """The folder for a first stage. The second has another seed, and so would draw other rows."""
    cli.table = cli.write("train.csv", ROWS)
    return cli.folder / "first"


@pytest.mark.parametrize("group", [None, "author"])
def test_equal_tokens_stay_in_one_fold(cli, group):
    rows = [row | {"author": number // 2} for number, row in enumerate(distinct_reviews(40))]
    rows += [
        row | {"id": f"again{row['id']}", "text": row["text"].upper(), "author": 99 + n}
        for n, row in enumerate(rows[:20])
    ]
    cli.train(train=cli.write("t.csv", rows), folds=3, group=group)
    folds, together = folds_of(cli.out), defaultdict(set)
    for row in rows:
        together[row["text"].lower()].add(folds[row["id"]])
        together[row["author"] if group else row["id"]].add(folds[row["id"]])
    assert {len(own) for own in together.values()} == {1}
    assert sorted(list(folds.values()).count(fold) for fold in "012") == pytest.approx([20] * 3, abs=3)


def test_equal_tokens_stay_on_one_side_of_a_split(cli):
    rows = reviews(200)
    cli.train(train=cli.write("t.csv", rows), valid_fraction=0.2)
    held_out = ids_in(cli.out / "valid_predictions.csv")
    assert 30 <= len(held_out) <= 50
    assert not {row["text"] for row in rows if row["id"] in held_out} & {
        row["text"] for row in rows if row["id"] not in held_out
    }


@pytest.mark.parametrize("part", ["", "model"])
def test_a_second_stage_holds_out_only_unseen_rows(cli, first, part):
    cli.train(out=first, valid_fraction=0.2, max_length=6)
    new = [row | {"id": f"new{row['id']}"} for row in distinct_reviews(40, start=100)]
    # Other ids, another order and another length hide no row.
    again = [row | {"id": f"old{row['id']}"} for row in reversed(ROWS)]
    cli.train(model=first / part, train=cli.write("more.csv", new + again), seed=1, valid_fraction=0.2, max_length=32)
    held_out = ids_in(cli.out / "valid_predictions.csv")
    old = {name.removeprefix("old") for name in held_out if name.startswith("old")}
    assert old and old <= ids_in(first / "valid_predictions.csv")
    assert 4 <= len(held_out) - len(old) <= 12


def test_each_fold_of_a_second_stage_keeps_its_rows(cli, first):
    cli.train(out=first, folds=3)
    cli.train(model=first, folds=3, seed=1)
    assert folds_of(cli.out) == folds_of(first)


def test_a_stage_from_one_fold_is_scored_on_that_folds_rows(cli, first):
    cli.train(out=first, folds=3)
    cli.train(model=first / "fold-1", seed=1)
    assert {folds_of(first)[name] for name in ids_in(cli.out / "valid_predictions.csv")} == {"1"}


def test_a_third_stage_knows_the_rows_of_the_first(cli, first):
    cli.train(out=first, valid_fraction=0)
    second = cli.folder / "second"
    cli.train(model=first, out=second, train=cli.write("other.csv", distinct_reviews(20, start=100)))
    assert "has trained on 60 of these 60 rows" in cli.refusal(model=second)


def test_a_second_stage_stops_where_too_few_rows_are_unseen(cli, first):
    cli.train(out=first)
    assert "too optimistic" in cli.refusal(model=first, folds=3)
    assert "too optimistic" in cli.refusal(model=first, valid=cli.table)
    table = cli.write("folds.csv", [row | {"fold": number % 2} for number, row in enumerate(ROWS)])
    assert "too optimistic" in cli.refusal(model=first, train=table, fold_column="fold")
    cli.train(model=first, valid_fraction=0)


def test_seen_rows_of_other_tables_are_predicted_and_not_scored(cli, first):
    cli.train(out=first, valid_fraction=0)
    fresh = [row | {"id": f"new{row['id']}"} for row in distinct_reviews(30, start=100)]
    done = cli.train(model=first, valid=cli.write("valid.csv", ROWS[:5] + fresh), test=cli.table, json=True)
    result = json.loads(done.stdout)
    assert result["metrics"] == pytest.approx(cli.evaluate(data=cli.write("fresh.csv", fresh))["metrics"], abs=1e-5)
    assert "test_metrics" not in result
    assert len(read_table(cli.out / "valid_predictions.csv")) == 35


def test_a_second_stage_inherits_the_length_columns_and_transform(cli, first):
    cli.train(
        out=first,
        label="length",
        max_length=9,
        truncate="tail",
        label_transform="log1p",
        text=None,
        template="{subject}: {text}",
    )
    cli.train(model=first, text=None, label=None)
    keys = ("label", "max_length", "truncate", "label_transform", "template")
    before, after = (read_json(run / "config.json") for run in (first, cli.out))
    assert [after[key] for key in keys] == [before[key] for key in keys]
    assert "layer is replaced" in cli.train(model=first, label="length", label_transform="none", overwrite=True).stderr
    assert read_json(cli.out / "model/config.json")["tightfit"]["label_transform"] == ""


def test_a_collapsed_run_is_left_out_of_a_mean_and_gives_no_submission(cli, first):
    sample = cli.write("sample.csv", [{"id": row["id"], "liked": 0.5} for row in ROWS])
    cli.train(out=first, epochs=10)
    done = cli.train(lr=1, epochs=10, folds=2, test=cli.table, sample_submission=sample, json=True)
    assert all(fold["collapsed"] for fold in json.loads(done.stdout)["folds"])
    assert not (cli.out / "submission.csv").exists()
    assert cli.predict(model=[cli.out, first]) == cli.predict(model=first)
    assert "collapsed" in cli.run("predict", status=2, sample_submission=sample, out=cli.folder / "s.csv").stderr


@pytest.mark.parametrize(("flag", "key"), [("valid", "metrics"), ("test", "test_metrics")])
def test_rows_that_repeat_training_rows_are_predicted_and_not_scored(cli, first, flag, key):
    fresh = [row | {"id": f"new{row['id']}"} for row in distinct_reviews(30, start=100)]
    cli.train(valid_fraction=0 if flag == "test" else None, **{flag: cli.write("held.csv", ROWS[:20] + fresh)})
    expected = cli.evaluate(data=cli.write("fresh.csv", fresh))["metrics"]
    assert read_json(cli.out / "summary.json")[key] == pytest.approx(expected, abs=1e-5)
    assert len(read_table(cli.out / f"{flag}_predictions.csv")) == 50


@pytest.mark.parametrize("options", [{"fold_column": "part"}, {"group": "part", "folds": 3}])
def test_a_text_that_the_users_own_folds_share_is_not_scored(cli, options):
    rows = ROWS + [row | {"id": f"thanks{number}", "text": "good"} for number, row in enumerate(ROWS[:30])]
    cli.train(train=cli.write("t.csv", [row | {"part": n % 3} for n, row in enumerate(rows)]), label="score", **options)
    predicted = {row["id"]: float(row["score"]) for row in read_table(cli.out / "oof.csv")}
    assert len(predicted) == 90
    errors = [abs(predicted[row["id"]] - row["score"]) for row in ROWS]
    assert read_json(cli.out / "summary.json")["metrics"]["mae"] == pytest.approx(sum(errors) / 60, abs=1e-5)


def test_a_model_that_has_left_its_run_knows_its_table(cli, first):
    cli.train(out=first)
    copy = shutil.copytree(first / "model", cli.folder / "copy")
    assert "was trained on this table" in cli.refusal(model=copy, train=cli.write("t.csv", ROWS[::-1]), seed=1)
    cli.train(model=copy, train=cli.write("other.csv", distinct_reviews(20, start=100)))


def test_a_second_stage_inherits_a_chosen_positive_class_and_a_regression(cli, first):
    rows = [row | {"kind": ["spam", "ham"][row["liked"]], "grade": n % 4 + 1} for n, row in enumerate(ROWS)]
    table = cli.write("t.csv", rows)
    for options, key in [
        ({"label": "kind", "positive": "ham"}, "classes"),
        ({"label": "grade", "task": "regression"}, "task"),
    ]:
        cli.train(train=table, out=first, overwrite=True, **options)
        cli.train(train=table, model=first, overwrite=True, label=options["label"])
        before, after = (read_json(run / "model/config.json")["tightfit"][key] for run in (first, cli.out))
        assert after == before
