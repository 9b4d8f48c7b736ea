"""How rows are used: folds, groups, weights, missing labels, --by and the warnings about data."""

import json
import re

import numpy as np
import pytest

from cli_support import column, distinct_reviews, losses_of, read_json, read_table, reviews


def table_with(cli, count=40, name="rows.csv", start=0, **columns):
    """Each keyword is a column, as a function of the row's number."""
    rows = distinct_reviews(count, start)
    return cli.write(name, [row | {key: of(n) for key, of in columns.items()} for n, row in enumerate(rows)])


def warnings_of(cli, **options):
    """Of `plan`, which checks the data as `train` does."""
    stderr = cli.tightfit("plan", *cli.train_words(quiet=True, **options)[1:]).stderr
    return [" ".join(text.split()) for text in stderr.split("warning: ")[1:]]


def test_a_validation_split_keeps_groups_whole(cli):
    cli.train(train=table_with(cli, author=lambda n: n // 4), group="author", valid_fraction=0.2)
    held_out = [int(row["id"][1:]) for row in read_table(cli.out / "valid_predictions.csv")]
    assert len(held_out) == 8
    assert len({number // 4 for number in held_out}) == 2


def test_folds_keep_groups_whole(cli):
    cli.train(train=table_with(cli, author=lambda n: n % 8), group="author", folds=4, fold=1)
    held_out = [int(row["id"][1:]) for row in read_table(cli.out / "oof.csv")]
    assert len(held_out) == 10
    assert len({number % 8 for number in held_out}) == 2


def test_a_fold_column_decides_and_minus_one_is_always_trained_on(cli):
    table = table_with(cli, 30, kfold=lambda n: n % 3 - 1.0)
    result = json.loads(cli.train(train=table, fold_column="kfold", fold=1, batch_size=1, json=True).stdout)
    assert [row["id"] for row in read_table(cli.out / "oof.csv")] == [f"r{n}" for n in range(2, 30, 3)]
    assert result["steps"] == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 41}, "--folds: 41 is more than the 40 rows"),
        ({"folds": 3, "group": "half"}, "--folds: 3 is more than the 2 groups"),
        ({"fold_column": "half", "folds": 3}, 'rows.csv, column "half" gives 2 folds'),
        ({"fold_column": "half", "group": "pair"}, 'line 3, column "pair": --fold-column splits the group "0"'),
        ({"fold_column": "zero"}, "fold 0 has nothing to train on"),
        ({"fold_column": "half", "weight": "half"}, "fold 1 has nothing to train on"),
        ({"fold_column": "mood"}, 'line 2, column "mood"'),
        ({"weight": "zero"}, "every weight is 0"),
        ({"group": "pairs"}, 'Did you mean --group "pair"?'),
        ({"by": "subjet"}, 'Did you mean --by "subject"?'),
        ({"keep_columns": ["mood", "pairs"]}, 'Did you mean --keep-columns "pair"?'),
        ({"metric": "AUC"}, "Did you mean --metric auc?"),
        ({"metric": "f1", "label": "subject"}, "Did you mean --metric f1_macro?"),
        ({"metric": "rmse"}, 'this binary task has no "rmse"'),
        ({"metric": "qwk", "label": "score"}, "qwk needs labels that are whole numbers"),
    ],
)
def test_a_use_that_the_rows_cannot_have_is_refused(cli, options, message):
    table = table_with(cli, half=lambda n: n % 2, pair=lambda n: n // 2, zero=lambda _: 0)
    assert message in cli.refusal(train=table, **options)


def test_the_label_of_a_row_without_weight_changes_nothing(cli):
    losses = []
    for label in (0, 1):
        table = table_with(cli, w=lambda n: n % 4, liked=lambda n, label=label: n % 2 if n % 4 else label)
        cli.train(train=table, valid=cli.table, weight="w", overwrite=True)
        losses.append(losses_of(cli.out))
    assert losses[0] == losses[1]


def test_by_gives_each_value_the_metrics_of_its_rows(cli):
    names = ["en", "t\x1b[2Jr", ""]
    valid = table_with(cli, 30, "valid.csv", 40, lang=lambda n: names[n % 3])
    done = cli.train(valid=valid, test=cli.table, by="lang")
    assert 'train.csv has no column "lang"' in done.stderr
    assert re.search(r'\d  "t\\x1b\[2Jr"$', done.stdout, re.MULTILINE)
    by_value = cli.evaluate(data=valid, by="lang")["metrics_by"]
    assert set(by_value) == set(names)
    for name in names:
        own = cli.write("own.csv", [row for row in read_table(valid) if row["lang"] == name])
        assert by_value[name] == pytest.approx(cli.evaluate(data=own)["metrics"], abs=1e-5)
        assert by_value[name] == pytest.approx(read_json(cli.out / "summary.json")["metrics_by"][name], abs=1e-5)
    assert '  "en"\n' in cli.run("evaluate", data=valid, by="lang").stdout
    assert 'Did you mean --by "lang"?' in cli.run("evaluate", data=valid, by="lan", status=2).stderr


def test_by_refuses_a_column_of_ids_before_training(cli):
    assert "more than 1,000 different values" in cli.refusal(train=cli.write("many.csv", reviews(1001)), by="id")


def test_missing_labels_are_left_out_of_the_metrics_and_their_rows_are_predicted(cli):
    names = ["score", "length"]
    valid = table_with(cli, 12, "valid.csv", 40, score=lambda n: n if n % 2 else "", length=lambda n: n % 3 or "NA")
    done = cli.train(label=names, valid=valid, json=True)
    assert 'leave out 10 missing labels of 24, with 6 in "score". All are missing in 2 rows.' in done.stderr
    predicted = read_table(cli.out / "valid_predictions.csv")
    truth = np.array([[n if n % 2 else np.nan, n % 3 or np.nan] for n in range(12)])
    mse = np.nanmean((np.array([column(predicted, name) for name in names]).T - truth) ** 2)
    assert json.loads(done.stdout)["metrics"]["mse"] == pytest.approx(mse, rel=1e-5)

    ids, labels = cli.folder / "ids.npy", cli.folder / "y.npy"
    cli.tightfit("tokenize", "--model", cli.model, "--data", valid, "--text", "text", "--out", ids)
    np.save(labels, truth)
    assert cli.evaluate(data=valid)["metrics"]["mse"] == pytest.approx(mse, rel=1e-5)
    assert cli.evaluate(data=ids, labels=labels)["metrics"]["mse"] == pytest.approx(mse, rel=1e-5)

    blank = table_with(cli, 4, "blank.csv", score=lambda _: "", length=lambda _: "nan")
    assert "every label is missing" in cli.run("evaluate", data=blank, status=2).stderr
    assert "every label is missing" in cli.train(label=names, valid=blank, overwrite=True, status=2).stderr
    assert "test_metrics" not in json.loads(cli.train(label=names, test=blank, overwrite=True, json=True).stdout)


@pytest.mark.parametrize("label", ["liked", "subject", "score", ["liked", "strong"]])
def test_healthy_data_gets_no_warning(cli, label):
    assert warnings_of(cli, train=table_with(cli), label=label, folds=5) == []


def test_many_truncated_rows_get_a_warning(cli):
    table = table_with(cli, text=lambda n: f"{n} " + "good " * (20 * (n % 2)))
    [warning] = warnings_of(cli, train=table, max_length=16)
    assert "truncated to 16 tokens: 20 of 40 rows (50%) in rows.csv. Raise --max-length" in warning


def test_many_unknown_tokens_get_a_warning(cli):
    test = table_with(cli, 10, "test.csv", text=lambda _: "good \u0436")
    [warning] = warnings_of(cli, train=table_with(cli), test=test)
    assert "unknown to the tokenizer: 10 of 40 tokens (25%) in test.csv" in warning


def test_a_score_on_the_training_texts_gets_a_warning(cli):
    [warning] = warnings_of(cli, train=table_with(cli), valid=table_with(cli, 42, "valid.csv"))
    assert "40 of 42 validation rows (95%) also occur in training" in warning
    twins = table_with(cli, text=lambda n: f"good {n // 2}", liked=lambda n: n % 2)
    assert warnings_of(cli, train=twins, folds=20) == []


def test_missing_classes_get_two_warnings_however_many_folds(cli):
    table = table_with(cli, kind=lambda n: {0: "lone", 1: "rare", 2: "rare"}.get(n, "usual"), kfold=lambda n: n % 20)
    untrained, unscored = warnings_of(cli, train=table, label="kind", fold_column="kfold")
    assert 'the class "lone" is missing from the training rows of fold 0' in untrained
    assert '2 classes ("lone" and "rare") are missing from the held-out rows in 20 of the 20 folds' in unscored
