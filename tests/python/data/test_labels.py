"""Labels mean what the user meant, and those that could mean two things stop the run."""

import json

import pytest

from cli_support import LEARNS, SUBJECTS, column, distinct_reviews, flags, losses_of, read_json, read_table
from table_files import write_class_label

ROWS = distinct_reviews(40)


def labelled(cli, *values, name="y", file="t.csv"):
    return cli.write(
        file, [{"id": row["id"], "text": row["text"], name: values[i % len(values)]} for i, row in enumerate(ROWS)]
    )


def labelled_by_text(cli, *values, name="y"):
    """Labels that can be learnt."""
    numbers = [row["liked"] if len(values) == 2 else SUBJECTS.index(row["subject"]) for row in ROWS]
    rows = [{"id": row["id"], "text": row["text"], name: values[n]} for row, n in zip(ROWS, numbers, strict=True)]
    return cli.write("t.csv", rows)


def record_of(cli):
    return read_json(cli.out / "model/config.json")["tightfit"]


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        (["1.1", "1.10", "038.9", "38.9"], ["1.1", "1.10", "038.9", "38.9"]),
        (["1", "01", "2"], ["01", "1", "2"]),
        (["1.0", "2.0", "1", "3e0"], ["1.0", "2.0", "3e0"]),
        (["250.0", "250.00", "250.1"], ["250.0", "250.00", "250.1"]),
        ([f"123456789012345678{digit}" for digit in "123"], [f"123456789012345678{digit}" for digit in "123"]),
    ],
)
def test_classes_are_texts(cli, values, classes):
    table = labelled(cli, *values)
    cli.train(train=table, label="y", task="multiclass", test=table)
    assert list(read_table(cli.out / "test_predictions.csv")[0]) == ["id", "y", *(f"p_{name}" for name in classes)]
    assert "accuracy" in cli.evaluate(data=table)["metrics"]


def test_a_class_is_not_found_by_its_value(cli):
    cli.train(train=labelled(cli, "1.1", "2.5", "7"), label="y", task="multiclass")
    assert "not one of the model's classes" in cli.run("evaluate", status=2, data=labelled(cli, "1.10")).stderr


@pytest.mark.parametrize(
    ("values", "flag"),
    [
        (["00501", "10001", "94105"], "--task multiclass"),
        ([0, 1, 2] * 5 + [-1], "--missing-label -1"),
        ([0, 1] * 9 + [-1], "--missing-label -1"),
        ([0, 1, -100], "--missing-label -100"),
        ([1, 2, 3, 4, -1.0], "--missing-label -1"),
        (["cat", "dog", "NA"], '--missing-label "NA"'),
        (["cat", "dog", ""], "--missing-label NA"),
        (["a|b", "a", "c"], "--task multilabel"),
        (["a, b", "b, c"], "--task multilabel"),
        (["0,27", "3", "27"], "--task multilabel"),
        (["[0, 27]", "[3]"], "--task multilabel"),
        (["['joy']", "['joy', 'fear']"], "--task multilabel"),
        (["haze primary", "haze", "primary"], "--task multilabel"),
    ],
)
def test_doubtful_labels_stop_the_run_and_name_the_flag(cli, values, flag):
    assert flag in cli.refusal(train=labelled(cli, *values), label="y")


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        ([0, 4], "binary", ["0", "4"]),
        ([1, -1], "binary", ["-1", "1"]),
        (["Oil, Gas", "Health Care", "Health"], "multiclass", ["Health", "Health Care", "Oil, Gas"]),
        (["none", "mild", "severe"], "multiclass", ["mild", "none", "severe"]),
    ],
)
def test_plain_labels_need_no_flag(cli, values, task, classes):
    cli.train(train=labelled(cli, *values), label="y")
    assert (record_of(cli)["task"], record_of(cli)["classes"]) == (task, classes)


@pytest.mark.parametrize("values", [[0, 1], [0, 1, 2], ["a", "b", "c"], [0.5, 1.5, 4.0]])
def test_missing_labels_are_left_out_and_counted(cli, values):
    rows = read_table(labelled(cli, *values))
    gaps = [row | {"y": "-1"} if i % 7 == 0 else row for i, row in enumerate(rows)]
    tables = {"gaps": cli.write("gaps.csv", gaps), "clean": cli.write("clean.csv", [r for r in gaps if r["y"] != "-1"])}
    results = {}
    for name, table in tables.items():
        options = {"train": table, "valid": table, "out": cli.folder / name, "dropout": 0, "no_shuffle": True}
        done = cli.train(label="y", missing_label=-1, json=True, **options)
        assert ("leave out 6 of 40 rows" in done.stderr) == (name == "gaps")
        results[name] = json.loads(done.stdout)["metrics"]
    assert results["gaps"] == pytest.approx(results["clean"], abs=1e-5)
    assert len(read_table(cli.folder / "gaps/valid_predictions.csv")) == 40
    assert cli.evaluate(model=cli.folder / "gaps", data=tables["gaps"])["metrics"] == pytest.approx(
        results["clean"], abs=1e-5
    )


def test_minus_one_among_several_labels(cli):
    table = cli.write("t.csv", [row | {"strong": -1} if i % 9 == 0 else row for i, row in enumerate(ROWS)])
    assert "--missing-label -1" in cli.refusal(train=table, label=["liked", "strong"])
    cli.train(train=table, label=["liked", "strong"], missing_label=-1, folds=2)
    assert read_json(cli.out / "config.json")["task"] == "multilabel"


@pytest.mark.parametrize(("values", "placeholder"), [([0, 1], -1), (["a", "b", "c"], -100), ([0.5, 7.5], "-1.0")])
def test_a_test_table_of_placeholders_is_unlabelled(cli, values, placeholder):
    cli.train(train=labelled(cli, *values), label="y", test=labelled(cli, placeholder, file="test.csv"))
    assert "test_metrics" not in read_json(cli.out / "summary.json")
    assert len(read_table(cli.out / "test_predictions.csv")) == 40


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["a|b", "c", "", "b | c"], None),
        (["a,b", "c", "", "c, b"], None),
        (["['a', 'b']", "['c']", "[]", '["b", "c"]'], None),
        (["['a' 'b']", "['c']", "[]", "['b' 'c']"], None),
        (["[0, 1]", "[2]", "[]", "[1, 2]"], ["a", "b", "c"]),
        (["0,1", "2", "", "1,2"], ["a", "b", "c"]),
    ],
)
def test_tags_train_as_a_column_for_each_would(cli, cells, names):
    targets = [(1, 1, 0), (0, 0, 1), (0, 0, 0), (0, 1, 1)]
    wide = cli.write("wide.csv", [row | dict(zip("abc", targets[i % 4], strict=True)) for i, row in enumerate(ROWS)])
    columns = cli.folder / "columns"
    cli.train(train=wide, label=list("abc"), out=columns)
    table = labelled(cli, *cells)
    cli.train(train=table, label="y", task="multilabel", label_names=names)
    assert losses_of(cli.out) == losses_of(columns)
    assert read_table(cli.out / "valid_predictions.csv") == read_table(columns / "valid_predictions.csv")
    expected = cli.evaluate(model=columns, data=wide)["metrics"]
    assert (
        cli.evaluate(data=table)["metrics"] == expected == cli.evaluate(model=columns, data=table, label="y")["metrics"]
    )


def test_lists_of_as_many_class_numbers_are_tags_too(cli):
    cli.train(train=labelled(cli, "[3]", "[27]", "[0]"), label="y", task="multilabel")
    assert record_of(cli)["label"] == ["0", "3", "27"]


@pytest.mark.parametrize(
    ("name", "values", "positive"),
    [
        ("y", ["YES", "no"], "YES"),
        ("y", ["Positive", "negative"], "Positive"),
        ("y", ["Spam", "ham"], "Spam"),
        ("y", ["abuse", "not abuse"], "abuse"),
        ("is_fraud", ["fraud", "legit"], "fraud"),
        ("isHam", ["ham", "spam"], "ham"),
        ("not_broken", ["broken", "able"], "able"),
        ("y", ["10", "9"], "10"),
    ],
)
def test_the_positive_class_follows_from_the_words(cli, name, values, positive):
    cli.train(train=labelled(cli, *values, name=name), label=name)
    assert record_of(cli)["classes"][1] == positive
    assert list(read_table(cli.out / "valid_predictions.csv")[0]) == ["id", name]


def test_an_open_positive_class_gives_both_columns_and_a_submission_asks(cli):
    table = labelled_by_text(cli, "abusive", "civil")
    sample = cli.write("sample.csv", [{"id": row["id"], "y": 0.5} for row in ROWS])
    assert "--positive" in cli.refusal(train=table, label="y", test=table, sample_submission=sample)
    cli.train(train=table, label="y", **LEARNS)
    both = cli.predict(data=table)
    assert (
        column(both, "y")
        == column(both, "p_civil")
        == pytest.approx([1 - p for p in column(both, "p_abusive")], abs=1e-6)
    )
    assert read_json(cli.out / "config.json")["positive"] is None
    assert (
        "--positive"
        in cli.run("predict", status=2, data=table, sample_submission=sample, out=cli.folder / "s.csv").stderr
    )
    assert column(cli.predict(data=table, sample_submission=sample, positive="abusive", overwrite=True), "y") == column(
        both, "p_abusive"
    )


@pytest.mark.parametrize(
    ("label", "cells", "words"),
    [
        ("subject", {"A": 0.3, "B": 0.3, "C": 0.3}, "matched by name"),
        (["liked", "strong"], {"first": 0.5, "second": 0.5}, "matched by name"),
        ("liked", {"liked": 0}, "--submit class"),
        ("subject", {"subject": 0}, "spelled as in the sample"),
    ],
)
def test_a_sample_that_leaves_doubt_is_refused(cli, label, cells, words):
    sample = cli.write("sample.csv", [{"id": f"r{number}"} | cells for number in range(40)])
    assert words in cli.refusal(label=label, test=cli.table, sample_submission=sample)


def test_a_class_label_gives_its_names_in_its_order(cli, command):
    table = write_class_label(cli.folder, ROWS, ["world", "sports", "business"])
    command(*cli.train_words(train=table, label="y"))
    assert record_of(cli)["classes"] == ["world", "sports", "business"]
    command(*cli.train_words(train=table, label="y", task="regression", overwrite=True))
    assert record_of(cli)["grades"] == [{"lowest": 0, "highest": 2}]


def test_a_class_label_gives_its_numbers_to_a_model_of_numbers(cli, command):
    numbers = labelled(cli, 0, 1, 2)
    cli.train(train=numbers, label="y")
    done = command(
        "evaluate",
        *flags(model=cli.out, data=write_class_label(cli.folder, ROWS, ["c", "a", "b"]), precision="f32", json=True),
    )
    assert json.loads(done.stdout)["metrics"] == pytest.approx(cli.evaluate(data=numbers)["metrics"])


@pytest.mark.parametrize(
    ("values", "options", "flag"),
    [
        ([0, 4] * 7 + [-1], {}, "--missing-label -1"),
        ([0, 1] * 4 + [-1], {}, "--missing-label -1"),
        ([7, 300, 950] * 5 + [-1], {"task": "multiclass"}, "--missing-label -1"),
        ([0, 1, 2] * 5 + [-1, -100], {"missing_label": -1}, "--missing-label -100"),
        (["a|b", "b", "-1"], {"task": "multilabel"}, "--missing-label -1"),
    ],
)
def test_no_placeholder_is_learnt_unasked(cli, values, options, flag):
    assert flag in cli.refusal(train=labelled(cli, *values), label="y", **options)


@pytest.mark.parametrize(("values", "task"), [(["-1", "0", "1", "2"], None), (["NA", "none", "some"], "multiclass")])
def test_missing_label_none_makes_a_class_of_each(cli, values, task):
    cli.train(train=labelled(cli, *values), label="y", missing_label="none", task=task)
    assert record_of(cli)["classes"] == values


def test_the_column_names_a_class_beside_a_truth_word(cli):
    cli.train(train=labelled(cli, "Fake", "True", name="is_fake"), label="is_fake")
    assert record_of(cli)["classes"] == ["True", "Fake"]


@pytest.mark.parametrize(
    ("classes", "label", "asked", "is_inverse"),
    [
        (["ham", "spam"], "y", "prob_ham", True),
        (["ham", "spam"], "y", "not_spam", True),
        (["ham", "spam"], "y", "spam_score", False),
        ([0, 1], "toxic", "non_toxic", True),
    ],
)
def test_a_samples_only_column_may_ask_for_the_other_class(cli, classes, label, asked, is_inverse):
    table = labelled_by_text(cli, *classes, name=label)
    sample = cli.write("sample.csv", [{"id": row["id"], asked: 0.5} for row in ROWS])
    cli.train(train=table, label=label, test=table, sample_submission=sample, **LEARNS)
    positive = column(read_table(cli.out / "test_predictions.csv"), label)
    expected = [1 - value for value in positive] if is_inverse else positive
    assert column(read_table(cli.out / "submission.csv"), asked) == pytest.approx(expected, abs=1e-6)


def test_a_submission_keeps_classes_of_signs_and_outlives_its_flag(cli):
    table = labelled_by_text(cli, "--", "+/-", "++")
    sample = cli.write("sample.csv", [{"id": row["id"], "y": "--"} for row in ROWS])
    cli.train(train=table, label="y", test=table, sample_submission=sample, **LEARNS)
    cli.train(train=table, label="y", test=table, resume=True, **LEARNS)
    assert {row["y"] for row in read_table(cli.out / "submission.csv")} <= {"--", "+/-", "++"}


def test_a_sample_may_give_a_class_label_by_its_numbers(cli, command):
    names = ["world", "sports", "business"]
    rows = [{"text": f"{('good', 'bad', 'day')[number % 3]} {number}"} for number in range(40)]
    command(*cli.train_words(train=write_class_label(cli.folder, rows, names), label="y", **LEARNS))
    expected = cli.predict()
    numbers = cli.predict(sample_submission=cli.write("s.csv", [{"id": row["id"], "y": 0} for row in ROWS]))
    assert [names[int(row["y"])] for row in numbers] == [row["y"] for row in expected]
    wide = cli.write("s.csv", [{"id": row["id"], "class_2": 0, "class_0": 0, "class_1": 0} for row in ROWS])
    assert column(cli.predict(sample_submission=wide), "class_2") == column(expected, "p_business")


def test_amounts_with_marks_between_thousands_are_named_as_that(cli):
    assert '"1,244.00" is not a plain number' in cli.refusal(
        train=labelled(cli, "297.00", "1,244.00", "12.50"), label="y"
    )
